"""The way back through the modifiers, on given values. Blender's evaluation is the reference."""

from types import SimpleNamespace

import bmesh
import bpy
import numpy as np
import pytest
import scenes
from mathutils import Vector
from stacks import (
    evaluated,
    largest_jump,
    modified,
    shown_ao,
    shown_positions,
    surface_difference,
    surface_rows,
    with_nodes,
)

from vertex_ao.core.job import carry_back
from vertex_ao.hosts.blender.data import meshes
from vertex_ao.hosts.blender.read.modifiers import tracing
from vertex_ao.model.geometry import Placement, Shading
from vertex_ao.model.settings import Settings


def origin_of(obj):
    with tracing([obj]) as tracer:
        return tracer.origin(obj, evaluated(obj).data)


def carried(obj, values, per_vertex=False, threads=0, origin=None):
    mesh = meshes.read(evaluated(obj).data, with_normals=True)
    ones = np.ones(len(mesh.triangles), np.float32)
    placement = Placement(mesh, baked=True, per_vertex=per_vertex, origin=origin or origin_of(obj))
    shading = Shading(np.array(values, np.float32)[:, None], ones, 0 * ones, ones)
    values, copies = carry_back(placement, shading, Settings(threads=threads))
    return SimpleNamespace(values=values[:, 0], copies=copies)


def through_the_stack(obj, corner_values, domain="CORNER"):
    attribute = obj.data.color_attributes.new("AO", "FLOAT_COLOR", domain)
    colours = np.ones((len(attribute.data), 4), np.float32)
    colours[meshes.corner_vertices(obj.data) if domain == "POINT" else ..., 0] = corner_values
    attribute.data.foreach_set("color", colours.ravel())
    shown = shown_ao(obj)
    obj.data.color_attributes.remove(obj.data.color_attributes["AO"])
    return shown


def waves(positions):
    return 0.5 + 0.45 * np.sin(positions @ (3, 2, 1)) * np.cos(positions @ (-1, 2, 3))


def disc(sides):
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return scenes.from_faces("Disc", [(np.cos(a), np.sin(a), 0) for a in angles], [range(sides)])


def smooth_monkey():
    obj = scenes.monkey()
    obj.data.shade_smooth()
    return obj


STACKS = {  # the stack, whether it makes copies, and the RMS error allowed
    "subdivision": ({"SUBSURF": {"levels": 2}}, False, 0.004),
    "mirror": ({"MIRROR": {"use_axis": (False, False, True)}}, True, 1e-4),
    "array": ({"ARRAY": {"count": 3}}, True, 1e-4),
    "solidify": ({"SOLIDIFY": {}}, True, 1e-4),
    "bevel": ({"BEVEL": {"width": 0.02, "segments": 3, "angle_limit": 0.05}}, False, 0.004),
    "triangulate": ({"TRIANGULATE": {"quad_method": "FIXED_ALTERNATE"}}, False, 1e-4),
    "weld": ({"WELD": {"merge_threshold": 0.06}}, False, 0.005),
    "decimate": ({"DECIMATE": {"ratio": 0.4}}, False, 0.008),
    "all": ({"ARRAY": {}, "SOLIDIFY": {}, "SUBSURF": {}, "DECIMATE": {"ratio": 0.3}}, True, 0.01),
}


@pytest.mark.parametrize("domain", ["CORNER", "POINT"])
@pytest.mark.parametrize("name", STACKS)
def test_what_the_stack_can_show_is_shown_again(name, domain):
    stack, copies, allowed = STACKS[name]
    obj = smooth_monkey()
    for kind, settings in stack.items():
        modified(obj, kind, **settings)
    wanted = through_the_stack(obj, waves(scenes.corner_positions(obj)), domain)
    result = carried(obj, wanted, per_vertex=domain == "POINT")
    assert surface_difference(obj, through_the_stack(obj, result.values, domain), wanted) < allowed
    assert largest_jump(meshes.corner_vertices(obj.data), result.values) == 0
    assert result.copies == copies


@pytest.mark.parametrize("name", ["subdivision", "bevel"])
def test_what_it_cannot_show_is_fitted_about_as_well_as_can_be(name):
    obj = scenes.plane(cuts=5)
    for vertex in obj.data.vertices:
        vertex.co += Vector(np.random.default_rng(vertex.index).uniform(-0.1, 0.1, 3))
    obj.data.shade_smooth()
    for kind, settings in STACKS[name][0].items():
        modified(obj, kind, **settings)
    wanted = 0.25 + waves(1.5 * shown_positions(obj)) / 2
    vertices = meshes.corner_vertices(obj.data)
    basis = np.array([through_the_stack(obj, vertices == vertex) for vertex in range(36)]).T
    rows = surface_rows(obj, np.c_[basis, wanted])
    best = basis @ np.linalg.lstsq(rows[:, :-1], rows[:, -1], rcond=None)[0]
    ours = through_the_stack(obj, carried(obj, wanted).values)
    allowed = 1.15 * surface_difference(obj, best, wanted) + 0.001
    assert surface_difference(obj, ours, wanted) < allowed


def test_a_subdivided_quad_is_fitted_as_bilinear():
    quad = modified(scenes.plane(), "SUBSURF", levels=3)
    saddle = [0.1, 0.9, 0.1, 0.9]
    assert carried(quad, through_the_stack(quad, saddle)).values == pytest.approx(saddle, abs=0.03)


@pytest.mark.parametrize("sides", [5, 32, 70])
def test_subdivided_ngons(sides):
    obj = modified(disc(sides), "SUBSURF", levels=2)
    slope = 0.5 + 0.4 * scenes.corner_positions(obj)[:, 0]
    assert carried(obj, through_the_stack(obj, slope)).values == pytest.approx(slope, abs=0.01)


def test_copies_count_by_their_area():
    twice_the_size = scenes.link("Offset", location=(5, 0, 0))
    twice_the_size.scale = (2, 2, 2)
    obj = scenes.plane()
    modified(obj, "ARRAY", use_relative_offset=False, use_object_offset=True)
    obj.modifiers[0].offset_object = twice_the_size
    assert carried(obj, [0] * 4 + [1] * 4).values == pytest.approx([0.8] * 4, abs=1e-4)


def test_remesh_goes_to_the_nearest_surface():
    ball = modified(scenes.ball(subdivisions=4), "REMESH", voxel_size=0.06)
    result = carried(ball, waves(shown_positions(ball)))
    assert result.values == pytest.approx(waves(scenes.corner_positions(ball)), abs=0.04)
    assert not result.copies


def test_the_two_sides_of_a_thin_wall_stay_apart():
    wall = scenes.cube()
    wall.data.transform(np.diag([1, 1, 0.002, 1]))
    # Both new sides lie nearer to the top than to the bottom.
    with_nodes(
        wall,
        lambda node, _: node(
            "Transform", node("MeshCube", Size=(2, 2, 0.001)), Translation=(0, 0, 0.002)
        ),
    )
    values = carried(wall, shown_positions(wall)[:, 2] > 0.002).values
    heights = meshes.read(wall.data, with_normals=True).normals[:, 2]
    assert values[heights > 0.5] == pytest.approx(1, abs=0.01)
    assert values[heights < -0.5] == pytest.approx(0, abs=0.01)


def test_faces_from_another_mesh_have_no_say():
    cutter = modified(scenes.cube("Cutter", 1, location=(0, 0, 1)), "SUBSURF")
    block = modified(scenes.cube(), "BOOLEAN", object=cutter)
    own = np.float32(np.abs(shown_positions(block)).max(axis=1) > 0.999)
    assert own.min() == 0
    with tracing([block, cutter]) as tracer:
        origin = tracer.origin(block, evaluated(block).data)
    result = carried(block, own, origin=origin)
    assert result.values == pytest.approx(1, abs=1e-4)


def test_faces_that_are_masked_out_get_the_nearest_value():
    strip = scenes.plane(cuts=4)
    left = [vertex.index for vertex in strip.data.vertices if vertex.co.x <= 0]
    strip.vertex_groups.new(name="Left").add(left, 1, "REPLACE")
    modified(strip, "MASK", vertex_group="Left")
    values = carried(strip, 0.6 + 0.4 * shown_positions(strip)[:, 0]).values
    expected = 0.6 + 0.4 * scenes.corner_positions(strip)[:, 0].clip(max=0)
    assert values == pytest.approx(expected, abs=1e-3)


def test_edges_that_subdivision_rounds_off_have_no_seam():
    flat_cube = modified(scenes.cube(), "SUBSURF", levels=2)
    values = carried(flat_cube, waves(shown_positions(flat_cube))).values
    assert np.ptp(values) > 0.02
    assert largest_jump(shown_positions(flat_cube), through_the_stack(flat_cube, values)) < 1e-6


def test_edges_that_a_modifier_hardens_keep_a_value_on_each_side():
    cube = modified(modified(scenes.cube(), "EDGE_SPLIT"), "ARRAY")
    cube.data.shade_smooth()
    by_face = np.repeat(np.linspace(0, 1, 6), 4)
    assert carried(cube, np.tile(by_face, 2)).values == pytest.approx(by_face, abs=1e-5)


def test_a_source_that_is_split_at_a_seam_is_fitted_as_one():
    sheet = scenes.plane(cuts=3)
    draft = bmesh.new()
    draft.from_mesh(sheet.data)
    bmesh.ops.split_edges(draft, edges=draft.edges)
    draft.to_mesh(sheet.data)
    modified(sheet, "SUBSURF", levels=2, subdivision_type="SIMPLE")
    values = carried(sheet, waves(shown_positions(sheet))).values
    assert largest_jump(scenes.corner_positions(sheet), values) == 0


def test_the_result_does_not_depend_on_the_threads():
    obj = modified(smooth_monkey(), "REMESH", voxel_size=0.05)
    values = waves(shown_positions(obj))
    assert np.array_equal(*(carried(obj, values, threads=count).values for count in (1, 5)))


def test_nodes_that_keep_the_corners_need_no_fit():
    obj = with_nodes(scenes.monkey(), lambda node, own: node("SetPosition", own, Offset=(0, 0, 1)))
    assert origin_of(obj) is None


def test_stacks_that_keep_the_topology_are_not_evaluated_again():
    obj = modified(modified(scenes.monkey(), "ARMATURE"), "SUBSURF", show_viewport=False)
    obj.shape_key_add()
    evaluated(obj)
    updates = []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(True))
    assert origin_of(obj) is None
    evaluated(obj)
    assert not updates


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT"])
def test_tracing_leaves_nothing_behind_even_after_an_error(mode):
    if mode == "EDIT" and bpy.app.version[:2] == (5, 1):
        pytest.skip("leaving Edit Mode changes the active attribute, even with no add-on")
    first = modified(scenes.plane(), "SUBSURF")
    second = modified(scenes.link("Second", first.data), "ARRAY")
    for name in ("Active", "Last"):
        first.data.attributes.new(name, "FLOAT", "POINT")
    scenes.paint(first, "Paint")
    first.data.attributes.default_color_name = ""
    first.data.attributes.active = first.data.attributes["Active"]
    scenes.select(first, second)
    bpy.ops.object.mode_set(mode=mode)
    with pytest.raises(ZeroDivisionError), tracing([first, second]) as tracer:
        origins = [tracer.origin(obj, evaluated(obj).data) for obj in (first, second)]
        raise ZeroDivisionError
    assert [origin.faces.tolist() for origin in origins] == [[0] * 16, [0] * 8]
    assert first.mode == mode
    bpy.ops.object.mode_set(mode="OBJECT")
    assert first.data.attributes.active.name == "Active"
    assert first.data.attributes.active_color_name == "Paint"
    assert first.data.attributes.default_color_name == ""
    for mesh in (first.data, evaluated(second).data):
        assert not [name for name, _ in mesh.attributes.items() if "vertex_ao" in name]
