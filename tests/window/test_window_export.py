"""The export and Restore Paint in the real window."""

import pytest


def test_an_export_leaves_the_view_and_the_history_alone(window, tmp_path):
    window.bake()
    window("C.scene.camera = bpy.data.objects.new('Camera', bpy.data.cameras.new('Camera'))")
    window("C.collection.objects.link(C.scene.camera)")
    window("space().camera = C.scene.camera; space().region_3d.view_perspective = 'CAMERA'")
    state = (
        "[bpy.data.scenes.keys(), C.scene.name, [each.name for each in C.selected_objects],"
        " space().camera.name, space().region_3d.view_perspective]"
    )
    before = window(state)
    window(f"bpy.ops.export_scene.vertex_ao(filepath={str(tmp_path / 'a.glb')!r})")
    window.settle()
    assert (tmp_path / "a.glb").exists()
    assert window(state) == before
    window("space().region_3d.view_perspective = 'PERSP'")
    window.undo()
    assert window("bpy.data.objects['Floor'].data.color_attributes.keys()") == []


def test_restore_paint_is_one_undo_step(window):
    window("paint((1, 0, 0, 1))")
    window("C.object.data.color_attributes['AO'].data[0].color = (1, 1, 0, 1)")
    window("bpy.ops.ed.undo_push()")
    window.bake()
    red = "C.object.data.color_attributes['AO'].data[0].color[0]"
    window.toggle_sub_panel(3)
    window.click("object.restore_vertex_ao_paint")
    assert window(red) == 1
    window.undo()
    assert window(red) == pytest.approx(0.25, abs=0.02)
    window.toggle_sub_panel(3)
