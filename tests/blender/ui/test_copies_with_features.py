"""Copies follow the layout with hulls, animation, partial bakes, and edits while a bake runs."""

import bpy
import levels
import pytest
import scenes
from checks import near
from levels import shown_shade
from scenes import UNDER_CEILING, ao

import vertex_ao
from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.write.retone import retone
from vertex_ao.model.settings import Settings

pytestmark = pytest.mark.usefixtures("registered")
ops = bpy.ops.object


def named(name):
    return bpy.data.objects[name]


def update():
    ops.rebake_vertex_ao()
    assert vertex_ao.stale() == []


def hull_for(obj, name):
    hull = scenes.cube(name, 0.2)
    hull.parent = obj
    return hull


@pytest.mark.parametrize("join", [False, True])
def test_hulls_follow_and_keep_their_edits(join):
    floor, wall = scenes.plane("Floor"), scenes.cube("Wall", location=(5, 0, 0))
    first = hull_for(wall, "UCX_Wall")
    vertex_ao.bake_to_copy([floor, wall], distance=1, join=join)
    first.location.z = 1
    update()
    assert named("UCX_Wall_AO").location.z == 1
    named("UCX_Wall_AO").scale.x = 3
    hull_for(wall, "UCX_Wall_01")
    wall.location.x = 9
    update()
    vertex_ao.bake_to_copy([floor, wall], distance=1, join=join)
    assert (named("UCX_Wall_AO").scale.x, vertex_ao.stale()) == (3, [])
    assert named("UCX_Wall_01_AO").matrix_world.translation.x == 9


@pytest.mark.parametrize("change", ["edit", "move"])
def test_a_join_that_changes_during_a_bake_stays_whole(change):
    layout = [scenes.plane(name, location=(5 * i, 0, 0)) for i, name in enumerate("ABC")]
    vertex_ao.bake_to_copy(layout, distance=1, join=True)
    layout[2].hide_set(True)
    scenes.material(new := scenes.cube("New", location=(0, 9, 0)), "Other")
    bake = Bake([*layout[:2], new], Settings(distance=1, join=True), Recipient.COPIES)
    if change == "edit":
        named("Joined_AO")["note"] = 1
    else:
        layout[0].location.y = 1
    assert bake.finish().baked == ("Other_AO",)
    assert len(named("Joined_AO").data.polygons) == 3


def test_a_source_that_is_deleted_during_a_bake_gets_no_copy():
    layout = levels.linked()
    vertex_ao.bake_to_copy(layout, distance=1)
    ops.toggle_vertex_ao_copies()
    bake = Bake(layout, Settings(distance=1), Recipient.COPIES)
    scenes.select(layout[0])
    ops.delete()
    assert bake.finish().baked == ("Tile_AO.001",)


def test_a_bake_that_multiplies_by_another_of_the_copy():
    floor, ceiling = scenes.floor_and_ceiling()
    vertex_ao.bake_to_copy([floor], distance=1)
    vertex_ao.bake([named("Floor_AO")], distance=1, attribute="Twice", multiply_by="AO")
    for change in (
        lambda: setattr(ceiling.location, "z", 0.7),
        lambda: floor.location.__setitem__(2, 0.1),
    ):
        change()
        update()
        expected = (ceiling.location.z - floor.location.z) ** 4
        assert ao(named("Floor_AO"), "Twice") == near(expected)


@pytest.mark.parametrize("whole_first", [False, True])
def test_a_bake_of_selected_faces_is_repeated_on_those_faces(whole_first):
    floor, _ = scenes.floor_and_ceiling()
    if whole_first:
        vertex_ao.bake_to_copy([floor], distance=1)
    floor.data.polygons.foreach_set("select", [True, False, False, False])
    vertex_ao.bake_to_copy([floor], distance=1, only_selected=True)
    floor.data.polygons.foreach_set("select", [False] * 4)
    floor.location.z = -0.2
    update()
    assert ao(named("Floor_AO")) == near([0.49] * 4 + [0.49 if whole_first else 1] * 12)


def test_a_move_along_an_axis_without_keys_is_an_edit():
    tile = scenes.plane("Tile")
    for tile.location.z, frame in ((0, 1), (1, 10)):
        tile.keyframe_insert("location", index=2, frame=frame)
    vertex_ao.bake_to_copy([tile], distance=1)
    bpy.context.scene.frame_set(5)
    assert not Layout().edited
    named("Tile_AO").location.x = 3
    assert Layout().edited == {named("Tile_AO")}


def _apply_the_parents_scale(tile):
    scenes.select(tile.parent)
    ops.transform_apply(location=False, rotation=False, scale=True)


ELSEWHERE = {
    "material deleted": lambda tile: bpy.data.materials.remove(tile.active_material),
    "another key": lambda tile: tile.keyframe_insert("rotation_euler"),
    "scale applied": _apply_the_parents_scale,
}


@pytest.mark.parametrize("change", ELSEWHERE)
def test_what_blender_does_to_a_copy_along_with_its_source_is_no_edit(change):
    tile = scenes.plane("Tile", location=(1, 0, 0))
    tile.parent, tile.rotation_euler.z = scenes.link("Root"), 0.3
    tile.parent.scale = (2, 2, 2)
    scenes.material(tile)
    tile.keyframe_insert("color")
    vertex_ao.bake_to_copy([tile], distance=1)
    ELSEWHERE[change](tile)
    assert not Layout().edited


def test_a_source_with_keys_on_its_visibility_stays_out_of_the_viewport():
    tile = scenes.plane("Tile")
    for tile.hide_viewport, frame in ((True, 10), (False, 1)):
        tile.keyframe_insert("hide_viewport", frame=frame)
    vertex_ao.bake_to_copy([tile], distance=1)
    for frame, expected in ((2, [near(1)]), (10, None), (2, [near(1)])):
        bpy.context.scene.frame_set(frame)
        assert (shown_shade().get(0), Layout().edited) == (expected, set())


def test_the_drivers_of_an_instance_reach_its_copy():
    holder = levels.instance(levels.kit())
    holder.driver_add("location", 0).driver.expression = "40 * (frame - 1)"
    vertex_ao.bake_to_copy([holder], distance=1)
    bpy.context.scene.frame_set(2)
    assert shown_shade() == {40: [near(1)]}


@pytest.mark.parametrize("switch", ["role", "shadow"])
def test_the_parts_of_an_instance_that_casts_nothing_cast_nothing(switch):
    kit = scenes.collection("Kit", linked=False)
    scenes.ceiling("Roof", collection=kit)
    floor, holder = scenes.plane("Floor"), levels.instance(kit)
    holder.vertex_ao_role = "BAKE_ONLY" if switch == "role" else "AUTO"
    holder.visible_shadow = switch == "role"
    vertex_ao.bake_to_copy([floor, holder], distance=1)
    named("Roof_AO")["note"] = 1
    ops.rebake_vertex_ao(only_stale=False)
    assert ao(named("Floor_AO")) == near(1)


def test_a_source_and_its_copy_in_one_bake():
    floor, ceiling = scenes.floor_and_ceiling()
    vertex_ao.bake_to_copy([floor], distance=1)
    floor.hide_viewport = floor.hide_render = False
    vertex_ao.bake([floor, named("Floor_AO")], distance=2, attribute="Far")
    ceiling.location.z = 1
    update()
    assert ao(named("Floor_AO"), "Far") == near(UNDER_CEILING)


@pytest.mark.parametrize("instanced", [False, True])
def test_a_copy_follows_again_once_its_source_is_moved_to_it_even_after_an_update(instanced):
    scenes.ceiling()
    source = levels.instance(levels.kit()) if instanced else scenes.plane("Tile")
    vertex_ao.bake_to_copy([source], distance=1)
    named("Tile_AO").location.x = 40
    update()
    ops.move_vertex_ao_sources()
    assert (source.location.x, shown_shade()) == (40, {40: [near(1)]})
    source.location.x = 0
    update()
    assert shown_shade() == {0: [near(UNDER_CEILING)]}


@pytest.mark.parametrize("shared_first", [False, True])
def test_a_join_gives_another_scene_no_more_than_it_had(shared_first):
    props = scenes.collection("Props")
    layout = [scenes.plane("Floor", cuts=2), scenes.cube("Crate", collection=props)]
    other = bpy.data.scenes.new("Shot")
    if shared_first:
        other.collection.children.link(props)
    vertex_ao.bake_to_copy(layout, distance=1, join=True)
    if not shared_first:
        other.collection.children.link(props)
    for _ in range(2):
        ops.rebake_vertex_ao(only_stale=not shared_first)
        shown = [obj for obj in other.objects if not obj.hide_render]
        assert ([len(obj.data.polygons) for obj in shown], vertex_ao.stale()) == ([6], [])
        assert sorted(len(copy.data.polygons) for copy in Layout().sources_of) == [4, 6]


def test_a_duplicate_gets_a_copy_beside_an_edited_join():
    layout = levels.instanced()
    vertex_ao.bake_to_copy(layout, distance=1, join=True)
    named("Joined_AO")["note"] = 1
    levels.instance(layout[0].instance_collection, (80, 0, 0))
    update()
    assert shown_shade() == {x: [near(1)] for x in (0, 40, 80)}
    assert named("Joined_AO")["note"] == 1


def test_what_hangs_from_a_copy_that_goes_hangs_from_its_source():
    tile, lamp = scenes.plane("Tile", location=(2, 0, 0)), scenes.link("Lamp", None, (0, 0, 1))
    vertex_ao.bake_to_copy([tile], distance=1)
    lamp.parent = named("Tile_AO")
    vertex_ao.bake_to_copy([tile], distance=1, join=True)
    assert (lamp.parent, lamp.matrix_world.translation[:]) == (tile, (2, 0, 1))


def test_a_cleared_channel_that_the_source_has_baked_is_out_of_date():
    floor, _ = scenes.floor_and_ceiling()
    vertex_ao.bake([floor], distance=1)
    for attribute in ("AO", "Other"):
        vertex_ao.bake_to_copy([floor], distance=2, attribute=attribute)
    scenes.select(named("Floor_AO"))
    ops.reset_vertex_ao()
    assert vertex_ao.stale() == ["Floor_AO"]
    update()
    assert ao(named("Floor_AO")) == near(UNDER_CEILING)


def test_what_touches_a_shared_mesh_is_updated_with_it():
    first, second = levels.linked()
    beside = scenes.plane("Beside", cuts=2, location=(2, 0, 0))
    scenes.ceiling()
    vertex_ao.bake([first, second, beside], distance=1)
    assert ao(beside).max() == near(1)  # its border has the shade that both tiles have
    second.location = (0, 5, 0)
    assert "Beside" in vertex_ao.stale()
    update()
    assert [ao(first), ao(beside)] == [near([UNDER_CEILING] * 16)] * 2


def test_copies_with_equal_shade_keep_their_own_tones():
    ceiling, layout = scenes.ceiling(), levels.linked()
    vertex_ao.bake_to_copy(layout, distance=1)
    retone(Settings(strength=0.5), [named("Tile_AO")])
    ceiling.scale.x, ceiling.location.z = 10, 0.7
    update()
    assert shown_shade() == {0: [near(0.745)], 40: [near(0.49)]}
