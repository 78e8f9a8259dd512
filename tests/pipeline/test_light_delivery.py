"""Baked light in a file: its hue, its exposure, and the materials that show it."""

import io

import bpy
import numpy as np
import pytest
from models import load, run_here, save
from painted import export
from readers import Gltf

import vertex_ao
from vertex_ao.hosts import srgb
from vertex_ao.hosts.gltf import unlit
from vertex_ao.ui.session import session

ORANGE = np.array((1, 0.5, 0.2))
SCALE, UNLIT = "vertex_ao_light_scale", "KHR_materials_unlit"
GRAY, RED, BLACK = (0.5, 0.5, 0.5, 1), (0.6, 0, 0, 1), (0, 0, 0, 1)
ROUTES = ["export", "conversion", "patch"]


def floor(cuts=8, **place):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts, **place)
    return bpy.context.object


def sun(light, color=(1, 1, 1)):
    bpy.ops.object.light_add(type="SUN")
    bpy.context.object.data.energy, bpy.context.object.data.color = light * np.pi, color


def surface(obj, base, glow=BLACK, strength=1):
    """A list is a texture, with a stripe along V for each of its colours."""
    material = bpy.data.materials.new("Surface")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    obj.data.materials.append(material)
    tree = material.node_tree
    inputs = tree.nodes["Principled BSDF"].inputs
    inputs["Emission Strength"].default_value = strength
    for name, color in (("Base Color", base), ("Emission Color", glow)):
        if not isinstance(color, list):
            inputs[name].default_value = color
            continue
        pixels = np.tile(np.repeat(np.array(color, float), 32, axis=0), (4, 1))
        pixels[:, :3] = srgb.encode(pixels[:, :3])
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.new(name, 32 * len(color), 4, alpha=True)
        node.image.pixels = pixels.ravel().tolist()
        node.image.pack()
        tree.links.new(node.outputs["Color"], inputs[name])
        if pixels[:, 3].min() < 1:
            tree.links.new(node.outputs["Alpha"], inputs["Alpha"])
    return material


def delivered(route, folder, obj, unlit="AUTO", **settings):
    path = folder / "out.glb"
    if route == "export":
        vertex_ao.bake([obj], map="LIGHT", **settings)
        return export(path, obj, map="LIGHT", unlit=unlit)
    source = folder / ("in.glb" if route == "patch" else "in.blend")
    save(source, **({"export_lights": True} if route == "patch" else {}))
    flags = [
        f"--{k.replace('_', '-')}" + ("" if v is True else f"={v}") for k, v in settings.items()
    ]
    assert run_here(source, "-o", path, "--map", "LIGHT", "--unlit", unlit, *flags) == 0
    return path


def shown(path, u, name="Grid"):
    """The RGBA that an unlit shader draws at a vertex with this U, by the glTF specification."""
    file = Gltf(path)
    (primitive,) = file.primitives(name)
    assert UNLIT in primitive.material.extensions and UNLIT in file.tree.extensionsUsed
    vertex = np.abs(primitive.uvs[0] - (u, 0.5)).sum(axis=1).argmin()
    pbr = primitive.material.pbrMetallicRoughness
    color = primitive.colors[0][vertex] * pbr.baseColorFactor
    if pbr.baseColorTexture:
        image = file.tree.images[file.tree.textures[pbr.baseColorTexture.index].source]
        data = io.BytesIO(file.view(image.bufferView))
        row = np.array(pytest.importorskip("PIL.Image").open(data).convert("RGBA"))[0] / 255
        texel = row[int(u * len(row))]
        color = color * (*srgb.decode(texel[:3]), texel[3])
    return color


def near(expected):
    return pytest.approx(np.array(expected), abs=0.015)


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize(
    ("given", "made"),
    [("blend", "glb"), ("blend", "fbx"), ("blend", "ply"), ("glb", "glb"), ("fbx", "fbx")],
)
def test_bright_light_keeps_its_hue_with_one_remark(tmp_path, capfd, given, made, data_type):
    floor(), sun(4, ORANGE)
    source = save(tmp_path / f"a.{given}", **({"export_lights": True} if given == "glb" else {}))
    output = tmp_path / f"b.{made}"
    flags = "--map", "LIGHT", "--data-type", data_type, "--exposure", 1
    assert run_here(source, "-o", output, *flags) == 0
    assert "".join(capfd.readouterr()).count("exposure of -2.0") == 1
    load(output)
    (obj,) = (each for each in bpy.data.objects if each.type == "MESH")
    assert obj.data.color_attributes[0].data[0].color[:3] == near(ORANGE)
    if made == "ply":
        assert f"comment {SCALE} 0.5\n".encode() in output.read_bytes()
    else:
        assert (obj if made == "fbx" else obj.data)[SCALE] == 0.5


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
def test_the_button_exposes_the_level_and_not_the_spot_by_a_torch(tmp_path, whole_addon, data_type):
    rooms = [floor(30, location=(3 * x, 0, 0)) for x in range(3)]
    sun(3)
    bpy.ops.object.light_add(type="POINT", location=(0, 0, 0.02))
    bpy.context.object.data.energy, bpy.context.object.data.shadow_soft_size = 3, 0
    vertex_ao.bake(rooms, map="LIGHT", data_type=data_type, quality="DRAFT")
    export(tmp_path / "a.glb", *rooms[:2], map="LIGHT")
    assert [each.code for each in session.report.notes] == ["clipped"]
    assert bpy.ops.object.apply_vertex_ao_fix(line=1) == {"FINISHED"}
    exposure = bpy.context.scene.vertex_ao.exposure
    assert -2 < exposure < -1.55
    file = Gltf(export(tmp_path / "a.glb", *rooms, map="LIGHT"))
    assert session.report is None
    assert [each.extras[SCALE] for each in file.tree.meshes] == near([2**-exposure] * 3)
    assert file.primitives("Grid.002")[0].colors[0][:, :3].mean() * 2**-exposure == near(3)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("times_base_color", [{}, {"times_base_color": True}])
@pytest.mark.parametrize(
    ("base", "glow", "left", "right"),
    [
        ([GRAY, RED], BLACK, (0.1, 0.1, 0.1), (0.12, 0, 0)),
        (GRAY, RED, (0.7, 0.1, 0.1), (0.7, 0.1, 0.1)),
        (BLACK, [RED, GRAY], (0.6, 0, 0), (0.5, 0.5, 0.5)),
        ([GRAY, BLACK], RED, (0.7, 0.1, 0.1), (0.6, 0, 0)),
        ([GRAY, BLACK], [BLACK, RED], (0.1, 0.1, 0.1), (0.6, 0, 0)),
    ],
)
def test_an_unlit_file_shows_color_times_light_plus_glow(
    tmp_path, route, times_base_color, base, glow, left, right
):
    surface(obj := floor(), base, glow, strength=2)
    sun(0.4)
    path = delivered(route, tmp_path, obj, exposure=-1, **times_base_color)
    assert shown(path, 0.25) == near((*left, 1))
    assert shown(path, 0.75) == near((*right, 1))
    file = Gltf(path)
    assert len(file.primitives("Grid")[0].positions) == 9 * 9
    if route != "patch":
        assert len(file.tree.images) == (not times_base_color and list in map(type, (base, glow)))


@pytest.mark.parametrize("route", ROUTES)
def test_a_glow_joins_the_light_before_that_is_encoded(tmp_path, route):
    surface(obj := floor(), GRAY, (0.1, 0, 0, 1))
    bpy.ops.object.light_add(type="POINT", location=(1, 0, 1))
    bpy.context.object.data.energy = 30
    found = {}
    for encoding in ("LINEAR", "SRGB"):
        (folder := tmp_path / encoding).mkdir()
        (found[encoding],) = Gltf(delivered(route, folder, obj, encoding=encoding)).primitives(
            "Grid"
        )
    linear, encoded = (each.colors[0][:, :3] for each in found.values())
    assert linear.min() < 0.2
    assert encoded == near(srgb.encode(linear))
    factors = [each.material.pbrMetallicRoughness.baseColorFactor for each in found.values()]
    assert factors[1] == near(factors[0])


@pytest.mark.parametrize("route", ["export", "patch"])
@pytest.mark.parametrize("has_bright_twin", [False, True])
def test_a_window_in_a_large_dark_face_glows_or_is_reported(
    tmp_path, capfd, route, has_bright_twin
):
    surface(obj := floor(1), GRAY, [BLACK, BLACK, RED, BLACK, BLACK])
    sun(0.1)
    if has_bright_twin:
        twin = floor(1, location=(0, 0, -50), rotation=(np.pi, 0, 0))
        twin.data.materials.append(obj.data.materials[0])
        sun(1)
        bpy.context.object.rotation_euler.x = np.pi
        twin.parent = obj
    path = delivered(route, tmp_path, obj)
    assert ("finer than its faces" in "".join(capfd.readouterr())) == has_bright_twin
    if not has_bright_twin:
        assert shown(path, 0.1) == near((0.05, 0.05, 0.05, 1))
        assert shown(path, 0.5) == near((0.65, 0.05, 0.05, 1))


@pytest.mark.parametrize("route", ROUTES)
def test_times_base_color_keeps_the_alpha_of_a_texture(tmp_path, route):
    surface(obj := floor(), [GRAY, (0.5, 0.5, 0.5, 0.4)])
    sun(1)
    path = delivered(route, tmp_path, obj, times_base_color=True)
    assert shown(path, 0.25) == near(GRAY)
    assert shown(path, 0.75)[3] == near(0.4)
    assert Gltf(path).primitives("Grid")[0].material.alphaMode == "BLEND"


@pytest.mark.parametrize("flags", [[], ["--times-base-color"]])
def test_a_patch_can_be_repeated_and_taken_back(tmp_path, flags):
    material = surface(floor(), [GRAY, (0.5, 0, 0, 0.4)], [BLACK, RED])
    floor(location=(3, 0, 0)).data.materials.append(material)
    floor(location=(6, 0, 0)), sun(0.5)
    path = save(tmp_path / "a.glb", export_lights=True)
    before = Gltf(path).primitives("Grid")[0].material
    light = path, "--in-place", "--map", "LIGHT", "--objects", "Grid", "--objects", "*2", *flags
    assert run_here(*light) == 0
    once = path.read_bytes()
    assert Gltf(path).primitives("Grid.001")[0].material == before
    assert run_here(*light) == 0 and path.read_bytes() == once
    assert run_here(path, "--in-place", "--objects", "Grid") == 0
    assert Gltf(path).primitives("Grid")[0].material == before
    assert shown(path, 0.5, "Grid.002") == near((0.4, 0.4, 0.4, 1))
    assert path.read_bytes().count(SCALE.encode()) == 1


@pytest.mark.parametrize("route", ROUTES)
def test_unlit_can_be_turned_off(tmp_path, capfd, route):
    surface(obj := floor(), [GRAY, RED])
    sun(1)
    path = delivered(route, tmp_path, obj, "OFF", times_base_color=True)
    assert UNLIT.encode() not in path.read_bytes()
    assert "apply it again" in "".join(capfd.readouterr())


def test_ao_is_unlit_only_on_request(tmp_path):
    surface(obj := floor(), RED)
    vertex_ao.bake([obj])
    assert UNLIT.encode() not in export(tmp_path / "a.glb", obj).read_bytes()
    assert shown(export(tmp_path / "a.gltf", obj, unlit="ON"), 0.5) == near(RED)
    with pytest.raises(RuntimeError, match="ignores an occlusion map"):
        export(tmp_path / "a.glb", obj, unlit="ON", mode="OCCLUSION_MAP")


@pytest.mark.parametrize("kind", ["ShaderNodeEmission", "ShaderNodeBackground"])
@pytest.mark.parametrize(("shows_bake", "expected"), [(True, 0.25), (False, 1)])
def test_a_material_that_shows_the_bake_does_not_glow(tmp_path, kind, shows_bake, expected):
    tree = surface(obj := floor(), GRAY).node_tree
    sun(0.25)
    vertex_ao.bake([obj], map="LIGHT")
    shader = tree.nodes.new(kind)
    shader.inputs[0].default_value = 1, 1, 1, 1
    tree.links.new(shader.outputs[0], tree.nodes["Material Output"].inputs[0])
    if shows_bake:
        tree.links.new(tree.nodes.new("ShaderNodeVertexColor").outputs[0], shader.inputs[0])
    assert shown(export(tmp_path / "a.glb", obj, map="LIGHT"), 0.5)[0] == near(expected)


def test_the_check_refuses_a_texture_that_is_applied_twice(tmp_path, monkeypatch):
    surface(obj := floor(), [GRAY, RED])
    sun(1)
    monkeypatch.setattr(unlit.Materials, "_base_color", lambda *_: ([1, 1, 1], {"index": 0}))
    with pytest.raises(RuntimeError, match="base color a second time"):
        delivered("export", tmp_path, obj, times_base_color=True)
    assert not (tmp_path / "out.glb").exists()


@pytest.mark.parametrize("join", [False, True])
def test_the_exposure_of_baked_copies_outlasts_an_update(tmp_path, whole_addon, join):
    surface(first := floor(), [GRAY, RED])
    (second := floor(location=(3, 0, 0))).data = first.data
    sun(4)
    vertex_ao.bake_to_copy([first, second], map="LIGHT", times_base_color=True, join=join)
    assert bpy.ops.object.fit_vertex_ao_exposure() == {"FINISHED"}
    assert bpy.ops.object.rebake_vertex_ao(only_stale=False) == {"FINISHED"}
    file = Gltf(export(tmp_path / "a.glb", *bpy.context.visible_objects, map="LIGHT"))
    assert file.tree.meshes and not file.tree.images
    assert all(2.3 < each.extras[SCALE] < 2.6 for each in file.tree.meshes)


@pytest.mark.parametrize(("rooms", "expected"), [(2, -2), (1, -5)])
def test_a_sunlit_roof_does_not_blacken_the_rooms(tmp_path, whole_addon, rooms, expected):
    floors = [floor(1, location=(3 * x, 0, 0)) for x in range(4)]
    for each in floors[:rooms]:
        each.rotation_euler.x = np.pi
    sun(31.5), sun(0.315)
    bpy.context.object.rotation_euler.x = np.pi
    vertex_ao.bake(floors, map="LIGHT", quality="DRAFT")
    assert bpy.ops.object.fit_vertex_ao_exposure() == {"FINISHED"}
    assert bpy.context.scene.vertex_ao.exposure == pytest.approx(expected, abs=0.11)
    export(tmp_path / "a.glb", *floors, map="LIGHT")
    assert session.report is None


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="It has one working space")
@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_bytes_keep_their_channels_apart_in_acescg(tmp_path, ending):
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    colors = (obj := floor(1)).data.color_attributes.new("Masks", "BYTE_COLOR", "CORNER")
    colors.data.foreach_set("color_srgb", [0, 0, 1, 1] * 4)
    vertex_ao.bake([obj], attribute="Masks", channel="R")
    path = export(tmp_path / f"a.{ending}", obj, attribute="Masks", channel="R")
    bpy.ops.wm.set_working_color_space(working_space="Linear Rec.709")
    load(path)
    (obj,) = (each for each in bpy.data.objects if each.type == "MESH")
    assert obj.data.color_attributes[0].data[0].color[:3] == near((1, 0, 1))
