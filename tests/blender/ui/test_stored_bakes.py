"""What a file remembers of its bakes, what outdates them, and Update."""

import addon_utils
import bpy
import levels
import numpy as np
import pytest
import room
import scenes
from checks import near
from room import changed, seam, shades, worst_rms

import vertex_ao
from vertex_ao import stale
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.stored.bakes import stored_bakes
from vertex_ao.hosts.blender.write.retone import retone
from vertex_ao.model.settings import Settings
from vertex_ao.ui.declared import panel_settings

pytestmark = pytest.mark.usefixtures("registered")
NOISE = 0.02
objects = lambda *names: [bpy.data.objects[name] for name in names]  # noqa: E731


def update(**options):
    assert bpy.ops.object.rebake_vertex_ao(**options) == {"FINISHED"}
    assert stale() == []


@pytest.fixture
def baked():
    tiles, crate = room.build()
    vertex_ao.bake([*tiles, crate], distance=0.5)
    assert stale() == []
    return tiles, crate


def _make_glass(crate):
    scenes.material(crate).node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.3


def _lift_a_vertex(crate):
    crate.data.vertices[1].co.z += 0.3


CHANGES = {
    "moved": (lambda c: setattr(c.location, "x", 6), {"Crate", "Tile1", "Tile3"}),
    "scaled": (lambda c: setattr(c, "scale", (1.3, 1, 1)), {"Crate", "Tile1"}),
    "edited": (_lift_a_vertex, {"Crate", "Tile1"}),
    "modifier": (lambda c: c.modifiers.new("Round", "SUBSURF"), {"Crate", "Tile1"}),
    "smoothed": (lambda c: c.data.shade_smooth(), {"Crate"}),
    "glass": (_make_glass, {"Crate", "Tile1"}),
    "deleted": (lambda c: bpy.data.objects.remove(c), {"Tile1"}),
    "not rendered": (lambda c: setattr(c, "hide_render", True), {"Tile1"}),
    "role": (lambda c: scenes.set_role(c, "BAKE_ONLY"), {"Tile1"}),
    "added": (lambda _: scenes.cube("New", 0.4, location=(8, 0, 0.2)), {"Tile4"}),
    "instance": (lambda _: levels.instance(levels.kit(), (11.9, 0, 0.3)), {"Tile5"}),
    "far away": (lambda _: scenes.cube("New", location=(0, 30, 0)), set()),
    "renamed": (lambda c: setattr(c, "name", "Box"), set()),
    "opaque material": (scenes.material, set()),
}


@pytest.mark.parametrize("change", CHANGES)
def test_update_bakes_what_changed_and_equals_a_full_bake(baked, change):
    make, expected = CHANGES[change]
    make(baked[1])
    assert set(stale()) == expected
    before = shades()
    update()
    assert changed(before) <= expected
    assert max(map(seam, baked[0], baked[0][1:])) < 1e-5
    updated = shades()
    vertex_ao.bake(objects(*updated), distance=0.5)
    assert worst_rms(updated, shades()) < NOISE


def test_moving_back_is_up_to_date_again(baked):
    baked[1].location.x = 6
    assert stale()
    baked[1].location.x = 2
    assert stale() == []


def test_ten_props_keep_their_own_settings():
    props = [scenes.plane(f"Prop{i}", cuts=2, location=(3 * i, 0, 0)) for i in range(10)]
    ceiling = scenes.ceiling(size=100)
    for index, prop in enumerate(props):
        vertex_ao.bake([prop], distance=1 + index / 10, channel="RGBA"[index % 4], floor=0.05)
    ceiling.location.z = 0.8
    scenes.select()
    update()
    for index, prop in enumerate(props):
        expected = np.where(np.arange(4) == index % 4, (0.8 / (1 + index / 10)) ** 2, 1)
        assert scenes.colors(prop).mean(axis=0) == near(expected)


def test_one_object_holds_several_bakes():
    floor, ceiling = scenes.floor_and_ceiling()
    vertex_ao.bake([floor], distance=1)
    vertex_ao.bake([floor], distance=2, channel="A", invert=True)
    vertex_ao.bake([floor], distance=0.6, attribute="Other")
    assert len(stored_bakes(Layout())) == 3
    ceiling.location.z = 0.3
    update()
    assert scenes.colors(floor).mean(axis=0) == near([0.09, 0.09, 0.09, 1 - 0.0225])
    assert scenes.ao(floor, "Other") == near(0.25)


def test_a_part_keeps_the_automatic_distance_and_has_no_seam():
    tiles, crate = room.build()
    whole = vertex_ao.bake([*tiles, crate])
    before = shades()
    assert vertex_ao.bake(tiles[2:4], seed=1).distance == whole.distance
    assert changed(before) == {"Tile2", "Tile3"}
    assert max(map(seam, tiles, tiles[1:])) < 1e-5
    assert worst_rms(before, shades()) < NOISE
    assert (len(stored_bakes(Layout())), stale()) == (1, [])


def test_a_border_that_was_pinned_to_a_stale_neighbour_is_mended_with_it(baked):
    tiles, crate = baked
    crate.location = (5, 0, 0.4)
    vertex_ao.bake([tiles[2]], distance=0.5)
    assert seam(*tiles[2:4]) < 1e-5
    assert "Tile2" in stale()
    update()
    assert stale() == []
    updated = shades()
    vertex_ao.bake([*tiles, crate], distance=0.5)
    assert worst_rms(updated, shades()) < NOISE


def test_the_ground_stays_under_the_whole_bake():
    low, high = scenes.cube("Low", 1, location=(9, 0, 0)), scenes.ceiling("High", 0, 2)
    vertex_ao.bake([low, high], distance=1, ground=True)
    high.location.x = 1
    assert stale() == ["High"]
    update()
    assert scenes.ao(high) == near(0.25)
    low.location.z = -0.2
    assert stale() == ["High", "Low"]
    update()
    assert scenes.ao(high) == near(0.49)


def test_what_was_selected_goes_on_casting_and_nothing_else_does():
    floor, ceiling = scenes.floor_and_ceiling()
    scenes.set_role(ceiling, "CAST_ONLY")
    vertex_ao.bake([floor, ceiling], distance=1, occluders="SELECTED")
    scenes.ceiling("Other", 0.1)
    assert stale() == []
    ceiling.location.z = 0.7
    update()
    assert scenes.ao(floor) == near(0.49)


def test_an_object_that_shades_only_itself_may_move():
    head = scenes.monkey()
    vertex_ao.bake([head], occluders="SELF")
    head.location.x = 3
    assert stale() == []


def test_a_shared_mesh_is_updated_from_all_its_users():
    first, second = levels.linked()
    ceiling = scenes.ceiling()
    vertex_ao.bake([first, second], distance=1)
    ceiling.location.z = 0.7
    assert stale() == [first.name, second.name]
    update()
    assert scenes.ao(first) == near(1)


def test_only_the_faces_that_were_baked_are_updated():
    floor, ceiling = scenes.floor_and_ceiling()
    floor.data.polygons.foreach_set("select", [True, False, False, False])
    vertex_ao.bake([floor], distance=1, only_selected=True)
    floor.data.polygons.foreach_set("select", [False] * 4)
    ceiling.location.z = 0.7
    update()
    assert scenes.ao(floor) == near([0.49] * 4 + [1] * 12)


def test_a_new_mask_or_paint_to_multiply_by_outdates_the_bake():
    floor, _ = scenes.floor_and_ceiling()
    scenes.paint(floor, "Paint", 0.5)
    group = floor.vertex_groups.new(name="Mask")
    vertex_ao.bake([floor], distance=1, mask="Mask", multiply_by="Paint")
    group.add(range(9), 1, "REPLACE")
    assert stale() == ["Floor"]
    update()
    assert scenes.ao(floor) == near(0.125)
    floor.data.color_attributes["Paint"].data[0].color = (1, 1, 1, 1)
    assert stale() == ["Floor"]


def test_renaming_the_attribute_and_the_occluders():
    shown = scenes.collection("Roof")
    floor, ceiling = scenes.plane("Floor", cuts=2), scenes.ceiling(collection=shown)
    vertex_ao.bake([floor], distance=1, occluders="COLLECTION", occluder_collection="Roof")
    shown.name, floor.data.color_attributes["AO"].name = "Top", "Shade"
    assert stale() == []
    ceiling.location.z = 0.7
    update()
    assert floor.data.color_attributes.keys() == ["Shade"]
    assert scenes.ao(floor, "Shade") == near(0.49)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_joins_the_bake(baked, linked):
    scenes.select(baked[1])
    bpy.ops.object.duplicate(linked=linked)
    bpy.context.object.location.x = 8
    assert stale() == (["Crate", "Crate.001", "Tile1"] if linked else ["Crate.001"]) + ["Tile4"]
    update()


def test_appending_and_a_save_without_the_add_on(baked, tmp_path):
    path, before = str(tmp_path / "room.blend"), shades()
    addon_utils.disable("vertex_ao", default_set=True)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    addon_utils.enable("vertex_ao", default_set=True)
    with bpy.data.libraries.load(path) as (stored, wanted):
        wanted.objects = stored.objects
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    assert stale() == []
    retone(Settings(invert=True), objects("Tile1", "Crate"))  # as 0.2.0 did for a selection
    assert scenes.ao(*objects("Tile1")) == pytest.approx(1 - before["Tile1"][:, 0], abs=1e-6)
    bpy.data.objects["Crate"].location.x = 6
    update()
    assert shades()["Tile1"][:, 0].min() < 0.01 < shades()["Tile0"][:, 0].min()  # each its own tone


def test_undo_takes_the_record_back_with_the_colours(baked):
    baked[1].location.x = 6
    bpy.ops.ed.undo_push(message="Move")
    outdated = stale()
    update()
    bpy.ops.ed.undo_push(message="Update")
    bpy.ops.ed.undo()
    assert stale() == outdated != []


def test_scrubbing_a_rig_that_is_baked_at_rest_outdates_nothing():
    floor, ceiling = scenes.floor_and_ceiling()
    rig = scenes.link("Rig", bpy.data.armatures.new("Rig"))
    scenes.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    ceiling.vertex_groups.new(name="Bone").add(range(4), 1, "REPLACE")
    ceiling.modifiers.new("Rig", "ARMATURE").object = rig
    for frame in (1, 10):
        rig.pose.bones[0].location.y = frame / 20
        rig.pose.bones[0].keyframe_insert("location", frame=frame)
    vertex_ao.bake([floor], distance=1)
    bpy.context.scene.frame_set(7)
    assert stale() == []


@pytest.mark.parametrize("mode", ["EDIT", "SCULPT", "VERTEX_PAINT"])
def test_changing_mode_outdates_nothing(registered, mode):
    head = scenes.monkey()
    head.data.shade_smooth()
    scenes.select(head)
    bpy.ops.object.mode_set(mode=mode)
    vertex_ao.bake([head])
    assert stale() == []
    bpy.ops.object.mode_set(mode="OBJECT")
    assert stale() == []


def test_clearing_or_deleting_a_bake_forgets_it(baked):
    tiles, crate = baked
    scenes.select(tiles[1])
    bpy.ops.object.reset_vertex_ao()
    crate.data.color_attributes.remove(crate.data.color_attributes["AO"])
    crate.location.z += 0.1
    assert stale() == []


@pytest.mark.parametrize("way", levels.WAYS)
@pytest.mark.parametrize("join", [False, True])
def test_copies_follow_what_shades_them(way, join):
    layout, ceiling = way(), scenes.ceiling()
    vertex_ao.bake_to_copy(layout, distance=1, join=join)
    assert stale() == []
    bpy.ops.object.toggle_vertex_ao_copies()
    assert stale() == []
    bpy.ops.object.toggle_vertex_ao_copies()
    ceiling.location.z = 0.7
    assert stale()
    update()
    assert levels.shown_shade() == {0: near([0.49]), 40: near([1])}


@pytest.mark.parametrize("detail", ["NONE", "AUTO", "BUDGET"])
def test_copies_follow_the_layout(detail):
    tiles, crate = room.build(cuts=2)
    far = scenes.monkey("Far", location=(0, 9, 0))
    settings = {"distance": 0.5, "detail": detail, "detail_triangles": 600}
    report = vertex_ao.bake_to_copy([*tiles, crate, far], **settings)
    before = shades()
    bpy.ops.object.toggle_vertex_ao_copies()
    crate.location.x = 6
    assert stale() == ["Crate_AO", "Tile1_AO", "Tile3_AO"]
    update()
    bpy.ops.object.toggle_vertex_ao_copies()
    assert bpy.data.objects["Crate_AO"].location.x == 6
    assert "Far_AO" not in changed(before)
    assert {"Tile1_AO", "Tile3_AO"} <= changed(before)
    made = objects(*(f"{name}_AO" for name in room.TILES))
    assert max(map(seam, made, made[1:])) < 1e-5
    if detail == "BUDGET":
        count = sum(len(obj.data.loop_triangles) for obj in objects(*report.baked))
        assert 400 < count - report.triangles[0] <= 600


def test_a_moved_copy_shades_its_neighbours_and_a_deleted_source_takes_its_copy():
    tiles, crate = room.build()
    far = scenes.cube("Far", location=(0, 9, 0))
    vertex_ao.bake_to_copy([*tiles, crate, far], distance=0.5)
    bpy.data.objects["Crate_AO"].location.x = 6
    assert {"Crate_AO", "Tile1_AO", "Tile3_AO"} == set(stale())
    update()
    assert shades()["Tile3_AO"].mean() < shades()["Tile1_AO"].mean() - 0.01
    bpy.data.objects.remove(far)
    assert stale() == ["Far_AO"]
    update()
    assert "Far_AO" not in bpy.data.objects


def test_all_can_be_repeated(baked):
    tiles, _ = baked
    before = shades()
    tiles[0].data.color_attributes["AO"].data[0].color = (0, 0, 0, 1)
    update(only_stale=False)
    assert not changed(before)


def test_the_panel_selects_a_bake_and_loads_its_settings(baked):
    head = scenes.monkey(location=(0, 9, 0))
    report = vertex_ao.bake([head], channel="A", contrast=2, quality="DRAFT", min_elevation=0.5)
    [name] = [each.name for each in stored_bakes(Layout()) if len(each.members) == 1]
    before = shades()
    bpy.ops.scene.load_vertex_ao_settings(bake=name)
    bpy.ops.object.select_vertex_ao_stored(bake=name)
    assert bpy.context.selected_objects == [head]
    assert vars(panel_settings(bpy.context.scene)) == vars(report.settings) | {"attribute": "AO"}
    assert not changed(before)


def test_smoothing_calms_noise_and_leaves_creases():
    floor, _ = scenes.plane("Floor", cuts=40), scenes.ceiling(size=1.5)
    crate = scenes.cube("Crate", 0.3, location=(3, 0, 0.2))
    scenes.select(floor, crate)
    bpy.ops.object.bake_vertex_ao(distance=2, method="VERTEX", rays=4096)
    truth = scenes.ao(floor)
    bpy.ops.object.bake_vertex_ao(distance=2, method="VERTEX", rays=8)
    noisy, sharp = scenes.ao(floor), scenes.ao(crate)
    bpy.context.scene.vertex_ao.smoothing = 1
    assert (scenes.ao(floor) - truth).std() < 0.5 * (noisy - truth).std()
    assert np.array_equal(scenes.ao(crate), sharp)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_the_export_warns_offers_to_update_and_holds_no_record(baked, tmp_path, capfd, ending):
    path = tmp_path / f"room.{ending}"
    baked[1].location.x = 6
    bpy.ops.export_scene.vertex_ao(filepath=str(path))
    assert 'out of date on "Crate", "Tile1", "Tile3"' in capfd.readouterr().out
    bpy.ops.export_scene.vertex_ao(filepath=str(path), update_stale=True)
    assert "out of date" not in capfd.readouterr().out
    assert stale() == []
    assert b"vertex_ao" not in path.read_bytes()


def test_updating_first_also_updates_the_neighbours_that_a_border_meets(tmp_path, capfd):
    bpy.ops.wm.read_homefile(use_empty=True)
    tiles = [scenes.plane(f"Tile{x}", cuts=4, location=(x, 0, 0)) for x in (0, 2)]
    roof = scenes.ceiling(height=0.9)
    vertex_ao.bake(tiles, distance=1)
    roof.location.z -= 0.4
    scenes.select(tiles[0])
    bpy.ops.export_scene.vertex_ao(filepath=str(tmp_path / "tile.glb"), update_stale=True)
    assert "out of date" not in capfd.readouterr().out
    assert scenes.ao(tiles[0]) == pytest.approx(0.25, abs=0.03)


def test_blenders_own_exporters_write_no_record(baked, tmp_path):
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "a.glb"), export_extras=True, export_attributes=True
    )
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "a.fbx"), use_custom_props=True)
    bpy.ops.wm.ply_export(filepath=str(tmp_path / "a.ply"))
    for path in tmp_path.iterdir():
        assert b"vertex_ao_bakes" not in path.read_bytes()
        assert b"raw." not in path.read_bytes()
