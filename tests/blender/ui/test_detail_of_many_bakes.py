"""The triangles of a copy serve all of its bakes, in every pose and by every method."""

import bpy
import levels
import numpy as np
import pytest
import scenes

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")
SPOTS = np.column_stack([np.random.default_rng(0).uniform(-3, 3, (1500, 2)), np.zeros(1500)])
AO = {"distance": 1}
LIGHT = {"map": "LIGHT", "bounces": 0}


@pytest.fixture
def floor():
    """One face. A ball shades it in one corner, and a lamp throws a shadow in another."""
    scenes.ball(radius=0.4, location=(-1.5, -1.5, 0.45))
    scenes.cube("Board", 0.5, location=(1, 1, 1.2))
    scenes.lamp(location=(0.5, 0.5, 2.5), watts=200)
    return scenes.plane("Floor", 6)


def error_of(copy, attribute, settings):
    """Against a bake of a fine grid."""
    fine = scenes.plane("Fine", 6, cuts=120)
    fine.visible_shadow = False
    vertex_ao.bake([fine], attribute="Truth", **settings)
    difference = scenes.colors_at(copy, SPOTS, attribute) - scenes.colors_at(fine, SPOTS, "Truth")
    bpy.data.objects.remove(fine)
    return np.sqrt(np.mean(difference[:, :3] ** 2))


def copied(floor, **settings):
    return bpy.data.objects[vertex_ao.bake_to_copy([floor], **settings).baked[0]]


@pytest.mark.parametrize("order", [(AO, LIGHT), (LIGHT, AO)])
def test_each_of_two_bakes_is_as_good_as_it_is_alone(floor, order):
    """One error varies by a fifth from seed to seed, so three are averaged."""
    alone, together = [], []
    bakes = {"AO": AO, "Light": LIGHT}
    for seed in range(3):
        for attribute, settings in bakes.items():
            if alone:
                bpy.ops.object.remove_vertex_ao_copies()
            copy = copied(floor, detail="AUTO", seed=seed, **settings)
            alone.append(error_of(copy, attribute, settings))
        bpy.ops.object.remove_vertex_ao_copies()
        for settings in order * 2:
            copy = copied(floor, detail="AUTO", seed=seed, **settings)
        together += [error_of(copy, *each) for each in bakes.items()]
    alone, together = (np.reshape(each, (3, 2)).mean(axis=0) for each in (alone, together))
    assert (together < 1.2 * alone).all()
    assert vertex_ao.stale() == []
    assert sum(face.area for face in copy.data.polygons) == pytest.approx(36)


def test_a_plain_bake_keeps_the_triangles_of_another(floor):
    triangles = len(copied(floor, detail="AUTO", **AO).data.loop_triangles)
    copy = copied(floor, map="SKY")
    assert len(copy.data.loop_triangles) == pytest.approx(triangles, rel=0.1)
    assert error_of(copy, "AO", AO) < 0.01
    assert vertex_ao.stale() == []


@pytest.mark.parametrize("moved", ["Lamp", "Ball"])
def test_an_update_moves_the_triangles_of_every_bake(floor, moved):
    copied(floor, detail="AUTO", **LIGHT)
    copy = copied(floor, detail="AUTO", **AO)
    before = error_of(copy, "AO", AO), error_of(copy, "Light", LIGHT)
    bpy.data.objects[moved].location.x += 1.2
    assert vertex_ao.stale() == [copy.name]
    bpy.ops.object.rebake_vertex_ao()
    assert vertex_ao.stale() == []
    assert error_of(copy, "AO", AO) < 1.3 * before[0]
    assert error_of(copy, "Light", LIGHT) < 1.3 * before[1]


def test_each_bake_keeps_to_its_budget_through_updates(floor):
    copied(floor, detail="BUDGET", detail_triangles=100, **AO)
    copied(floor, detail="BUDGET", detail_triangles=60, **LIGHT)
    copy = copied(floor, detail="BUDGET", detail_triangles=40, map="SKY")
    for _ in range(3):
        assert 180 < len(copy.data.loop_triangles) <= 202
        bpy.data.objects["Ball"].location.x += 0.3
        bpy.ops.object.rebake_vertex_ao()


def test_uvs_and_seams_pass_through_every_refinement(floor):
    for edge in floor.data.edges:
        edge.use_seam = True
    for settings in (AO, LIGHT, {"map": "SKY"}):
        mesh = copied(floor, detail="AUTO", **settings).data
    places = np.array([mesh.vertices[corner.vertex_index].co[:2] for corner in mesh.loops])
    uvs = np.array([each.vector[:] for each in mesh.uv_layers[0].uv])
    np.testing.assert_allclose(uvs, places / 6 + 0.5, atol=1e-5)
    ends = [[mesh.vertices[end].co for end in e.vertices] for e in mesh.edges if e.use_seam]
    assert len(ends) > 4
    assert sum((a - b).length for a, b in ends) == pytest.approx(24)


def test_the_method_vertex_bakes_the_added_triangles(floor):
    plain = error_of(copied(floor, method="VERTEX", **AO), "AO", AO)
    assert error_of(copied(floor, method="VERTEX", detail="AUTO", **AO), "AO", AO) < plain / 4


def test_an_update_refines_one_piece_against_its_neighbours():
    tiles = [scenes.plane(f"Tile{index}", location=(2 * index, 0, 0)) for index in range(4)]
    scenes.ball(radius=0.3, location=(1, 0, 0.35))
    crate = scenes.cube("Crate", 0.3, location=(2, 0.4, 0.2))
    report = vertex_ao.bake_to_copy(tiles, detail="AUTO", distance=0.5)
    copies = [bpy.data.objects[name] for name in report.baked]
    before = [scenes.colors(copy) for copy in copies]
    crate.location.y = -0.4
    assert vertex_ao.stale() == ["Tile1_AO"]
    bpy.ops.object.rebake_vertex_ao()
    kept = [np.array_equal(old, scenes.colors(c)) for old, c in zip(before, copies, strict=True)]
    assert kept == [True, False, True, True]
    border = [(1, y, 0) for y in np.linspace(-1, 1, 101)]
    left, right = (scenes.colors_at(copy, border) for copy in copies[:2])
    assert left.min() < 0.7 and np.abs(left - right).max() < 0.005
    assert scenes.colors_at(copies[1], [(2, -0.4, 0), (2, 0.7, 0)])[:, 0].round().tolist() == [0, 1]


def test_a_bake_that_is_repeated_on_one_part_of_an_instance_sees_the_others():
    kit = scenes.collection("Kit", linked=False)
    scenes.plane("Deck", collection=kit)
    scenes.plane("Awning", 1, location=(0, 0, 0.3), collection=kit)
    holder = levels.instance(kit)
    vertex_ao.bake_to_copy([holder], map="SKY", detail="BUDGET", detail_triangles=60)
    vertex_ao.bake_to_copy([holder], **AO)
    assert scenes.colors_at(bpy.data.objects["Deck_AO"], [(0, 0, 0)], "Sky")[0, 0] < 0.4


@pytest.mark.parametrize("then", [{"detail": "AUTO", **AO}, AO])
def test_no_light_leaks_under_a_wall_with_no_thickness_when_a_bake_is_repeated(then):
    floor, wall = scenes.plane("Floor", 4, cuts=4), scenes.plane("Wall", 6, location=(0.1, 0, 0))
    wall.rotation_euler.y = np.pi / 2
    scenes.lamp(location=(1, 0, 1), watts=100)
    copied(floor, detail="AUTO", **LIGHT)
    copy = copied(floor, **then)
    behind, before = ([(x, y, 0) for y in np.linspace(-1.5, 1.5, 31)] for x in (0.08, 0.12))
    assert scenes.colors_at(copy, behind, "Light")[:, 0].max() < 0.02
    assert scenes.colors_at(copy, before, "Light")[:, 0].min() > 0.2


@pytest.mark.parametrize("side", [-2, 2])
def test_a_cut_under_a_wall_leaves_a_neighbour_without_detail_whole(side):
    plain = scenes.plane("Bare", 4, cuts=4, location=(side, 4, 0))
    plain.vertex_ao_no_detail = True
    floor, wall = scenes.plane("Floor", 4, cuts=4), scenes.plane("Wall", 16)
    wall.rotation_euler.y = np.pi / 2
    scenes.lamp(location=(1, 0, 1), watts=100)
    for settings in ({"detail": "AUTO", **AO}, LIGHT):
        vertex_ao.bake_to_copy([plain, floor], **settings)
    copy, spots = bpy.data.objects["Floor_AO"], np.linspace(-1, 1, 21)
    behind, before = ([(x, y, 0) for y in spots] for x in (-0.02, 0.02))
    assert scenes.colors_at(copy, behind, "Light")[:, 0].max() < 0.02
    assert scenes.colors_at(copy, before, "Light")[:, 0].min() > 0.2
    assert len(bpy.data.objects["Bare_AO"].data.polygons) == 16


@pytest.mark.parametrize("joins", [(True, True, True), (False, True, False)])
def test_joining_and_parting_keep_the_triangles_of_every_bake(floor, joins):
    both = [floor, scenes.plane("Terrace", 2, location=(-2.5, -1.5, 0.1))]
    for join, settings in zip(joins, (AO, LIGHT, AO), strict=True):
        vertex_ao.bake_to_copy(both, detail="BUDGET", detail_triangles=100, join=join, **settings)
    for _ in range(2):
        shown = [obj for obj in bpy.context.visible_objects if obj.name.endswith("_AO")]
        assert 190 < sum(len(obj.data.loop_triangles) for obj in shown) <= 204
        bpy.data.objects["Ball"].location.y += 0.2
        bpy.ops.object.rebake_vertex_ao()
        assert vertex_ao.stale() == []


def test_one_update_reaches_a_copy_that_needs_no_triangles(floor):
    both = [floor, scenes.ball("Globe", 0.2, location=(2, -2, 0.9))]
    for settings in (LIGHT, AO):
        vertex_ao.bake_to_copy(both, detail="BUDGET", detail_triangles=10, **settings)
    assert len(bpy.data.objects["Globe_AO"].data.polygons) == len(both[1].data.polygons)
    both[1].location.x -= 0.1
    bpy.ops.object.rebake_vertex_ao()
    assert vertex_ao.stale() == []
