"""A bake into a vertex group, a UV map or a float attribute is like one into colours."""

import bpy
import numpy as np
import pytest
import scenes
from scenes import UNDER_CEILING

import vertex_ao
from vertex_ao.hosts.blender.bake import Bake, Recipient
from vertex_ao.hosts.blender.write import results
from vertex_ao.model.settings import Settings

OTHERS = ["WEIGHTS", "UV", "FLOAT"]
each_destination = pytest.mark.parametrize("destination", OTHERS)
bake, update = bpy.ops.object.bake_vertex_ao, bpy.ops.object.rebake_vertex_ao


def values(obj, name="AO", column=0):
    """Through Blender's plainest calls, which are not the add-on's."""
    if group := obj.vertex_groups.get(name):
        return np.array([group.weight(each.index) for each in obj.data.vertices])
    if layer := obj.data.uv_layers.get(name):
        return np.array([each.vector[column] for each in layer.uv])
    return np.array([each.value for each in obj.data.attributes[name].data])


def own_values(obj, destination, name="Own"):
    """Add what an artist might have there. It is the same everywhere, unlike most paint."""
    if destination == "WEIGHTS":
        obj.vertex_groups.new(name=name).add(range(len(obj.data.vertices)), 0.75, "REPLACE")
    elif destination == "UV":
        obj.data.uv_layers.new(name=name).uv.foreach_set("vector", [-3.5] * 2 * len(obj.data.loops))
    else:
        layer = obj.data.attributes.new(name, "FLOAT", "POINT")
        layer.data.foreach_set("value", [40.0] * len(layer.data))
    return values(obj, name)


def reopened(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def assert_shade(obj, expected, name="AO", column=0):
    assert values(obj, name, column) == pytest.approx(expected, abs=0.02)


@each_destination
def test_bake_tone_update_and_clear(floor, destination, tmp_path):
    bpy.context.scene.vertex_ao.destination = destination
    bake(), bake()
    assert_shade(floor, UNDER_CEILING)
    assert not floor.data.color_attributes and vertex_ao.stale() == []
    reopened(tmp_path / "saved.blend")
    floor, panel = bpy.data.objects["Floor"], bpy.context.scene.vertex_ao
    panel.invert = True
    assert_shade(floor, 1 - UNDER_CEILING)
    bpy.data.objects["Ceiling"].location.z = 0.8
    assert vertex_ao.stale() == ["Floor"]
    update()
    assert_shade(floor, 1 - 0.64)
    bpy.ops.object.reset_vertex_ao()
    assert (values(floor) == 1).all()
    with pytest.raises(RuntimeError, match="No paint to restore"):
        bpy.ops.object.restore_vertex_ao_paint()


@each_destination
def test_what_a_bake_replaces_comes_back(floor, destination):
    before = own_values(floor, destination)
    for _ in range(2):
        bake(destination=destination, attribute="Own")
    assert_shade(floor, UNDER_CEILING, "Own")
    bpy.ops.object.restore_vertex_ao_paint()
    assert np.array_equal(values(floor, "Own"), before)
    bpy.data.objects["Ceiling"].location.z = 0.8
    assert vertex_ao.stale() == []


def test_vertices_outside_a_group_leave_it_again_and_the_active_group_stays(floor):
    floor.vertex_groups.new(name="Wind").add([0, 1], 1, "REPLACE")
    floor.vertex_groups.new(name="Active")
    bake(destination="WEIGHTS", attribute="Wind"), bake(destination="WEIGHTS")
    bpy.ops.object.restore_vertex_ao_paint()
    inside = [v.index for v in floor.data.vertices if any(g.group == 0 for g in v.groups)]
    assert inside == [0, 1] and floor.vertex_groups.active.name == "Active"


def test_a_vertex_in_full_shade_is_in_the_group(floor):
    bake(destination="WEIGHTS", map="HEIGHT", invert=True, strength=0)
    assert values(floor, "Height") == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("first", ["UVMap", "AO"])
def test_the_first_uv_map_is_left_alone(floor, first):
    floor.data.uv_layers[0].name = first
    before = values(floor, first)
    bake(destination="UV"), bake(destination="UV")
    maps = floor.data.uv_layers
    assert len(maps) == 2 and maps[0].active and maps[0].active_render
    assert np.array_equal(values(floor, first), before)
    assert_shade(floor, UNDER_CEILING, maps[1].name)


def test_a_mesh_without_uvs_gets_a_first_map_for_its_unwrap(floor):
    floor.data.uv_layers.remove(floor.data.uv_layers[0])
    bake(destination="UV"), bake(destination="UV")
    assert floor.data.uv_layers.keys() == ["UVMap", "AO"] and floor.data.uv_layers[0].active


@pytest.mark.parametrize(("kind", "switch"), [("MIRROR", "use_mirror_u"), ("ARRAY", "offset_v")])
def test_a_modifier_that_moves_uvs_needs_a_copy(floor, kind, switch, tmp_path):
    modifier = floor.modifiers.new("Moves", kind)
    bake(destination="UV")
    setattr(modifier, switch, True)
    with pytest.raises(RuntimeError, match="moves the UVs"):
        bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / "floor.glb"))
    with pytest.raises(vertex_ao.BakeError, match="moves the UVs"):
        vertex_ao.bake([floor], destination="UV")
    report = Bake([floor], Settings(destination="UV", distance=1), Recipient.AUTO).finish()
    for column in (0, 1):
        assert_shade(bpy.data.objects[report.copies[0]], UNDER_CEILING, column=column)


def test_new_uvs_under_a_subdivision_do_not_outdate_their_bake(floor):
    monkey = scenes.monkey(location=(0, 0, 0.3))
    monkey.modifiers.new("Smooth", "SUBSURF")
    vertex_ao.bake([monkey, floor], destination="UV", distance=1)
    assert vertex_ao.stale() == []
    monkey.location.z = 0.4
    assert vertex_ao.stale() == ["Floor", "Suzanne"]
    update()
    assert vertex_ao.stale() == []


def test_a_bone_s_weights_and_unbaked_uvs_are_not_touched(floor, tmp_path):
    scenes.select(rig := scenes.link("Rig", bpy.data.armatures.new("Rig")))
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Own").tail.z = 1
    bpy.ops.object.mode_set(mode="OBJECT")
    floor.modifiers.new("Skin", "ARMATURE").object = rig
    own_values(floor, "WEIGHTS"), scenes.select(floor)
    with pytest.raises(RuntimeError, match="is a bone"):
        bake(destination="WEIGHTS", attribute="Own")
    unbaked = {"destination": "UV", "attribute": "UVMap"}
    with pytest.raises(RuntimeError, match="holds no bake"):
        bpy.ops.object.reset_vertex_ao(**unbaked)
    with pytest.raises(RuntimeError, match="no bake in the UV map"):
        bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / "floor.glb"), **unbaked)


def test_u_and_v_hold_a_bake_each(floor):
    bake(destination="UV", attribute="Masks", channel="R")
    in_v = {"destination": "UV", "attribute": "Masks", "channel": "G"}
    assert not vertex_ao.bake([floor], map="CURVATURE", **in_v).notes
    bpy.data.objects["Ceiling"].location.z = 0.8
    update()
    assert_shade(floor, 0.64, "Masks", 0), assert_shade(floor, 0.5, "Masks", 1)


def test_a_pack_fills_u_and_v(floor):
    bake(destination="UV", pack=True)
    assert_shade(floor, UNDER_CEILING, "Masks", 0), assert_shade(floor, 0.5, "Masks", 1)


def test_each_kind_finds_a_name_beside_the_others(floor):
    for _ in range(2):
        reports = [vertex_ao.bake([floor], destination=each) for each in (*OTHERS, "COLOR")]
        names = [each.attributes["Floor"] for each in reports]
        assert names == ["AO", "AO UV", "AO Float", "AO Color"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"destination": "WEIGHTS", "map": "LIGHT"}, "does not suit the map LIGHT"),
        ({"destination": "FLOAT", "pack": True}, "does not suit packed channels"),
        ({"destination": "UV", "channel": "A"}, "no channel A"),
        ({"destination": "FLOAT", "attribute": "UVMap"}, "not a float attribute"),
        ({"destination": "UV", "attribute": "Own"}, "is a vertex group"),
        ({"destination": "WEIGHTS", "attribute": "Own", "mask": "Own"}, "and the mask"),
        ({"destination": "WEIGHTS", "attribute": "Locked"}, "is locked"),
        ({"destination": "UV"}, "8 UV maps"),
    ],
)
def test_a_refusal_names_its_cause(floor, settings, cause):
    own_values(floor, "WEIGHTS")
    floor.vertex_groups.new(name="Locked").lock_weight = True
    for _ in range(7):
        floor.data.uv_layers.new()
    with pytest.raises((ValueError, vertex_ao.BakeError), match=cause):
        vertex_ao.bake([floor], **settings)


def test_what_the_panel_hides_does_not_count(floor):
    panel = bpy.context.scene.vertex_ao
    panel.channel, panel.encoding, panel.fill, panel.destination = "A", "SRGB", (0, 0, 0, 0), "UV"
    bake()
    assert_shade(floor, UNDER_CEILING, column=1)
    panel.floor = 0.5
    assert_shade(floor, 0.5, column=1)
    panel.map = "BENT_NORMAL"
    bake()
    assert floor.data.color_attributes.keys() == ["Bent Normal"]


@each_destination
def test_a_renamed_one_is_still_updated_and_a_deleted_one_is_forgotten(floor, destination):
    bake(destination=destination)
    holder = {"WEIGHTS": floor.vertex_groups, "UV": floor.data.uv_layers}
    holder = holder.get(destination, floor.data.attributes)
    holder["AO"].name = "Shade"
    bpy.data.objects["Ceiling"].location.z = 0.8
    update()
    assert_shade(floor, 0.64, "Shade")
    holder.remove(holder["Shade"])
    bpy.data.objects["Ceiling"].location.z = 0.5
    assert vertex_ao.stale() == []


@each_destination
def test_in_edit_mode_on_the_selected_faces(floor, destination):
    for face in floor.data.polygons:
        face.select = face.index == 0
    bpy.ops.object.mode_set(mode="EDIT")
    bake(destination=destination, only_selected=True)
    assert vertex_ao.stale() == []
    bpy.ops.object.mode_set(mode="OBJECT")
    assert np.isclose(values(floor), UNDER_CEILING, atol=0.02).sum() == 4
    assert (values(floor) == 1).sum() == len(values(floor)) - 4


@each_destination
@pytest.mark.parametrize("exists", [False, True])
def test_a_failure_takes_it_back(floor, destination, exists, monkeypatch):
    floor.data.uv_layers.remove(floor.data.uv_layers[0])
    before = own_values(floor, destination) if exists else None
    names = floor.data.attributes.keys(), floor.vertex_groups.keys()
    monkeypatch.setattr(results, "_whiten_cutters", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        vertex_ao.bake([floor], destination=destination, attribute="Own")
    assert (floor.data.attributes.keys(), floor.vertex_groups.keys()) == names
    assert not exists or np.array_equal(values(floor, "Own"), before)


@each_destination
@pytest.mark.parametrize("way", [{}, {"detail": "AUTO"}, {"join": True}], ids=str)
def test_copies_keep_it_beside_a_bake_into_colors(floor, destination, way):
    def copy():
        (made,) = (obj for obj in bpy.context.visible_objects if "vertex_ao_copy" in obj)
        return made

    for _ in range(2):
        vertex_ao.bake_to_copy([floor], destination=destination, attribute="Own", distance=1, **way)
        vertex_ao.bake_to_copy([floor], distance=1, **way)
    assert_shade(copy(), UNDER_CEILING, "Own")
    assert vertex_ao.stale() == []
    floor.location.z = -0.3
    update()
    assert_shade(copy(), 0.64, "Own")
    assert scenes.ao(copy()) == pytest.approx(0.64, abs=0.02) and vertex_ao.stale() == []
    with pytest.raises(vertex_ao.BakeError, match='"Own" is'):
        vertex_ao.bake_to_copy([floor], attribute="Own", **way)


@each_destination
@pytest.mark.parametrize("way", [{}, {"detail": "AUTO"}], ids=str)
def test_a_copy_follows_its_source_s_bake_in_one_update(floor, destination, way):
    bake(destination=destination, attribute="Own")
    copy = bpy.data.objects[vertex_ao.bake_to_copy([floor], distance=1, **way).baked[0]]
    bpy.data.objects["Ceiling"].location.z = 0.8
    update()
    assert_shade(copy, 0.64, "Own")
    assert vertex_ao.stale() == []


def test_a_join_keeps_the_texture_s_uvs_first(floor):
    bare = scenes.plane("Bare", location=(3, 0, 0))
    bare.data.uv_layers.remove(bare.data.uv_layers[0])
    before = values(floor, "UVMap")
    vertex_ao.bake([bare, floor], destination="UV", distance=1)
    report = vertex_ao.bake_to_copy([bare, floor], destination="UV", distance=1, join=True)
    joined = bpy.data.objects[report.baked[0]]
    assert joined.data.uv_layers.keys() == ["UVMap", "AO"]
    assert joined.data.uv_layers[0].active_render
    assert np.array_equal(values(joined, "UVMap")[4:], before)
    assert_shade(joined, UNDER_CEILING)


@each_destination
def test_a_part_that_is_baked_again_keeps_its_border(floor, destination):
    beside = scenes.plane("Beside", cuts=2, location=(2, 0, 0))
    vertex_ao.bake([floor, beside], destination=destination, distance=1)
    border = [each.index for each in floor.data.vertices if each.co.x > 0.9]
    corners = [each.index for each in floor.data.loops if each.vertex_index in border]
    where = border if destination == "WEIGHTS" else corners
    before = values(floor)[where]
    vertex_ao.bake([floor], destination=destination, distance=1, seed=5)
    assert values(floor)[where] == pytest.approx(before, abs=1e-4)
