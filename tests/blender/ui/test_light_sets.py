"""Day and night side by side: each with its own lamps and world, or frozen."""

import bpy
import numpy as np
import pytest
import scenes
from shaders import Shader

import vertex_ao
from vertex_ao.hosts.blender.bake import Bake
from vertex_ao.model.settings import Settings

pytestmark = pytest.mark.usefixtures("registered")
DAY, NIGHT = 1, 0.1  # the light of a sun on an open floor, which is its strength over pi
SPOTS = OLD_PLACE, NEW_PLACE, OPEN = (-0.5, 0, 0), (0.5, 0, 0), (0, 0.8, 0)
WAYS = [None, {}, {"detail": "AUTO"}, {"join": True}]
each_way = pytest.mark.parametrize("way", WAYS, ids=str)
update, freeze = bpy.ops.object.rebake_vertex_ao, bpy.ops.object.freeze_vertex_ao


@pytest.fixture(autouse=True)
def yard():
    """A floor, and a board over it that casts a shadow."""
    scenes.plane("Floor", cuts=16)
    scenes.plane("Board", 0.6, location=(-0.5, 0, 0.2))


def sun(light, collection=None):
    data = bpy.data.lights.new("Sun", "SUN")
    data.energy, data.angle = light * np.pi, 0
    return scenes.link("Sun", data, collection=collection)


def world(name, light):
    made = bpy.data.worlds.new(name)
    if made.node_tree:
        made.node_tree.nodes["Background"].inputs[0].default_value = (light, light, light, 1)
    made.color = (light,) * 3
    return made


def bake(attribute, way=None, **settings):
    settings = {"map": "LIGHT", "attribute": attribute, "bounces": 0} | settings
    floor = [bpy.data.objects["Floor"]]
    if way is None:
        return vertex_ao.bake(floor, **settings)
    return vertex_ao.bake_to_copy(floor, **settings | way)


def shown_floor():
    (floor,) = (o for o in bpy.context.visible_objects if o.type == "MESH" and o.name != "Board")
    return floor


def assert_light(name, expected, spots=SPOTS):
    bpy.context.view_layer.update()
    found = scenes.colors_at(shown_floor(), spots, name)[:, 0]
    assert found == pytest.approx(expected, abs=0.03 * max(expected))


def move_the_board():
    bpy.data.objects["Board"].location.x = 0.5


def hide(collection, how):
    if how == "unlinked":
        bpy.context.scene.collection.children.unlink(collection)
    elif how == "excluded":
        bpy.context.view_layer.layer_collection.children[collection.name].exclude = True
    else:
        collection.hide_viewport = collection.hide_render = True


@each_way
@pytest.mark.parametrize("how", ["disabled", "excluded", "unlinked"])
def test_two_sets_of_lamps_update_side_by_side(way, how, tmp_path):
    sun(DAY, scenes.collection("Day")), sun(NIGHT, night := scenes.collection("Night"))
    hide(night, how)
    for name in ("Day", "Night") * 2:
        assert "frozen" not in {each.code for each in bake(name, way, light_collection=name).notes}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "yard.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "yard.blend"))
    assert vertex_ao.stale() == []
    bpy.data.collections["Night"].name = "Dark"
    move_the_board(), update()
    assert_light("Day", (DAY, 0, DAY)), assert_light("Night", (NIGHT, 0, NIGHT))
    assert vertex_ao.stale() == [] and len(bpy.data.collections["Dark"].objects) == 1


def test_a_lamp_outdates_only_its_own_set():
    sun(DAY, scenes.collection("Day"))
    moon = sun(NIGHT, scenes.collection("Night"))
    bake("Day", light_collection="Day")
    moon.data.energy *= 2
    assert vertex_ao.stale() == []
    sun(5, moon.users_collection[0]).hide_render = True
    bake("Night", light_collection="Night")
    assert_light("Night", [2 * NIGHT], [OPEN])


def test_a_named_world_is_saved_and_followed(tmp_path):
    bpy.data.objects.remove(bpy.data.objects["Board"])
    bpy.context.scene.world = world("Noon", DAY)
    world("Dusk", NIGHT)
    bake("Day"), bake("Night", light_world="Dusk")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "yard.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "yard.blend"))
    bpy.data.worlds["Dusk"].name = "Evening"
    assert vertex_ao.stale() == []
    update(only_stale=False)
    assert_light("Day", [DAY] * 3), assert_light("Night", [NIGHT] * 3)


@pytest.mark.parametrize("setting", ["light_collection", "light_world"])
def test_what_is_gone_is_named_and_nothing_is_lost(setting):
    sun(DAY, scenes.collection("Set")), world("Set", 0)
    bake("Day", **{setting: "Set"})
    bpy.data.batch_remove([bpy.data.collections["Set"], bpy.data.worlds["Set"]])
    assert vertex_ao.stale() == ["Floor"]
    with pytest.raises(RuntimeError, match=r'no (collection|world) "Set"'):
        update()
    with pytest.raises(vertex_ao.BakeError, match='"Set"'):
        bake("Day", **{setting: "Set"})
    assert_light("Day", (0, DAY, DAY))


@each_way
def test_the_day_is_frozen_when_its_sun_is_dimmed_for_the_night(way):
    lamp = sun(DAY)
    bake("Day", way)
    day = scenes.colors(shown_floor(), "Day")
    lamp.data.energy = NIGHT * np.pi
    assert "frozen" in {each.code for each in bake("Night", way).notes}
    assert "frozen" not in {each.code for each in bake("Night", way).notes}
    move_the_board(), update(), update(only_stale=False)
    assert scenes.colors(shown_floor(), "Day") == pytest.approx(day, abs=1e-6)
    assert_light("Night", (NIGHT, 0, NIGHT))
    assert vertex_ao.stale() == []

    lamp.data.energy = DAY * np.pi
    bake("Day", way), update()
    assert_light("Day", (DAY, 0, DAY)), assert_light("Night", (NIGHT, 0, NIGHT))


@each_way
@pytest.mark.parametrize("through_cycles", [False, True])
def test_the_day_is_frozen_when_a_glow_is_dimmed_for_the_night(way, through_cycles):
    bpy.data.objects["Board"].scale *= 30
    nodes = Shader(bpy.data.objects["Board"])
    white = nodes.node("Gamma", (1, 1, 1, 1), 2) if through_cycles else (1, 1, 1, 1)
    nodes.feed(nodes.surface, glow := nodes.node("Emission", white, DAY))
    bake("Day", way), move_the_board()
    assert "frozen" not in {each.code for each in bake("Noon", way).notes}
    glow.inputs["Strength"].default_value = NIGHT
    assert "frozen" in {each.code for each in bake("Night", way).notes}
    update(only_stale=False)
    assert_light("Day", [DAY] * 3), assert_light("Night", [NIGHT] * 3)


def test_nothing_else_freezes_a_bake():
    lamp = sun(DAY)
    bake("Day"), move_the_board(), bake("Direct", light_pass="DIRECT")
    lamp.data.energy = NIGHT * np.pi
    bake("AO", map="AO", bounces=2)
    Bake([bpy.data.objects["Floor"]], Settings(map="LIGHT", attribute="Night")).cancel()
    update()
    assert_light("Day", (NIGHT, 0, NIGHT))


def test_a_changed_world_freezes_a_bake_with_lamps_of_its_own():
    scenes.collection("Day"), scenes.collection("Night")
    bpy.context.scene.world = world("Noon", DAY)
    bake("Day", light_collection="Day")
    bpy.context.scene.world = world("Dusk", NIGHT)
    bake("Night", light_collection="Night"), update()
    assert_light("Day", [DAY], [(0.9, 0.9, 0)])


@pytest.mark.parametrize("first", WAYS[1:], ids=str)
@pytest.mark.parametrize("second", WAYS[1:], ids=str)
def test_a_frozen_bake_follows_a_copy_that_is_made_again(first, second):
    lamp = sun(DAY)
    bake("Day", first, exposure=-1)
    lamp.data.energy = NIGHT * np.pi
    bake("Night", second)
    assert_light("Day", (0, DAY / 2, DAY / 2))
    floor = bpy.data.objects["Floor"]
    floor.modifiers.new("Cuts", "SUBSURF").subdivision_type = "SIMPLE"
    move_the_board(), update()
    assert len(shown_floor().data.polygons) >= 4 * len(floor.data.polygons)
    assert_light("Day", (0, DAY / 2, DAY / 2)), assert_light("Night", (NIGHT, 0, NIGHT))
    assert vertex_ao.stale() == []
    freeze(attribute="Day", frozen=False), update()
    assert_light("Day", (NIGHT / 2, 0, NIGHT / 2))


def test_a_frozen_bake_of_any_map_still_takes_tone():
    floor = bpy.data.objects["Floor"]
    scenes.select(floor)
    bpy.ops.object.bake_vertex_ao(distance=1)
    before = scenes.ao(floor)
    freeze(), move_the_board()
    assert vertex_ao.stale() == []
    update()
    bpy.context.scene.vertex_ao.invert = True
    assert scenes.ao(floor) == pytest.approx(1 - before, abs=1e-6)
    freeze(frozen=False)
    assert vertex_ao.stale() == ["Floor"]
    with pytest.raises(RuntimeError, match='no stored bake in "Other"'):
        freeze(attribute="Other")


@pytest.mark.parametrize("way", WAYS[1:], ids=str)
def test_a_bake_of_another_map_does_not_repeat_the_day_under_the_night_s_lamps(way):
    lamp = sun(DAY)
    bake("Day", {})
    lamp.data.energy = NIGHT * np.pi
    bpy.data.objects["Floor"].data.vertices[0].co.z -= 0.01
    bake("AO", way, map="AO", bounces=2)
    assert_light("Day", (0, DAY, DAY))
    assert vertex_ao.stale()
    update()
    assert_light("Day", (0, NIGHT, NIGHT))


@pytest.mark.parametrize("has_night", [False, True])
@pytest.mark.parametrize("way", WAYS[1:3], ids=str)
def test_a_copy_follows_a_move_and_a_material_and_keeps_its_frozen_values(way, has_night):
    lamp, floor = sun(DAY), bpy.data.objects["Floor"]
    bake("Day", way), freeze()
    lamp.data.energy = NIGHT * np.pi
    if has_night:
        bake("Night", way)
    day = scenes.colors(shown_floor(), "Day")
    for height in (-0.1, -0.2):
        floor.location.z = height
        floor.active_material = bpy.data.materials.new("Stone")
        assert vertex_ao.stale() == ["Floor_AO"]
        move_the_board(), update()
        copy = shown_floor()
        assert (copy.location, copy.active_material) == (floor.location, floor.active_material)
        assert scenes.colors(copy, "Day") == pytest.approx(day, abs=1e-6)
        assert len(copy.data.color_attributes) == 1 + has_night and vertex_ao.stale() == []
    if has_night:
        assert_light("Night", (NIGHT, 0, NIGHT))


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("has_night", [False, True])
@pytest.mark.parametrize("edit", ["vertex", "uv", "faces"])
def test_a_frozen_bake_stays_sharp_when_its_source_is_edited(edit, has_night, join):
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    floor, lamp = scenes.plane("Floor", 4, cuts=2, location=(0.3, 0.2, 0)), sun(DAY)
    way, spots = {"detail": "AUTO", "join": join}, [(x, 0, 0) for x in (-0.9, -0.7, -0.3, -0.1)]
    bake("Day", way), freeze()
    lamp.data.energy = NIGHT * np.pi
    if edit == "vertex":
        floor.data.vertices[0].co.z -= 0.01
    elif edit == "uv":
        floor.data.uv_layers[0].uv[0].vector.x += 0.1
    else:
        floor.modifiers.new("Cuts", "SUBSURF").subdivision_type = "SIMPLE"
    floor.data.update(), move_the_board()
    if has_night:
        assert "frozen_loss" not in {each.code for each in bake("Night", way).notes}
        assert_light("Night", (NIGHT, 0, NIGHT))
    update()
    found = scenes.colors_at(shown_floor(), spots, "Day")[:, 0]
    assert found == pytest.approx((DAY, 0, 0, DAY), abs=0.05)
    assert vertex_ao.stale() == []


def test_the_report_names_a_frozen_bake_that_has_lost_its_detail():
    lamp = sun(DAY)
    bake("Day", {"detail": "AUTO"})
    lamp.data.energy = NIGHT * np.pi
    bpy.data.objects["Floor"].data.vertices[0].co.z -= 0.01
    bpy.data.objects["Floor"].vertex_ao_no_detail = True
    assert "frozen_loss" in {each.code for each in bake("Night", {}).notes}


def test_a_duplicate_takes_the_frozen_values_of_its_like():
    lamp, objects = sun(DAY), [bpy.data.objects[name] for name in ("Board", "Floor")]
    for name in ("Day", "Night"):
        vertex_ao.bake_to_copy(objects, map="LIGHT", attribute=name, bounces=0)
        lamp.data.energy = NIGHT * np.pi
    bpy.context.scene.collection.objects.link(twin := objects[1].copy())
    twin.location.y = 5
    update()
    days = [scenes.colors(bpy.data.objects[name], "Day") for name in ("Floor_AO", "Floor_AO.001")]
    assert np.ptp(days[0][:, 0]) > 0.9 and days[1] == pytest.approx(days[0], abs=1e-6)


def test_a_set_that_is_renamed_is_not_mistaken_for_what_takes_its_name(tmp_path):
    sun(DAY, lamps := scenes.collection("Day"))
    bake("Day", light_collection="Day")
    lamps.name = "Sunny"
    scenes.collection("Day"), hide(lamps, "unlinked")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "yard.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "yard.blend"))
    update(only_stale=False)
    assert_light("Day", (0, DAY, DAY))
