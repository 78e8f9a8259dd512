"""A bake from any mode returns there, and one undo takes it back."""

import bpy
import numpy as np
import pytest
import scenes
from checks import near
from scenes import UNDER_CEILING, ao

from vertex_ao import BakeError, bake

MODES = ["OBJECT", "EDIT", "SCULPT", "VERTEX_PAINT", "WEIGHT_PAINT"]


def _shown(name):
    """The AO of an object in any mode, which in Edit Mode only a copy can be asked for."""
    obj = bpy.data.objects[name]
    obj.update_from_editmode()
    copy = bpy.data.objects.new("Copy", obj.data.copy())
    values = ao(copy)
    bpy.data.batch_remove([copy.data, copy])
    return values


@pytest.mark.parametrize("mode", MODES)
def test_one_undo_restores_the_colours_of_all_that_was_baked(registered, mode):
    floor, _ = scenes.floor_and_ceiling()
    child = scenes.plane("Child", location=(3, 0, 0))
    child.parent = floor
    painted = {obj.name: scenes.paint(obj, "AO")[:, 0] for obj in (floor, child)}
    scenes.select(floor)
    bpy.ops.ed.undo_push(message="Start")
    bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode=mode)
    bpy.ops.ed.undo_push(message="In the mode")
    bpy.ops.object.bake_vertex_ao("EXEC_DEFAULT", True, distance=1)
    assert (floor.mode, bpy.context.selected_objects) == (mode, [floor])
    bpy.ops.ed.undo()
    assert bpy.context.object.mode == mode
    assert all((_shown(name) == colors).all() for name, colors in painted.items())
    bpy.ops.ed.redo()
    assert np.r_[_shown("Floor"), _shown("Child")] == near(UNDER_CEILING)


def test_several_objects_in_edit_mode_keep_their_edits_and_selection():
    first, second = scenes.plane("First", cuts=2), scenes.plane("Second", location=(3, 0, 0))
    scenes.ceiling(height=0.9)
    onlooker = scenes.cube(location=(0, 0, 9))
    scenes.select(first, second)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, 0, 0.4))
    second.select_set(False)
    onlooker.select_set(True)
    bake([first, second], distance=1, only_selected=True)
    assert [obj.mode for obj in (first, second, onlooker)] == ["EDIT", "EDIT", "OBJECT"]
    assert set(bpy.context.selected_objects) == {first, onlooker}
    assert (bpy.context.object, first.data.total_face_sel) == (first, 4)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert np.r_[ao(first), ao(second)] == near(UNDER_CEILING)


@pytest.mark.parametrize("twin_is_active", [False, True])
def test_a_mesh_that_is_in_edit_mode_through_another_object(twin_is_active):
    floor, ceiling = scenes.floor_and_ceiling()
    twin = scenes.link("Twin", floor.data, (50, 0, 0))
    scenes.select(twin)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.context.view_layer.objects.active = twin if twin_is_active else ceiling
    bake([floor], distance=1)
    assert twin.mode == "EDIT"
    assert _shown("Twin") == near(UNDER_CEILING)


@pytest.mark.parametrize("mode", MODES)
def test_a_refusal_returns_to_the_mode(mode):
    cube = scenes.cube()
    cube.data.polygons.foreach_set("select", [False] * 6)
    scenes.select(cube)
    bpy.ops.object.mode_set(mode=mode)
    with pytest.raises(BakeError):
        bake([cube], only_selected=True)
    assert cube.mode == mode
