"""One model gives the same colours and the same remarks by every route, and on every run."""

import bpy
import numpy as np
import pytest
from models import REACH, UNDER_ROOF, entries, floor_colors, load, roofed_floor, run_here, save

from vertex_ao.cli.importing.fbx_corners import load_with_origins
from vertex_ao.cli.routes import fbx

AO = UNDER_ROOF
PAINT, BLACK = (0.8, 0.4, 0.2, 1), (0, 0, 0, 1)
PATCHES = [("glb", "glb"), ("fbx", "fbx"), ("ply", "ply")]
CONVERSIONS = [("glb", "ply"), ("ply", "glb"), ("fbx", "glb")]


def bake(source, output, *flags):
    """The codes of the warnings."""
    report = output.with_name("report.json")
    assert run_here(source, "-o", output, "--in-place", "--report", report, *flags) == 0
    return sorted({each["code"] for each in entries(report)[0]["warnings"]})


@pytest.mark.parametrize(("source", "output"), PATCHES + CONVERSIONS)
@pytest.mark.parametrize(
    ("paint", "flags", "expected", "codes"),
    [
        (PAINT, [], (0.8 * AO, 0.4 * AO, 0.2 * AO, 1), []),
        (PAINT, ["--channel", "RGB"], (AO, AO, AO, 1), ["paint_hidden"]),
        (PAINT, ["--channel", "G"], (0.8, AO, 0.2, 1), ["paint_hidden"]),
        (PAINT, ["--channel", "A"], (0.8, 0.4, 0.2, AO), []),
        (BLACK, [], (AO, AO, AO, 1), []),
        (BLACK, ["--channel", "RGB"], (AO, AO, AO, 1), []),
    ],
)
def test_paint_has_one_rule(tmp_path, source, output, paint, flags, expected, codes):
    colors = roofed_floor().data.color_attributes.new("Col", "FLOAT_COLOR", "POINT")
    colors.data.foreach_set("color", paint * 8)
    colors.id_data.color_attributes.active_color = colors
    colors.id_data.color_attributes.render_color_index = 0
    # A patch takes an FBX's numbers as they are, and a conversion takes them for sRGB.
    options = {"fbx": {"colors_type": "LINEAR" if output == "fbx" else "SRGB"}}
    options["glb"] = {"export_vertex_color": "ACTIVE"}
    path = save(tmp_path / f"a.{source}", **options.get(source, {}))
    found = bake(path, baked := tmp_path / f"b.{output}", *REACH, *flags)
    np.testing.assert_allclose(floor_colors(baked)[:4], [expected] * 4, atol=0.03)
    assert [code for code in found if code != "coarse"] == codes
    if source == output:
        once = baked.read_bytes()
        assert bake(baked, baked, *REACH, *flags) == found and baked.read_bytes() == once


def corner_colors(path):
    """By the place of each corner and the direction of its normal."""
    load(path)
    found = {}
    for obj in (each for each in bpy.context.scene.objects if each.type == "MESH"):
        colors, turn = obj.data.color_attributes[0], obj.matrix_world.to_3x3()
        for loop, normal in zip(obj.data.loops, obj.data.corner_normals, strict=True):
            place = obj.matrix_world @ obj.data.vertices[loop.vertex_index].co
            key = *np.round(place, 2), *np.round((turn @ normal.vector).normalized())
            index = loop.index if colors.domain == "CORNER" else loop.vertex_index
            found[key] = colors.data[index].color[:3]
    return found


def assert_routes_agree(tmp_path, endings, *flags, tolerance):
    options = {"glb": {"export_lights": True}, "ply": {"export_normals": True}}
    paths = [save(tmp_path / f"a.{each}", **options.get(each, {})) for each in endings]
    codes = [bake(path, path, *flags) for path in paths]
    first, *others = map(corner_colors, paths)
    assert np.ptp(list(first.values())) > 0.3
    for ending, other, its_codes in zip(endings[1:], others, codes[1:], strict=True):
        common = first.keys() & other.keys()
        errors = np.array([np.subtract(first[key], other[key]) for key in common])
        assert len(common) > 0.9 * len(first), ending
        assert np.sqrt(np.mean(errors**2)) < tolerance and its_codes == codes[0], ending
    return codes[0]


def yard(cuts=24):
    """A floor, a smooth ball, a box with hard edges that is inside out, and a pillar of n-gons."""
    add = bpy.ops.mesh
    add.primitive_grid_add(size=6, x_subdivisions=cuts, y_subdivisions=cuts)
    add.primitive_ico_sphere_add(radius=0.7, location=(-1, 0.5, 0.8))
    bpy.ops.object.shade_smooth()
    add.primitive_cube_add(size=1, location=(1, 1, 0.6))
    bpy.context.object.data.flip_normals()
    # Without a material, a glTF's faces would have only a front, and Blender's have two sides.
    bpy.context.object.data.materials.append(bpy.data.materials.new("Two-sided"))
    add.primitive_cylinder_add(vertices=8, radius=0.5, depth=1, location=(0.5, -1, 0.7))


def test_one_model_has_the_same_shade_in_every_format(tmp_path):
    yard(cuts=8)
    for name in ("Cube", "Cylinder"):  # a PLY has a hard edge only between separate vertices
        bpy.context.view_layer.objects.active = bpy.data.objects[name]
        bpy.ops.object.modifier_apply(
            modifier=bpy.context.object.modifiers.new("", "EDGE_SPLIT").name
        )
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    flags = *REACH, "--quality", "HIGH"
    codes = assert_routes_agree(tmp_path, ["blend", "glb", "fbx", "ply"], *flags, tolerance=0.02)
    assert codes == ["coarse", "turned"]


def test_users_of_one_mesh_have_the_same_shade_in_every_format(tmp_path):
    yard()
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.location = (-1.2, -1.5, 2)
    flags = *REACH, "--quality", "HIGH"
    codes = assert_routes_agree(tmp_path, ["blend", "glb", "fbx"], *flags, tolerance=0.02)
    assert "users_differ" in codes


def test_an_exported_scene_has_the_light_that_it_has_in_blender(tmp_path):
    yard(cuts=12)
    for name, socket, color in (
        ("Grid", "Base Color", (0.9, 0.3, 0.1, 1)),
        ("Icosphere", "Emission Color", (0.1, 0.2, 0.5, 1)),
    ):
        material = bpy.data.materials.new(name)
        if not material.node_tree:
            material.use_nodes = True
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs[socket].default_value = color
        inputs["Emission Strength"].default_value = 3 * ("Emission" in socket)
        bpy.data.objects[name].data.materials.append(material)
    for kind, watts, place in (
        ("SUN", 0.5, (0, 0, 9)),
        ("POINT", 30, (2, -2, 2)),
        ("SPOT", 120, (-1, -2, 3)),
    ):
        bpy.ops.object.light_add(type=kind, location=place, rotation=(0.3, 0.2, 0))
        light = bpy.context.object.data
        light.energy, light.color, light.shadow_soft_size = watts, (1, 0.9, 0.6), 0
    bpy.data.lights["Sun"].angle, light.spot_blend = 0, 0.6
    flags = "--map", "LIGHT", "--quality", "HIGH", "--exposure", "-0.5"  # a glTF ends at 1
    flags += "--unlit", "OFF"  # or the colours of the ball would hold its glow beside its light
    assert_routes_agree(tmp_path, ["blend", "glb"], *flags, tolerance=0.01)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_every_run_on_many_objects_gives_the_same_bytes(tmp_path, ending):
    yard()
    mesh = bpy.context.object.data
    for number in range(24):
        obj = bpy.data.objects.new("Pillar", mesh if number % 2 else mesh.copy())
        obj.location = number % 5 - 2, number // 5 - 2, 2 + number / 10
        bpy.context.collection.objects.link(obj)
    source, output = save(tmp_path / f"a.{ending}"), tmp_path / f"b.{ending}"
    codes, once = bake(source, output, "--quality", "DRAFT"), output.read_bytes()
    for path in (output, output, source):
        assert bake(path, output, "--quality", "DRAFT") == codes and output.read_bytes() == once


@pytest.mark.parametrize("ending", ["ply", "stl"])
def test_light_is_refused_for_a_format_without_lamps(tmp_path, capfd, ending):
    roofed_floor()
    assert run_here(save(tmp_path / f"a.{ending}"), "-o", tmp_path / "b.ply", "--map", "LIGHT") == 1
    assert "needs lamps" in "".join(capfd.readouterr()) and not (tmp_path / "b.ply").exists()


@pytest.mark.parametrize("name", ["instances_z_up", "lod_group", "skinned", "spider", "takes"])
def test_later_runs_change_no_byte_of_a_real_fbx(tmp_path, shared_folder, name):
    output = tmp_path / "b.fbx"
    bake(shared_folder / f"files/{name}.fbx", output, "--quality", "DRAFT")
    once = output.read_bytes()
    for _ in range(2):
        bake(output, output, "--quality", "DRAFT")
        assert output.read_bytes() == once


@pytest.mark.parametrize(
    ("flags", "expected"), [([], 1), (["--invert"], 0), (["--shared", "AVERAGE"], (1 + AO) / 2)]
)
def test_meshes_that_an_importer_makes_of_one_geometry_are_merged(
    tmp_path, monkeypatch, flags, expected
):
    def load_apart(*arguments):
        origins = load_with_origins(*arguments)
        twin = bpy.data.objects["Plane.001"]
        origin, twin.data = origins[twin.data], twin.data.copy()
        return origins | {twin.data: origin}

    monkeypatch.setattr(fbx, "load_with_origins", load_apart)
    bpy.ops.mesh.primitive_plane_add(size=0.2)
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.location.x = 20
    bpy.ops.mesh.primitive_plane_add(size=8, location=(0, 0, 0.5))
    bake(path := save(tmp_path / "a.fbx"), path, *REACH, *flags)
    load(path)
    found = bpy.data.objects["Plane"].data.color_attributes["AO"].data[0].color[0]
    assert found == pytest.approx(expected, abs=0.03)


def test_exported_light_is_no_paint_to_a_later_bake(tmp_path):
    roofed_floor()
    bpy.ops.object.light_add(type="POINT", location=(0, 0, 0.25))
    bpy.context.object.data.color, bpy.context.object.data.energy = (1, 0.5, 0), 2
    bake(save(tmp_path / "a.blend"), path := tmp_path / "b.glb", "--map", "LIGHT")
    bake(path, path, *REACH)
    np.testing.assert_allclose(floor_colors(path)[:4, :3], AO, atol=0.03)
