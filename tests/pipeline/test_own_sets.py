"""Bakes that reach a file apart from its first colours: as a UV set or a custom attribute."""

import bpy
import numpy as np
import pytest
from models import REACH, UNDER_ROOF, assert_baked, load, roofed_floor, run_here, save
from painted import export
from readers import Gltf

import vertex_ao

ROUTES = ["export", "conversion", "patch"]


def porch():
    obj = roofed_floor()
    obj.data.uv_layers.new(name="UVMap")
    paint = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER")
    paint.data.foreach_set("color", [0.5, 0.25, 1, 1] * len(paint.data))
    obj.data.color_attributes.default_color_name = "Paint"
    return obj


def floor_sets(path):
    """Each attribute of the file's one primitive, on the floor."""
    file = Gltf(path)
    (primitive,) = file.tree.meshes[0].primitives
    sets = {n: file.values(i) for n, i in vars(primitive.attributes).items() if i is not None}
    return {name: values[sets["POSITION"][:, 1] < 0.01] for name, values in sets.items()}


def delivered(route, folder, **settings):
    obj, path = porch(), folder / "out.glb"
    if route == "export":
        vertex_ao.bake([obj], distance=1, **settings)
        return export(path, obj, attribute=settings.get("attribute", ""))
    is_patch = route == "patch"
    options = {"export_vertex_color": "ACTIVE"} if is_patch else {}
    source = save(folder / ("in.glb" if is_patch else "in.blend"), **options)
    flags = [f"--{name}={value}" for name, value in settings.items()]
    assert run_here(source, "-o", path, *REACH, *flags) == 0
    assert run_here(path, "--in-place", *REACH, *flags) == 0
    return path


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("settings", "place", "row"),
    [
        ({"destination": "WEIGHTS"}, "_AO", [UNDER_ROOF]),
        ({"destination": "FLOAT", "attribute": "_Shade"}, "_Shade", [UNDER_ROOF]),
        ({"destination": "UV"}, "TEXCOORD_1", [UNDER_ROOF] * 2),
        ({"destination": "UV", "channel": "G"}, "TEXCOORD_1", [1, UNDER_ROOF]),
        ({"attribute": "_SUNRISE"}, "_SUNRISE", [*[UNDER_ROOF] * 3, 1]),
    ],
)
def test_it_arrives_in_gltf_and_the_paint_stays_first(tmp_path, route, settings, place, row):
    sets = floor_sets(delivered(route, tmp_path, **settings))
    assert sets.keys() == {"POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0", place}
    assert sets[place] == pytest.approx(np.tile(row, (4, 1)), abs=0.02)
    assert sets["COLOR_0"][:, :3] == pytest.approx(np.tile((0.5, 0.25, 1), (4, 1)), abs=1e-3)


def test_other_stored_bakes_come_along_through_modifiers(tmp_path):
    obj = porch()
    for destination in ("COLOR", "WEIGHTS", "FLOAT", "UV"):
        vertex_ao.bake([obj], distance=1, destination=destination)
    obj.modifiers.new("Triangles", "TRIANGULATE")
    before = obj.data.attributes.keys()
    sets = floor_sets(export(tmp_path / "out.glb", obj))
    for place in ("COLOR_0", "_AO_WEIGHTS", "_AO_FLOAT", "TEXCOORD_1"):
        assert sets[place][:, 0] == pytest.approx(UNDER_ROOF, abs=0.02)
    assert obj.data.attributes.keys() == before


def test_light_under_a_custom_name_leaves_the_materials_lit(tmp_path):
    obj = porch()
    bpy.ops.object.light_add(type="POINT", location=(0, 0, 0.25))
    vertex_ao.bake([obj], map="LIGHT", attribute="_NOON", exposure=-2)
    path = export(tmp_path / "out.glb", obj, map="LIGHT", attribute="_NOON")
    assert floor_sets(path)["_NOON"].max() > 0 and not Gltf(path).tree.extensionsUsed
    assert Gltf(path).tree.meshes[0].extras == {"vertex_ao_light_scale": 4}
    with pytest.raises(RuntimeError, match="shows only the first colors"):
        export(path, obj, map="LIGHT", attribute="_NOON", unlit="ON")


@pytest.mark.parametrize("destination", ["WEIGHTS", "UV", "FLOAT"])
def test_it_can_be_the_occlusion_map(tmp_path, destination):
    vertex_ao.bake([obj := porch()], distance=1, destination=destination)
    sets = floor_sets(export(tmp_path / "out.glb", obj, mode="OCCLUSION_MAP"))
    ramp = sets[max(name for name in sets if name.startswith("TEXCOORD"))][:, 0]
    assert (512 * ramp - 128.5) / 255 == pytest.approx(UNDER_ROOF, abs=0.02)


@pytest.mark.parametrize("destination", ["WEIGHTS", "FLOAT"])
def test_a_format_with_no_place_for_it_gets_a_gray(tmp_path, destination):
    vertex_ao.bake([obj := roofed_floor()], distance=1, destination=destination)
    assert_baked(export(tmp_path / "out.fbx", obj), column=slice(3))
    for name in ("in.fbx", "in.ply"):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        porch()
        path = save(tmp_path / name)
        assert run_here(path, "--in-place", *REACH, "--destination", destination) == 0
        assert_baked(path, column=slice(3))


@pytest.mark.parametrize("route", ["export", "command"])
def test_a_uv_map_arrives_in_fbx(tmp_path, route):
    obj, path = porch(), tmp_path / "out.fbx"
    if route == "export":
        vertex_ao.bake([obj], distance=1, destination="UV")
        export(path, obj)
    else:
        assert run_here(save(tmp_path / "in.fbx"), "-o", path, *REACH, "--destination", "UV") == 0
    load(path)
    maps = bpy.data.objects["Porch"].data.uv_layers
    assert maps.keys() == ["UVMap", "AO"]
    assert np.array([uv.vector for uv in maps[1].uv[:4]]) == pytest.approx(UNDER_ROOF, abs=0.02)


@pytest.mark.parametrize("flags", ["UV --attribute TEXCOORD_0", "FLOAT --attribute _OWN"])
def test_a_patch_replaces_none_of_the_file_s_own_sets(tmp_path, flags, capsys):
    porch().data.attributes.new("_OWN", "FLOAT", "POINT")
    path = save(tmp_path / "in.glb", export_attributes=True)
    before = path.read_bytes()
    assert run_here(path, "--in-place", "--destination", *flags.split()) == 1
    assert "would replace its" in "".join(capsys.readouterr()) and path.read_bytes() == before


@pytest.mark.parametrize("first", ["export", "patch"])
def test_a_conversion_keeps_earlier_bakes_and_replaces_no_texture_uvs(tmp_path, first, capsys):
    source = delivered(first, tmp_path, destination="UV")
    assert run_here(source, "--in-place", *REACH, "--attribute", "_SUN") == 0
    in_u = ("--destination", "UV", "--channel", "R", "--map", "CURVATURE", "--attribute", "AO")
    for output in (tmp_path / "a.fbx", tmp_path / "b.fbx"):
        assert run_here(source, "-o", source := output, *in_u) == 0
        load(output)
        mesh = bpy.data.objects["Porch"].data
        assert mesh.uv_layers.keys() == ["UVMap", "AO"]
        assert mesh.uv_layers[1].uv[0].vector[:] == pytest.approx((0.5, UNDER_ROOF), abs=0.02)
        assert mesh.color_attributes["_SUN"].data[0].color[0] == pytest.approx(UNDER_ROOF, abs=0.02)
    assert "replaced paint" not in "".join(capsys.readouterr())
    assert run_here(source, "-o", tmp_path / "c.fbx", *in_u[:-1], "UVMap") == 1


def test_a_mesh_without_uvs_gets_its_bake_in_the_second_set(tmp_path):
    roofed_floor()
    path = save(tmp_path / "in.glb")
    for _ in range(2):
        assert run_here(path, "--in-place", *REACH, "--destination", "UV") == 0
        assert floor_sets(path).keys() == {"POSITION", "NORMAL", "TEXCOORD_0", "TEXCOORD_1"}
        assert floor_sets(path)["TEXCOORD_1"] == pytest.approx(UNDER_ROOF, abs=0.02)


@pytest.mark.parametrize("other", ["_moss", "moss"])
def test_two_sets_cannot_share_a_name_in_gltf(tmp_path, other):
    obj = porch()
    vertex_ao.bake([obj], destination="FLOAT", attribute="Moss")
    obj.data.attributes.new(other, "FLOAT", "POINT")
    if other == "moss":
        vertex_ao.bake([obj], destination="FLOAT", attribute=other)
    with pytest.raises(RuntimeError, match="would both be _MOSS"):
        export(tmp_path / "out.glb", obj, attribute="Moss")


@pytest.mark.parametrize("join", [False, True])
def test_a_copy_exports_the_bakes_that_it_has_taken_over(tmp_path, join):
    obj = roofed_floor()
    vertex_ao.bake([obj], distance=1, destination="FLOAT", attribute="Moss")
    vertex_ao.bake([obj], distance=1, attribute="Bytes", encoding="BYTES")
    copy = bpy.data.objects[vertex_ao.bake_to_copy([obj], distance=1, join=join).baked[0]]
    sets = floor_sets(export(tmp_path / "out.glb", copy))
    for place in ("COLOR_0", "COLOR_1", "_MOSS"):
        assert sets[place][:, 0] == pytest.approx(UNDER_ROOF, abs=0.02)
