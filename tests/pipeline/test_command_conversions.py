"""What a conversion through Blender reads, and what it keeps."""

import json

import bpy
import numpy as np
import pytest
from models import REACH, UNDER_ROOF, assert_baked, floor_colors, load, roofed_floor, run_here, save
from painted import material, texture
from readers import Gltf, assimp

CREDIT = "Copyright 2020 Zoë, CC-BY 4.0"
RED = (0.8, 0.3, 0.2)


@pytest.mark.parametrize("as_text", [True, False])
def test_stl(tmp_path, capfd, as_text):
    roofed_floor()
    source = save(tmp_path / "porch.STL", ascii_format=as_text)
    assert run_here(source, "-o", tmp_path / "out", *REACH) == 0
    assert_baked(tmp_path / "out" / "porch.glb")
    assert run_here(source, "--in-place") == 2
    assert "needs --output" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("ending", "options", "change"),
    [
        ("stl", {}, lambda data: b"solid" + data[5:] + b"\n"),
        ("stl", {"ascii_format": True}, bytes.upper),
        ("stl", {"ascii_format": True}, lambda data: data.replace(b"\n", b"\r")),
        ("obj", {}, lambda data: data.replace(b"\n", b"\r")),
    ],
)
def test_files_as_other_programs_write_them(tmp_path, ending, options, change):
    roofed_floor()
    source = save(tmp_path / f"a.{ending}", **options)
    source.write_bytes(change(source.read_bytes()))
    assert run_here(source, "-o", tmp_path / "a.glb", *REACH) == 0
    assert_baked(tmp_path / "a.glb")


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="needs the importer for text FBX")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_text_fbx_with_old_line_ends(tmp_path, encoding):
    text = """; FBX 7.4.0 project file
FBXHeaderExtension: { FBXVersion: 7400 }
Objects: {
Geometry: 1, "Geometry::A", "Mesh" {
Vertices: *9 { a: 0,0,0,1,0,0,0,1,0 }
PolygonVertexIndex: *3 { a: 0,1,-3 }
}
Model: 2, "Model::A", "Mesh" { }
}
Connections: {
C: "OO",2,0
C: "OO",1,2
}
"""
    (source := tmp_path / "a.fbx").write_text(text, encoding=encoding, newline="\r")
    assert run_here(source, "-o", tmp_path / "a.glb") == 0
    assert len(Gltf(tmp_path / "a.glb").primitives("A")[0].positions) == 3


def test_a_damaged_stl_is_named(tmp_path, capfd):
    roofed_floor()
    binary = save(tmp_path / "a.stl").read_bytes()
    text = save(tmp_path / "a.stl", ascii_format=True).read_bytes()
    for message, data in {
        "2,000,000,000 triangles": binary[:80] + (2 * 10**9).to_bytes(4, "little") + binary[84:],
        "cut short": text[: text.rindex(b"vertex")],
        'end with "endsolid"': text[: text.rindex(b"endsolid")],
        "does not end": text + b"solid second\nfacet normal 0 0 1\n",
        "decimal commas": text.replace(b".", b","),
    }.items():
        (tmp_path / "a.stl").write_bytes(data)
        assert run_here(tmp_path / "a.stl", "-o", tmp_path / "a.glb") == 1
        assert message in capfd.readouterr().err


@pytest.mark.parametrize(
    ("lines", "is_opaque"),
    [
        ("d 1\nillum 2\nTf 1 1 1", True),
        ("illum 4\r\n\tTf 1.00 1.00 1.00 \r\n", True),
        ("Tf 1 1 1\nd 0.4\n", False),
        ("Tf 1 1 0.5\n", False),
    ],
)
def test_a_white_filter_makes_no_glass_of_an_obj(tmp_path, lines, is_opaque):
    obj = roofed_floor()
    material(obj, "Stone"), material(obj, "Roof")
    source = save(tmp_path / "a.obj")
    source.with_name("draft.mtl").write_text(f"newmtl Stone\nnewmtl Roof\nKd 1 1 1\n{lines}")
    assert run_here(source, "-o", tmp_path / "a.glb", *REACH) == 0
    assert (floor_colors(tmp_path / "a.glb")[:, 0].max() < UNDER_ROOF + 0.03) == is_opaque


@pytest.mark.parametrize("output", ["b.ply", "b.glb"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_a_ply_in_a_wide_encoding_is_named(tmp_path, capfd, encoding, output):
    roofed_floor()
    source = save(tmp_path / "a.ply", ascii_format=True)
    source.write_text(source.read_text(), encoding=encoding)
    assert run_here(source, "-o", tmp_path / output) == 1
    assert "UTF-16" in capfd.readouterr().err


def test_an_obj_keeps_faces_that_are_doubled_in_reverse(tmp_path):
    (source := tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 3 2 1\n")
    assert run_here(source, "-o", tmp_path / "a.glb") == 0
    file = Gltf(tmp_path / "a.glb")
    assert len(file.values(file.tree.meshes[0].primitives[0].indices)) == 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_obj_with_a_byte_order_mark(tmp_path, capfd, encoding):
    obj = roofed_floor()
    obj.data.uv_layers.new()
    image = texture(material(obj, "Brick"))
    image.filepath_raw = str(tmp_path / "bricks.png")
    image.save()
    source = save(tmp_path / "models" / "a.obj", path_mode="RELATIVE")
    lines = source.read_text().splitlines()
    lines.sort(key=lambda line: not line.startswith("v "))  # so that the first line counts
    source.write_text("\n".join(lines), encoding=encoding)
    library = source.with_name("draft.mtl")
    library.write_text("newmtl" + library.read_text().partition("newmtl")[2], encoding=encoding)
    assert run_here(source, "-o", tmp_path / "a.glb", *REACH) == 0
    (warning,) = (line for line in capfd.readouterr().err.splitlines() if "warning" in line)
    assert "faces are too large" in warning
    assert_baked(tmp_path / "a.glb")
    (primitive,) = Gltf(tmp_path / "a.glb").primitives("Porch")
    assert len(primitive.positions) == 8
    assert primitive.material.pbrMetallicRoughness.baseColorTexture is not None


@pytest.mark.parametrize(("source", "output"), [("obj", "glb"), ("fbx", "fbx"), ("blend", "blend")])
def test_a_model_that_is_all_clear_shades_itself(tmp_path, capfd, source, output):
    shader = material(roofed_floor()).node_tree.nodes["Principled BSDF"]
    shader.inputs["Alpha"].default_value = 0
    path = tmp_path / f"b.{output}"
    assert run_here(save(tmp_path / f"a.{source}"), "-o", path, *REACH) == 0
    assert_baked(path)


def credited(folder, ending):
    path = folder / f"a.{ending}"
    if ending == "blend":
        bpy.data.texts.new("LICENSE.txt").write(CREDIT)
    save(path)
    data = path.read_bytes()
    if ending == "gltf":
        tree = json.loads(data)
        tree["asset"] |= {"copyright": CREDIT[:18], "extras": {"license": CREDIT[20:]}}
        data = json.dumps(tree).encode()
    elif ending == "ply":
        data = data.replace(b"element", f"comment {CREDIT}\nelement".encode(), 1)
    elif ending == "obj":
        data = f"# {CREDIT}\n".encode() + data
    elif ending == "stl":
        data = CREDIT.encode().ljust(80) + data[80:]
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("ending", ["blend", "gltf", "ply", "obj", "stl"])
def test_the_copyright_and_licence_survive_a_chain_of_conversions(tmp_path, ending):
    roofed_floor()
    path = credited(tmp_path, ending)
    for step in ("fbx", "ply", "blend", "glb"):
        source, path = path, tmp_path / f"b.{step}"
        assert run_here(source, "-o", path, "--channel", "A", "--domain", "POINT") == 0
    found = Gltf(path).tree.asset.copyright
    assert "Copyright 2020 Zoë" in found and "CC-BY 4.0" in found


def test_an_exporters_own_comment_is_no_copyright(tmp_path):
    roofed_floor()
    assert run_here(save(tmp_path / "a.obj"), "-o", tmp_path / "a.glb") == 0
    assert not Gltf(tmp_path / "a.glb").tree.asset.copyright


def test_replaced_paint_is_a_warning(tmp_path, capfd):
    attribute = roofed_floor().data.color_attributes.new("AO", "FLOAT_COLOR", "POINT")
    attribute.data[0].color = (1, 0, 0, 1)
    source = save(tmp_path / "a.blend")
    for ending, advice in (("blend", "Restore Paint"), ("glb", "--attribute")):
        assert run_here(source, "-o", tmp_path / f"b.{ending}") == 0
        errors = capfd.readouterr().err
        assert "replaced paint" in errors and advice in errors


def painted_porch(path, color):
    attribute = roofed_floor().data.color_attributes.new("Col", "FLOAT_COLOR", "POINT")
    attribute.data.foreach_set("color", [*color, 1] * 8)
    options = {".obj": {"export_colors": True}, ".glb": {"export_vertex_color": "ACTIVE"}}
    return save(path, **options.get(path.suffix, {}))


@pytest.mark.parametrize(
    ("source", "output"), [("ply", "glb"), ("obj", "ply"), ("fbx", "glb"), ("glb", "fbx")]
)
def test_paint_shows_after_a_conversion(tmp_path, capfd, source, output):
    source, output = painted_porch(tmp_path / f"a.{source}", RED), tmp_path / f"b.{output}"
    assert run_here(source, "-o", output, *REACH) == 0
    assert "painted colors" not in capfd.readouterr().err
    np.testing.assert_allclose(floor_colors(output)[:, :3] / RED, UNDER_ROOF, atol=0.03)

    assert run_here(source, "-o", output, *REACH, "--channel", "RGB") == 0
    assert "painted colors" in capfd.readouterr().err
    np.testing.assert_allclose(floor_colors(output)[:, :3], UNDER_ROOF, atol=0.03)


@pytest.mark.parametrize("color", [RED, (0.5, 0.5, 0.5), None])
@pytest.mark.parametrize(
    "steps",
    [
        ("glb", "glb", "glb", "ply"),
        ("ply", "ply", "glb", "fbx", "fbx"),
        ("fbx", "fbx", "glb", "gltf", "fbx", "ply", "fbx", "glb"),
    ],
)
def test_a_baked_file_is_not_darkened_twice(tmp_path, color, steps):
    path = tmp_path / "a.obj"
    if color:
        painted_porch(path, color)
    else:
        roofed_floor()
        save(path)
    for number, step in enumerate(steps):
        source, path = path, tmp_path / f"{number}.{step}"
        assert run_here(source, "-o", path, *REACH) == 0
        np.testing.assert_allclose(floor_colors(path)[:, :3] / (color or 1), UNDER_ROOF, atol=0.03)


@pytest.mark.parametrize("color", [RED, None])
@pytest.mark.parametrize(
    "flags", ["--map LIGHT", "--map LIGHT --times-base-color", "--channel G", "--channel A"]
)
@pytest.mark.parametrize(("first", "other"), [("glb", "fbx"), ("fbx", "glb")])
def test_an_earlier_bake_changes_no_later_one(tmp_path, color, flags, first, other):
    lamp = bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    lamp.location.z, lamp.data.color, lamp.data.energy = 0.4, (0.4, 0.7, 1), 12
    bpy.context.collection.objects.link(lamp)
    painted_porch(tmp_path / "a.blend", color) if color else roofed_floor()
    material(bpy.data.objects["Porch"])
    options = {"export_lights": True, "export_vertex_color": "ACTIVE"} if first == "glb" else {}
    source = save(tmp_path / f"a.{first}", **options)

    def baked(path, name):
        assert run_here(path, "-o", tmp_path / name, *REACH, *flags.split()) == 0
        colors = floor_colors(tmp_path / name).mean(axis=0)
        return tmp_path / name, colors, len(bpy.data.meshes[0].color_attributes)

    converted, expected, sets = baked(source, f"converted.{other}")
    assert 0.01 < expected.min() < 0.5
    _, found, found_sets = baked(baked(source, f"patched.{first}")[0], f"after.{other}")
    np.testing.assert_allclose(found, expected, atol=0.02)
    assert found_sets == sets

    # A glTF's paint is part of its base colour and an FBX's is not, so their light differs.
    _, found, _ = baked(converted, f"once.{other}")
    if not color or "LIGHT" not in flags:
        np.testing.assert_allclose(found, expected, atol=0.02)
    assert "--channel A" in flags or len(bpy.data.meshes[0].color_attributes) == sets


def test_a_mesh_that_an_earlier_bake_left_out_keeps_its_paint(tmp_path):
    roofed_floor().location.z = 20
    bpy.data.objects["Porch"].name = "Attic"
    path = painted_porch(tmp_path / "a.glb", RED)
    assert run_here(path, "--in-place", "--objects", "Attic", *REACH) == 0
    assert run_here(path, "-o", tmp_path / "b.fbx", *REACH) == 0
    load(tmp_path / "b.fbx")
    colors = [each.color[:3] for each in bpy.data.objects["Porch"].data.color_attributes[0].data]
    np.testing.assert_allclose(np.min(colors, axis=0) / RED, UNDER_ROOF, atol=0.03)

    assert run_here(path, "-o", tmp_path / "b.fbx", "--objects", "Porch", *REACH) == 0
    load(tmp_path / "b.fbx")
    (earlier,) = bpy.data.objects["Attic"].data.color_attributes
    assert min(each.color[0] for each in earlier.data) == pytest.approx(UNDER_ROOF, abs=0.03)


def test_a_texture_on_a_mesh_with_no_uv_map_gives_a_valid_gltf(tmp_path):
    texture(material(roofed_floor(), "Brick")).pack()
    assert run_here(save(tmp_path / "a.blend"), "-o", tmp_path / "a.glb") == 0
    assert assimp(tmp_path / "a.glb").tree.meshes
