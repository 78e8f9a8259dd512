"""The life of baked copies: the toggle, baking again, the user's edits, and their removal."""

import bpy
import levels
import pytest
import scenes
from checks import named, near
from levels import shown_shade
from scenes import UNDER_CEILING, ao

import vertex_ao
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.ui.session import session

pytestmark = pytest.mark.usefixtures("registered")
SHADED, OPEN = [near(UNDER_CEILING)], [near(1)]
toggle = bpy.ops.object.toggle_vertex_ao_copies


def bake(*objects, **settings):
    if objects:
        scenes.select(*objects)
    assert bpy.ops.object.bake_vertex_ao_to_copy(distance=1, **settings) == {"FINISHED"}
    return sorted(bpy.context.selected_objects, key=lambda obj: obj.name)


def contents():
    flags = {
        o.name: (o.hide_viewport, o.hide_render, o.visible_get(), [*o.keys()])
        for o in bpy.data.objects
    }
    return flags, bpy.data.meshes.keys(), bpy.data.collections.keys()


@pytest.fixture(autouse=True)
def ceiling(empty_file):
    return scenes.ceiling()


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("way", levels.WAYS)
def test_toggle_bake_again_and_remove(way, join):
    layout = way()
    bpy.context.view_layer.update()
    before, unbaked = contents(), shown_shade()
    copies = bake(*layout, join=join)
    baked = contents()
    toggle()
    assert shown_shade() == unbaked
    assert set(layout) <= set(bpy.context.selected_objects)
    assert bake(join=join) == copies  # from the layout
    assert bake(join=join) == copies  # from the copies
    assert (contents(), shown_shade()) == (baked, {0: SHADED, 40: OPEN})
    bpy.ops.object.remove_vertex_ao_copies()
    assert (contents(), shown_shade()) == (before, unbaked)


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("way", [levels.linked, levels.instanced])
def test_an_update_follows_what_was_added_moved_and_deleted(way, join):
    first, second = way()
    bake(first, second, join=join)
    toggle()
    third = second.copy()
    third.location.x = 80
    bpy.context.scene.collection.objects.link(third)
    second.location.x = 0
    scenes.select(first)
    bpy.ops.object.delete()
    scenes.select(second)
    toggle()
    bake(join=join)
    assert shown_shade() == {0: SHADED, 80: OPEN}
    assert all(mesh.users for mesh in bpy.data.meshes)


def test_copies_that_share_a_mesh_are_baked_again(ceiling):
    first, _ = levels.linked()
    row = [scenes.link("Tile", first.data, (x, 0, 0)) for x in (80, 120, 160)]
    copies = bake(*row)
    assert len({copy.data for copy in bake(*copies)}) == 1
    toggle()
    bpy.data.objects.remove(row.pop())
    ceiling.location.x = 80
    bake(*row)
    assert shown_shade() == {0: [None], 40: [None], 80: SHADED, 120: OPEN}


def test_only_the_side_that_shows_casts(ceiling):
    floor = scenes.plane("Floor")
    (copy,) = bake(ceiling)
    copy.location.z = 0.8
    for expected in (0.64, UNDER_CEILING, 0.64):
        vertex_ao.bake([floor], distance=1)
        assert ao(floor) == near(expected)
        toggle()


def test_the_copies_survive_renaming_and_reopening(tmp_path):
    layout = levels.instanced()
    for obj in (*bake(*layout), *layout):
        obj.name = "Renamed"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    names = bpy.data.objects.keys()
    bpy.data.objects["Ceiling"].location.x = 40
    bake(*Layout().sources_of)
    assert (bpy.data.objects.keys(), shown_shade()) == (names, {0: OPEN, 40: SHADED})


def move_a_vertex(copy):
    copy.data.vertices[0].co.x -= 0.1


def tilt_normals(obj):
    obj.data.normals_split_custom_set([(0.6, 0, 0.8)] * len(obj.data.loops))


EDITS = {
    "vertex": move_a_vertex,
    "seam": lambda copy: setattr(copy.data.edges[0], "use_seam", True),
    "normals": tilt_normals,
    "paint": lambda copy: setattr(copy.data.color_attributes["AO"].data[0], "color", (1, 0, 0, 1)),
    "place": lambda copy: setattr(copy, "location", (0, 1, 0)),
    "material": scenes.material,
    "modifier": lambda copy: copy.modifiers.new("Triangulate", "TRIANGULATE"),
    "property": lambda copy: copy.__setitem__("note", 1),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_kept_until_it_is_replaced(edit):
    first, second = levels.linked()
    copy, other = bake(first, second)
    EDITS[edit](copy)
    mesh, first.location.x = copy.data, 80
    bake(copy, other)
    assert named(session.report.notes, "edited") == {"Tile_AO"}
    assert (copy.data, shown_shade()) == (mesh, {0: SHADED, 40: OPEN})
    scenes.select(copy)
    bpy.ops.object.replace_vertex_ao_copies(distance=1)
    assert (session.report.baked, session.report.notes) == (("Tile_AO",), ())
    assert shown_shade() == {80: OPEN, 40: OPEN}


def test_removal_keeps_an_edited_copy_out_of_sight():
    copy, _ = bake(*levels.linked())
    move_a_vertex(copy)
    bpy.ops.object.remove_vertex_ao_copies()
    assert bpy.data.collections["Edited Copies"].objects[:] == [copy]
    assert shown_shade() == {0: [None], 40: [None]}
    assert not toggle.poll()


def test_tone_and_a_visit_to_edit_mode_are_no_edits():
    layout = levels.linked()
    tilt_normals(layout[0])
    copies = bake(*layout)
    bpy.context.scene.vertex_ao.strength = 0.5
    assert ao(copies[0]) == near(0.625)
    for mode in ("EDIT", "OBJECT", "VERTEX_PAINT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
    bake()
    assert not session.report.notes


def test_blenders_fbx_exporter_writes_no_record_of_them(tmp_path):
    bake(*levels.linked())
    for block in (*bpy.data.objects, *bpy.data.meshes):  # as the Outliner does
        for each in block.bl_rna.properties:
            getattr(block, each.identifier)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "a.fbx"), use_custom_props=True)
    assert b"vertex_ao" not in (tmp_path / "a.fbx").read_bytes()
    assert (len(Layout().sources_of), vertex_ao.stale()) == (2, [])
    bake()
    assert not session.report.notes


def test_a_bake_into_another_channel_keeps_the_first():
    copy, _ = bake(*levels.linked(), channel="R")
    bake(channel="G", invert=True)
    assert scenes.colors(copy).mean(axis=0) == near([UNDER_CEILING, 1 - UNDER_CEILING, 1, 1])


def test_a_kit_in_the_scene_still_shows_in_instances_that_have_no_copies():
    kit = levels.kit()
    bpy.context.scene.collection.children.link(kit)
    levels.instance(kit, (40, 0, 0))
    bake(kit.objects[0])
    assert shown_shade() == {0: SHADED, 40: [None]}
    toggle()
    assert shown_shade() == {0: [None], 40: [None]}
