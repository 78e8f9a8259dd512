"""Binary FBX files are patched. Blender's parser, its importers and assimp read the results."""

import bpy
import numpy as np
import pytest
from io_scene_fbx import export_fbx_bin, parse_fbx
from models import (
    REACH,
    UNDER_ROOF,
    assert_baked,
    floor_colors,
    load,
    roofed_floor,
    run,
    run_here,
    save,
)
from painted import cube, material, rig, texture
from readers import assimp

from vertex_ao.hosts.fbx.geometry import geometries
from vertex_ao.hosts.fbx.lod_groups import lod_group_names
from vertex_ao.hosts.fbx.records import FbxFile, FbxRecord

PAINT = (0.8, 0.4, 0.2, 0.6)
HAS_NEW_IMPORTER = "fbx_import" in dir(bpy.ops.wm)


def records(path):
    """All but the colour layers, in order, as Blender's own parser reads them."""

    def walk(element):
        about_color = [b"LayerElementColor"] in (each.props for each in element.elems)
        if element.id != b"LayerElementColor" and not about_color:
            inside = [each for child in element.elems for each in walk(child)]
            if element.id != b"Layer" or len(inside) > 1:
                yield element.id, element.props, bytes(element.props_type), inside

    root, version = parse_fbx.parse(str(path))
    return version, list(walk(root))


def layers(path):
    """For each geometry, its layers' colours at each corner by name, as an engine finds them."""

    def children(element, name):
        return [each for each in element.elems if each.id == name]

    def value(element, name):
        return children(element, name)[0].props[0]

    found = []
    for geometry in children(children(parse_fbx.parse(str(path))[0], b"Objects")[0], b"Geometry"):
        numbered = {each.props[0]: each for each in children(geometry, b"LayerElementColor")}
        listed = [
            numbered.pop(value(entry, b"TypedIndex"))
            for group in children(geometry, b"Layer")
            for entry in children(group, b"LayerElement")
            if value(entry, b"Type") == b"LayerElementColor"
        ]
        assert not numbered
        found.append(
            {
                value(each, b"Name").decode(): np.reshape(value(each, b"Colors"), (-1, 4))[
                    np.asarray(value(each, b"ColorIndex"))
                ]
                for each in listed
            }
        )
    return found


def painted_porch(path, name="Col"):
    attribute = roofed_floor().data.color_attributes.new(name, "FLOAT_COLOR", "CORNER")
    attribute.data.foreach_set("color", [*PAINT * 7, 0.1, 0.1, 0.1, 0.1])
    return save(path, colors_type="LINEAR")


@pytest.mark.parametrize("version", [7100, 7300, 7400, 7500, 7700])
def test_every_other_record_stays(tmp_path, monkeypatch, version):
    monkeypatch.setattr(export_fbx_bin, "FBX_VERSION", version)
    roofed_floor()
    source, output = save(tmp_path / "a.fbx", global_scale=2.54), tmp_path / "b.fbx"
    assert run_here(source, "-o", output, "--distance", 2.54) == 0
    assert records(output) == records(source) and records(output)[0] == version
    assert_baked(output)
    before, after = source.read_bytes(), output.read_bytes()
    assert before[-144:] == after[-144:] and len(before) % 16 == len(after) % 16  # the footer
    assert run_here(output, "--in-place", "--distance", 2.54) == 0
    assert output.read_bytes() == after


def test_assimp_reads_the_bake_before_the_paint(tmp_path):
    path = painted_porch(tmp_path / "a.fbx")
    assert run(path, "--in-place", *REACH) == 0
    (primitive,) = assimp(path).primitives("Porch")
    floor = np.abs(primitive.positions).max(axis=1) < 2
    assert floor.sum() >= 4
    shaded, paint = (each[floor] for each in primitive.colors)
    np.testing.assert_allclose(paint, np.broadcast_to(PAINT, paint.shape), atol=1e-6)
    np.testing.assert_allclose(shaded[:, :3] / paint[:, :3], UNDER_ROOF, atol=0.03)


def test_a_rigged_and_textured_model_keeps_its_records(tmp_path):
    obj = cube(channel=None, painted=True)
    texture(material(obj)).pack()
    rig(obj)
    obj.shape_key_add(), obj.shape_key_add()
    source, output = save(tmp_path / "a.fbx"), tmp_path / "b.fbx"
    assert run_here(source, "-o", output, "--ground") == 0
    assert records(output) == records(source)
    assert layers(output)[0]["AO"].min() < 0.5


@pytest.mark.parametrize("name", ["skinned", "takes", "instances_z_up", "lod_group"])
def test_files_of_other_programs_keep_their_records(tmp_path, shared_folder, name):
    if name == "instances_z_up" and "fbx_import" not in dir(bpy.ops.wm):
        pytest.skip("the older importer misplaces these instances")
    source, output = shared_folder / "files" / f"{name}.fbx", tmp_path / "a.fbx"
    assert FbxFile(source.read_bytes()).to_bytes() == source.read_bytes()
    assert run_here(source, "-o", output, "--ground") == 0
    assert records(output) == records(source)
    assert min(each["AO"].min() for each in layers(output) if each) < 0.8


def test_paint_is_shaded_and_kept_and_a_second_run_changes_nothing(tmp_path):
    path = painted_porch(tmp_path / "a.fbx")
    (before,) = layers(path)
    assert run_here(path, "--in-place", *REACH) == 0
    (after,), first = layers(path), path.read_bytes()
    assert list(after) == ["AO", "Col"] and np.array_equal(after["Col"], before["Col"])
    np.testing.assert_allclose(after["AO"][:4] / PAINT, [[*[UNDER_ROOF] * 3, 1]] * 4, atol=0.03)
    for flags in (REACH, ("--distance", 3), ("--channel", "RGB"), REACH):
        assert run_here(path, "--in-place", *flags) == 0
        assert (path.read_bytes() == first) == (flags == REACH)


@pytest.mark.parametrize(("name", "channel"), [("Col", "A"), ("AO", "RGB")])
def test_paint_that_is_replaced_stays_in_the_file(tmp_path, capfd, name, channel):
    path = painted_porch(tmp_path / "a.fbx", name)
    (before,) = layers(path)
    for _ in range(2):
        assert run_here(path, "--in-place", "--channel", channel, *REACH) == 0
        assert f'keeps as "{name} paint"' in capfd.readouterr().err
        (after,) = layers(path)
        assert list(after) == [name, f"{name} paint"]
        assert np.array_equal(after[f"{name} paint"], before[name])
        expected = [UNDER_ROOF if c in channel else PAINT[i] for i, c in enumerate("RGBA")]
        np.testing.assert_allclose(after[name][:4], [expected] * 4, atol=0.03)


@pytest.mark.parametrize(
    ("mapping", "count", "floor"),
    [(b"ByVertice", 8, [0, 1, 2, 3]), (b"ByPolygon", 2, [0] * 4), (b"AllSame", 1, [0] * 4)],
)
def test_paint_in_each_mapping(tmp_path, mapping, count, floor):
    file = FbxFile(painted_porch(path := tmp_path / "a.fbx").read_bytes())
    paint = np.linspace(0.5, 1, count * 4).reshape(-1, 4)
    geometries(file)[0].color_layers[0].children[2:] = [
        FbxRecord.of(b"MappingInformationType", mapping),
        FbxRecord.of(b"ReferenceInformationType", b"Direct"),
        FbxRecord.of(b"Colors", paint),
    ]
    path.write_bytes(file.to_bytes())
    assert run_here(path, "--in-place", *REACH) == 0
    np.testing.assert_allclose(floor_colors(path)[:, :3] / paint[floor, :3], UNDER_ROOF, atol=0.03)


def test_colors_that_are_all_black_do_not_hide_the_bake(tmp_path):
    attribute = roofed_floor().data.color_attributes.new("Col", "FLOAT_COLOR", "CORNER")
    attribute.data.foreach_set("color", [0, 0, 0, 1] * 8)
    path = save(tmp_path / "a.fbx")
    assert run_here(path, "--in-place", *REACH) == 0
    assert_baked(path)


def plane(name, size, z, faces=((0, 1, 2, 3),), x=0):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        [(-size, -size, 0), (size, -size, 0), (size, size, 0), (-size, size, 0)], [], faces
    )
    obj = bpy.data.objects.new(name, mesh)
    obj.location = x, 0, z
    bpy.context.collection.objects.link(obj)
    return obj


def test_instances_share_one_layer_and_other_meshes_get_none(tmp_path):
    plane("Tile far", 1, 0, x=50).data = plane("Tile near", 1, 0).data
    plane("Roof", 4, 0.5, [(3, 2, 1, 0)])
    source, output = save(tmp_path / "a.fbx"), tmp_path / "b.fbx"
    assert run_here(source, "-o", output, "--objects", "Tile*", "--shared", "AVERAGE", *REACH) == 0
    assert records(output) == records(source)
    roof, tile = sorted(layers(output), key=len)
    assert not roof
    np.testing.assert_allclose(tile["AO"][:, 0], (1 + UNDER_ROOF) / 2, atol=0.03)


def test_each_side_of_a_doubled_face_has_its_own_shade(tmp_path):
    plane("Cloak", 1, 0, [(0, 1, 2, 3), (3, 2, 1, 0), (1, 2, 3, 0)])
    plane("Roof", 4, 0.5, [(3, 2, 1, 0)])
    path = save(tmp_path / "a.fbx")
    assert run_here(path, "--in-place", "--objects", "Cloak", *REACH) == 0
    (cloak,) = filter(None, layers(path))
    expected = np.repeat([UNDER_ROOF, 1, UNDER_ROOF], 4)
    np.testing.assert_allclose(cloak["AO"][:, 0], expected, atol=0.03)


def test_a_cut_out_texture_in_another_folder_lets_light_through(tmp_path, capfd):
    plane("Floor", 1, 0)
    roof = plane("Roof", 4, 0.5, [(3, 2, 1, 0)])
    roof.data.uv_layers.new()
    (tmp_path / "textures").mkdir()
    image = bpy.data.images.new("Holes", 2, 2, alpha=True)
    image.pixels = [0] * 16
    image.filepath_raw = str(tmp_path / "textures" / "holes.png")
    image.save()
    tree = material(roof).node_tree
    (node := tree.nodes.new("ShaderNodeTexImage")).image = image
    tree.links.new(node.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])
    save(tmp_path / "models" / "a.fbx", path_mode="RELATIVE")
    (tmp_path / "moved").mkdir()
    for name in ("models", "textures"):
        (tmp_path / name).rename(tmp_path / "moved" / name)
    path = tmp_path / "moved" / "models" / "a.fbx"
    assert run_here(path, "--in-place", "--objects", "Floor", *REACH) == 0
    assert "warning" not in capfd.readouterr().err
    assert next(filter(None, layers(path)))["AO"].min() > 0.99


def test_what_cannot_be_patched_is_not_replaced(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(export_fbx_bin, "FBX_VERSION", 6100)
    roofed_floor()
    (tmp_path / "text.fbx").write_text("; FBX 7.4.0 project file\n")
    for path in (save(tmp_path / "old.fbx"), tmp_path / "text.fbx"):
        before = path.read_bytes()
        assert run_here(path, "--in-place") == 1
        assert "Give --output" in capfd.readouterr().err and path.read_bytes() == before


def test_text_is_converted_where_blender_can_read_it(tmp_path, shared_folder, capfd):
    status = run_here(shared_folder / "files" / "ascii.fbx", "-o", tmp_path, "--ground")
    assert status == (0 if HAS_NEW_IMPORTER else 1)
    assert ("converted" if HAS_NEW_IMPORTER else "Use Blender 5") in capfd.readouterr().err
    if HAS_NEW_IMPORTER:
        load(tmp_path / "ascii.fbx")
        assert min(each.color[0] for each in bpy.data.meshes[0].color_attributes[0].data) < 0.8


@pytest.mark.parametrize("output", ["out.fbx", "out.glb"])
def test_an_lod_group_is_known_by_its_type_whatever_its_name(tmp_path, output):
    group = bpy.data.objects.new("Hut", None)
    bpy.context.collection.objects.link(group)
    for name, height in ("High", 0.8), ("Low", 0.5):
        level = roofed_floor(height)
        level.name, level.parent = name, group
    file = FbxFile(save(tmp_path / "hut.fbx").read_bytes())
    for model in file.root.all(b"Objects")[0].all(b"Model"):
        model.properties = bytes(model.properties).replace(b"\4\0\0\0Null", b"\x08\0\0\0LodGroup")
    (tmp_path / "hut.fbx").write_bytes(file.to_bytes())
    assert run_here(tmp_path / "hut.fbx", "-o", tmp_path / output, *REACH) == 0
    load(tmp_path / output)
    for name, expected in ("High", 0.64), ("Low", UNDER_ROOF):
        floor = bpy.data.objects[name].data.color_attributes[0].data[0]
        assert floor.color[0] == pytest.approx(expected, abs=0.03)


def test_the_lod_groups_of_a_text_file():
    text = b'Model: 1, "Model::Hut", "LodGroup" {}\nModel: 2, "Model::Low", "Mesh" {}'
    assert lod_group_names(text) == {"Hut"}
