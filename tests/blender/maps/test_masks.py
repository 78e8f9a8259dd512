"""Each mask against its closed form, and all that serves them unchanged."""

import math

import bmesh
import bpy
import levels
import numpy as np
import pytest
import scenes
from checks import near
from scenes import ao, colors, corner_positions

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")
both_methods = pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])


def box(size=(2, 2, 2), cuts=31, **where):
    obj, draft = scenes.cube(size=1, **where), bmesh.new()
    draft.from_mesh(obj.data)
    bmesh.ops.subdivide_edges(draft, edges=draft.edges, cuts=cuts, use_grid_fill=True)
    bmesh.ops.scale(draft, vec=size, verts=draft.verts)
    draft.to_mesh(obj.data)
    draft.free()
    return obj


@both_methods
@pytest.mark.parametrize("radius", [0.5, 1])
def test_the_thickness_of_a_ball(method, radius):
    ball = scenes.ball(radius=radius, subdivisions=4)
    scenes.cube(size=0.5, location=(radius, 0, 0))  # another object is no part of it
    vertex_ao.bake([ball], map="THICKNESS", distance=3, method=method)
    assert ao(ball, "Thickness") == near(4 * radius / 9, 0.015)


def test_the_thickness_of_a_glass_slab_and_of_a_sheet():
    slab, sheet = box((8, 8, 0.2), 7), scenes.plane(location=(0, 0, 0.3))
    shader = scenes.material(slab).node_tree.nodes["Principled BSDF"]
    shader.inputs["Transmission Weight"].default_value = 1
    vertex_ao.bake([slab, sheet], map="THICKNESS", distance=1)
    middle = np.abs(corner_positions(slab)[:, :2]).max(axis=1) < 2.5
    assert ao(slab, "Thickness")[middle] == near(2 * 0.2 - 0.2**2, 0.01)
    assert ao(sheet, "Thickness") == near(1, 1e-6)


@both_methods
@pytest.mark.parametrize("subdivisions", [4, 6])
@pytest.mark.parametrize(("flip", "smooth"), [(False, True), (False, False), (True, True)])
def test_the_curvature_of_a_ball_at_any_density(method, subdivisions, flip, smooth):
    ball = scenes.ball(subdivisions=subdivisions, flip=flip)
    ball.scale = (2, 2, 2)
    if not smooth:
        ball.data.shade_flat()
    vertex_ao.bake([ball], map="CURVATURE", distance=1, method=method, sides="FRONT")
    assert ao(ball, "Curvature") == near(0.25 if flip else 0.75, 0.012)


@pytest.mark.parametrize("cuts", [15, 63])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_curvature_beside_a_right_angle(cuts, sign):
    cube = box(cuts=cuts, flip=sign < 0)
    vertex_ao.bake([cube], map="CURVATURE", distance=0.4, method="VERTEX")
    x, y, z = np.abs(corner_positions(cube)).T
    on_top = (z == 1) & (y < 0.5)
    expected = 0.5 + sign * 0.4 * (1 - np.minimum((1 - x) / 0.4, 1) ** 2) ** 2.5
    assert ao(cube, "Curvature")[on_top] == near(expected[on_top], 0.015)


def test_what_is_flat_reads_a_half_however_thin_and_whatever_is_near():
    plate = scenes.join(box((4, 4, 0.02)), scenes.ball(radius=0.1, location=(0, 0, 0.15)))
    vertex_ao.bake([plate], map="CURVATURE", distance=0.3)
    x, y, z = np.abs(corner_positions(plate)).T
    assert ao(plate, "Curvature")[(np.maximum(x, y) < 1.3) & (z < 0.02)] == near(0.5, 0.003)


@both_methods
def test_height_spans_all_the_baked_objects(method):
    low, high = scenes.cube(), scenes.ball(location=(5, 0, 2))
    scenes.cube(location=(0, 9, 50))
    vertex_ao.bake([low, high], map="HEIGHT", method=method)
    for obj in (low, high):
        assert ao(obj, "Height") == near((corner_positions(obj)[:, 2] + 1) / 4, 0.01)


def test_height_follows_the_whole_bake():
    low, middle, high = (scenes.plane(location=(9 * z, 0, z)) for z in (0, 1, 4))
    vertex_ao.bake([low, middle, high], map="HEIGHT")
    middle.location.z = 2
    assert vertex_ao.stale() == [middle.name]
    bpy.ops.object.rebake_vertex_ao()
    assert ao(middle, "Height") == near(0.5, 0.001)
    high.location.z = 8
    bpy.ops.object.rebake_vertex_ao()
    assert ao(middle, "Height") == near(0.25, 0.001)


@both_methods
def test_sky_on_a_ball_and_under_a_far_roof(method):
    ball = scenes.ball(subdivisions=4)
    vertex_ao.bake([ball], map="SKY", method=method)
    assert ao(ball, "Sky") == near((1 + corner_positions(ball)[:, 2]) / 2, 0.03)
    floor = scenes.plane(cuts=2, location=(900, 0, 0))
    bpy.ops.mesh.primitive_circle_add(
        vertices=64, radius=100, fill_type="NGON", location=(900, 0, 100)
    )
    vertex_ao.bake([floor], map="SKY", method=method, distance=0.1)
    assert ao(floor, "Sky") == near(0.5, 0.02)


@both_methods
def test_bent_normals_are_in_object_space_and_lean_away_from_a_wall(method):
    ball = scenes.ball(subdivisions=4, location=(0, 30, 0))
    normals = corner_positions(ball) - (0, 30, 0)
    ball.rotation_euler = (1, 2, 3)
    vertex_ao.bake([ball], map="BENT_NORMAL", method=method)
    assert colors(ball, "Bent Normal")[:, :3] == near(0.5 + 0.5 * normals, 0.03)
    floor, wall = scenes.plane(size=0.1, cuts=2), scenes.plane(size=2000, location=(-0.06, 0, 0))
    wall.rotation_euler.y = math.pi / 2
    vertex_ao.bake([floor], map="BENT_NORMAL", distance=100, method=method)
    leaning = np.array((2, 0, math.pi)) / math.hypot(2, math.pi)
    assert colors(floor, "Bent Normal")[:, :3].mean(axis=0) == near(0.5 + 0.5 * leaning, 0.015)


def test_a_pack_holds_each_map_with_its_own_distance_and_tone():
    ball = scenes.ball(subdivisions=4)
    scenes.plane(size=100, location=(0, 0, -1.5))
    scenes.select(ball)
    bpy.ops.object.bake_vertex_ao(
        pack=True,
        pack_distance=(1e30, 0.5, 4, 0),
        pack_contrast=(1, 0.5, 1, 1),
        pack_invert=(False, False, False, True),
    )
    z = corner_positions(ball)[:, 2]
    red, green, blue, alpha = colors(ball, "Masks").T
    assert red == near((1 + z) / 2, 0.05)
    assert (green, blue, alpha) == (near(0.625, 0.01), near(1 / 3, 0.02), near((1 - z) / 2, 0.01))
    panel = bpy.context.scene.vertex_ao
    panel.pack, panel.pack_strength = True, (1, 1, 0.5, 1)
    assert colors(ball, "Masks")[:, 2] == near(2 / 3, 0.02)


def test_a_pack_leaves_a_channel_alone_and_shares_each_map_by_its_own_rule():
    first, second = levels.linked()
    second.location.z, _ = 9, scenes.ceiling()
    painted = scenes.paint(first, "Masks")
    vertex_ao.bake([first, second], pack=True, pack_g="NONE", pack_b="SKY", distance=1)
    found = colors(first, "Masks")
    assert found[:, [0, 2, 3]].mean(axis=0) == near([1, 1, 0.5])
    assert (found[:, 1] == painted[:, 1]).all()


def test_no_map_overwrites_the_ao_unasked():
    floor, _ = scenes.floor_and_ceiling()
    vertex_ao.bake([floor], distance=1, channel="A")
    before = colors(floor)
    for name in ("CURVATURE", "THICKNESS", "HEIGHT", "SKY"):
        vertex_ao.bake([floor], map=name, channel="A")
    for settings in ({"map": "BENT_NORMAL"}, {"map": "LIGHT"}, {"pack": True}):
        vertex_ao.bake([floor], **settings)
    assert (colors(floor) == before).all()
    assert len(floor.data.color_attributes) == 8


@pytest.mark.parametrize(
    "settings",
    [
        {"map": "CURVATURE", "method": "VIEWPOINT"},
        {"map": "SKY", "falloff": 1},
        {"map": "LIGHT", "channel": "A"},
        {"map": "BENT_NORMAL", "invert": True},
        {"map": "THICKNESS", "distance": math.inf},
        {"bounces": 3},
        {"pack": True, "contrast": 2},
    ],
)
def test_what_does_not_suit_is_an_error_in_a_script_and_left_out_from_the_panel(settings):
    floor = scenes.plane()
    with pytest.raises(ValueError, match="does not suit"):
        vertex_ao.bake([floor], **settings)
    for name, value in settings.items():
        if name != "distance":
            setattr(bpy.context.scene.vertex_ao, name, value)
    scenes.select(floor)
    assert bpy.ops.object.bake_vertex_ao() == {"FINISHED"}


def test_a_mask_through_modifiers_and_onto_detail():
    cube = scenes.cube()
    cube.modifiers.new("Round", "SUBSURF").levels = 3
    vertex_ao.bake([cube], map="HEIGHT")
    assert ao(cube, "Height") == near((corner_positions(cube)[:, 2] + 1) / 2, 0.12)
    cube.modifiers.clear()
    [name] = vertex_ao.bake_to_copy([cube], map="CURVATURE", distance=0.3, detail="AUTO").baked
    copy = bpy.data.objects[name]
    from_edge = 1 - np.sort(np.abs(corner_positions(copy)), axis=1)[:, 1]
    assert ao(copy, "Curvature")[from_edge > 0.35] == near(0.5, 0.03)
    assert ao(copy, "Curvature")[from_edge < 0.01].min() > 0.8


def test_joined_bent_normals_are_in_the_space_of_the_join():
    wall = scenes.plane()
    wall.rotation_euler.y = math.pi / 2
    [name] = vertex_ao.bake_to_copy([wall], map="BENT_NORMAL", join=True).baked
    assert colors(bpy.data.objects[name], "Bent Normal").mean(axis=0) == near([1, 0.5, 0.5, 1])
