"""What the artist does to a copy is never lost, and what the add-on does to it is no edit."""

import json

import bpy
import levels
import pytest
import scenes
from checks import near
from levels import shown_shade
from scenes import UNDER_CEILING, ao

import vertex_ao
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.update import start_update

pytestmark = pytest.mark.usefixtures("registered")
ops = bpy.ops.object
SHADED, OPEN = [near(UNDER_CEILING)], [near(1)]


def update(**options):
    ops.rebake_vertex_ao(**options)
    assert vertex_ao.stale() == []


@pytest.fixture
def pair(registered):
    scenes.ceiling()
    tile = scenes.plane("Tile", cuts=2)
    tile.vertex_groups.new(name="Wind").add([0], 0.5, "REPLACE")
    tile.constraints.new("LIMIT_SCALE")
    vertex_ao.bake_to_copy([tile], distance=1)
    return tile, bpy.data.objects["Tile_AO"]


def _fill(copy, color):
    for corner in copy.data.color_attributes["AO"].data:
        corner.color = color


EDITS = {
    "weight": lambda copy: copy.vertex_groups["Wind"].add([0], 0.6, "REPLACE"),
    "group name": lambda copy: setattr(copy.vertex_groups[0], "name", "Sway"),
    "constraint": lambda copy: setattr(copy.constraints[0], "influence", 0.5),
    "parent": lambda copy: setattr(copy, "parent", scenes.link("Lift")),
    "light group": lambda copy: setattr(copy, "lightgroup", "Night"),
    "light linking": lambda copy: setattr(
        copy.light_linking, "blocker_collection", scenes.collection("Blockers")
    ),
    "not rendered": lambda copy: setattr(copy, "hide_render", True),
    "driver": lambda copy: copy.driver_add("pass_index"),
    "shape key": lambda copy: copy.shape_key_add(),
    "empty attribute": lambda copy: copy.data.attributes.new("Wear", "FLOAT", "FACE"),
    "second UV map": lambda copy: copy.data.uv_layers.new(name="Lightmap"),
    "attribute name": lambda copy: setattr(copy.data.color_attributes[0], "name", "Shade"),
    "white fill": lambda copy: _fill(copy, (1, 1, 1, 1)),
    "pointer": lambda copy: copy.__setitem__("door", scenes.link("Door")),
    "slot": lambda copy: copy.data.materials.append(None),
}


@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_keeps_a_copy_as_it_is(pair, tmp_path, edit):
    tile, copy = pair
    EDITS[edit](copy)
    tile.location.x = 40
    for _ in range(2):
        update(only_stale=False)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    update(only_stale=False)
    assert shown_shade().keys() == {0}
    ops.remove_vertex_ao_copies()
    assert bpy.data.collections["Edited Copies"].objects.keys() == ["Tile_AO"]
    assert vertex_ao.stale() == []


def _visit_modes(_copy):
    for mode in ("EDIT", "VERTEX_PAINT", "WEIGHT_PAINT", "SCULPT", "OBJECT"):
        ops.mode_set(mode=mode)
        assert vertex_ao.stale() == []


NO_EDITS = {
    "renamed": lambda copy: setattr(copy, "name", "Floor"),
    "wireframe": lambda copy: setattr(copy, "show_wire", True),
    "single user": lambda copy: setattr(copy, "data", copy.data.copy()),
    "modes": _visit_modes,
    "material": lambda _: ops.use_vertex_ao_in_material(),
    "baked in place": lambda _: ops.bake_vertex_ao(distance=1),
    "second bake": lambda _: ops.bake_vertex_ao(distance=2, attribute="Far"),
}


@pytest.mark.parametrize("change", NO_EDITS)
def test_a_copy_goes_on_following(pair, change):
    tile, copy = pair
    scenes.select(copy)
    NO_EDITS[change](copy)
    look = copy.data.color_attributes.keys(), copy.active_material, set(copy.data.keys())
    tile.location.x = 40
    update()
    assert shown_shade() == {40: OPEN}
    assert (copy.data.color_attributes.keys(), copy.active_material, set(copy.data.keys())) == look
    assert all(ao(copy, name) == near(1) for name in look[0])


def test_a_moved_copy_takes_its_source_along_on_request(pair):
    tile, copy = pair
    assert ops.move_vertex_ao_sources() == {"CANCELLED"}
    copy.location.x, copy.rotation_euler.z = 40, 1
    ops.move_vertex_ao_sources()
    assert (tile.location.x, tile.rotation_euler.z, Layout().edited) == (40, 1, set())
    update()
    assert shown_shade() == {40: OPEN}
    tile.location.x = 0
    update()
    assert shown_shade() == {0: SHADED}


def test_a_moved_instance_keeps_its_parts_and_their_shadows():
    scenes.ceiling()
    vertex_ao.bake_to_copy([levels.instance(levels.kit())], distance=1)
    bpy.data.objects["Holder_AO"].location.x = 40
    assert vertex_ao.stale() == ["Tile_AO"]
    update()
    assert shown_shade() == {40: OPEN}


def test_a_moved_parent_keeps_its_children_and_their_shadows():
    scenes.ceiling()
    parent, child = scenes.plane("Parent"), scenes.plane("Child", location=(0, 3, 0))
    child.parent = parent
    vertex_ao.bake_to_copy([parent], distance=1)
    bpy.data.objects["Parent_AO"].location.x = 40
    update()
    assert shown_shade() == {40: OPEN * 2}


def test_a_deleted_part_stays_deleted():
    scenes.ceiling()
    vertex_ao.bake_to_copy(levels.scattered(), distance=1)
    bpy.data.objects.remove(bpy.data.objects["Tile_AO.001"])
    update(only_stale=False)
    assert shown_shade() == {0: SHADED}


def test_replacing_one_part_spares_the_edits_of_another():
    vertex_ao.bake_to_copy(levels.scattered(), distance=1)
    first, second = bpy.data.objects["Tile_AO"], bpy.data.objects["Tile_AO.001"]
    first["note"] = second["note"] = 1
    scenes.select(first)
    ops.replace_vertex_ao_copies(distance=1)
    assert bpy.data.objects["Tile_AO.001"]["note"] == 1


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_of_a_copy_is_an_ordinary_object(pair, linked):
    tile, copy = pair
    scenes.select(copy)
    ops.duplicate(linked=linked)
    bpy.context.object.location.x = 40
    update()
    assert shown_shade() == {0: SHADED, 40: OPEN}
    tile.location.x = 80
    update()
    ops.remove_vertex_ao_copies()
    assert shown_shade() == {80: [None], 40: OPEN}


@pytest.mark.parametrize("change", ["join", "detail"])
def test_new_meshes_bring_the_other_bakes_along(change):
    ceiling, layout = scenes.ceiling(), levels.linked()
    vertex_ao.bake_to_copy(layout, distance=1)
    way = {"join": True} if change == "join" else {"detail": "AUTO"}
    vertex_ao.bake_to_copy(layout, distance=2, attribute="Far", **way)
    assert (shown_shade(), vertex_ao.stale()) == ({0: SHADED, 40: OPEN}, [])
    layout[0].location.x, ceiling.location.x = 80, 40
    update()
    assert shown_shade() == {80: OPEN, 40: SHADED}
    far = [ao(copy, "Far").min() for copy in Layout().sources_of]
    assert min(far) == near(UNDER_CEILING / 4)


def test_a_stroke_comes_back_in_its_own_hue():
    floor = scenes.plane("Floor", cuts=2)
    vertex_ao.bake([floor], distance=1)
    floor.data.color_attributes["AO"].data[0].color = (1, 0, 0, 1)  # its red is the bake's
    scenes.ceiling()
    update()
    scenes.select(floor)
    ops.restore_vertex_ao_paint()
    assert scenes.colors(floor)[:2, :3].ravel() == near([1, 0, 0, *[UNDER_CEILING] * 3])


def test_a_refused_add_detail_leaves_the_panel_as_it_was(pair):
    scenes.select(pair[1])
    with pytest.raises(RuntimeError, match="detail"):
        ops.add_vertex_ao_detail(method="VIEWPOINT")
    assert bpy.context.scene.vertex_ao.detail == "NONE"


def test_what_casts_no_shadow_is_not_joined():
    floor, roof = scenes.plane("Floor"), scenes.ceiling("Roof")
    roof.visible_shadow = False
    assert sorted(vertex_ao.bake_to_copy([floor, roof], join=True).baked) == [
        "Joined_AO",
        "Roof_AO",
    ]


def test_no_border_is_held_to_a_joined_neighbour_that_is_updated_too():
    left, right = scenes.plane("Left", cuts=2), scenes.plane("Right", cuts=2, location=(2, 0, 0))
    ceiling = scenes.ceiling()
    vertex_ao.bake_to_copy([left, right], distance=1)
    vertex_ao.bake_to_copy([left], distance=1, attribute="Other", join=True)
    ceiling.location.z = 0.7
    update()
    assert [ao(copy) for copy in Layout().sources_of] == [near([0.49] * 16)] * 2


def test_an_update_says_nothing_of_the_hidden_layout():
    ceiling, layout = scenes.ceiling(), levels.linked()
    assert vertex_ao.bake(layout, distance=1).notes
    vertex_ao.bake_to_copy(layout, distance=1)
    ceiling.location.z = 0.7
    assert start_update().finish().notes == ()


def test_an_export_after_a_source_was_deleted_for_good(tmp_path):
    layout = levels.linked()
    vertex_ao.bake_to_copy(layout, distance=1, join=True)
    bpy.data.objects.remove(layout[0])
    scenes.select(bpy.data.objects["Joined_AO"])
    bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / "a.glb"))
    update()
    assert shown_shade() == {40: OPEN}


def test_a_part_whose_bake_was_cleared_is_named_before_it_is_baked_with_the_others():
    ceiling = scenes.ceiling()
    vertex_ao.bake_to_copy(levels.scattered(), distance=1)
    scenes.select(bpy.data.objects["Tile_AO.001"])
    ops.reset_vertex_ao()
    ceiling.location.z = 0.7
    assert vertex_ao.stale() == ["Tile_AO", "Tile_AO.001"]


def test_a_copy_that_another_blender_stamped_follows_and_keeps_its_edits(tmp_path):
    layout = levels.linked()
    vertex_ao.bake_to_copy(layout, distance=1, shared="SPLIT")
    for copy in Layout().sources_of:  # Blender 4.2 declares that no object casts a shadow
        record = copy["vertex_ao_copy"]
        fields = json.loads(record["contents"]) | {"visible_shadow": True, "since_dropped": 1}
        record["blender"], record["contents"] = "4.1", json.dumps(fields).encode()
    bpy.data.objects["Tile_AO"].pass_index = 3
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.data.objects["Tile.001"].visible_shadow = False
    assert {copy.name for copy in Layout().edited} == {"Tile_AO"}
