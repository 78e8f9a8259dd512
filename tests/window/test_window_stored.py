"""Stored bakes and Live, with the mouse and the undo history."""

import pytest
from real_window import SPOT, displayed

CEILING = "bpy.data.objects['Ceiling']"
STALE = "module('hosts.blender.update').stale()"
IDLE = "not module('ui.live').is_working()"


def shade(window):
    return window("mean_color()")[0]


def raise_the_ceiling(window, by):
    """With the keys, as an artist does. The move is left running."""
    window(f"C.object.select_set(False); C.view_layer.objects.active = {CEILING}")
    window(f"{CEILING}.select_set(True); bpy.ops.ed.undo_push()")
    window.press_in_viewport("G")
    window.press("Z")
    window.type(str(by))


def test_update_names_and_mends_what_is_out_of_date(window):
    window.bake()
    window(f"{CEILING}.location.z = 14")
    window.until("module('ui.summaries').overview(C).stale == ['Floor']")
    window("C.object.select_set(False)")
    window.click("object.select_vertex_ao_stored", across=0.83)
    assert window("[obj.name for obj in C.selected_objects]") == ["Floor"]
    window.click("object.rebake_vertex_ao", across=0.3)
    window.until("not module('ui.summaries').overview(C).stale")
    assert shade(window) == pytest.approx(0.49, abs=0.02)
    window.undo()
    assert (shade(window), window(STALE)) == (pytest.approx(0.25, abs=0.02), ["Floor"])


def test_the_menu_loads_settings_and_tone_works_after_reopening(window, tmp_path):
    window.bake()
    path = str(tmp_path / "saved.blend")
    window("C.window_manager.vertex_ao.live = True; C.scene.vertex_ao.distance = 5")
    window(f"bpy.ops.wm.save_as_mainfile(filepath={path!r}, copy=True)")
    window(f"later(bpy.ops.wm.open_mainfile, filepath={path!r}, load_ui=False)")
    window.until("bpy.data.filepath")
    assert not window("C.window_manager.vertex_ao.live")
    window.until("len(module('ui.summaries').overview(C).bakes)")
    window.toggle_sub_panel(0)
    x, y = window.find("strength")
    for height in (y + 26, y):  # the menu, and its first entry
        window.point_at(x - 40, height)
        window.press("LEFTMOUSE")
    window.toggle_sub_panel(0)
    assert window("C.scene.vertex_ao.distance") == 20
    window("C.window_manager.vertex_ao.preview = True; C.scene.vertex_ao.strength = 0.5")
    assert window.pixel(SPOT) == displayed(0.625)


def test_the_snowflake_freezes_a_bake_into_weights_and_undo_unfreezes_it(window):
    window("C.scene.vertex_ao.destination = 'WEIGHTS'")
    window.bake()
    window(f"{CEILING}.location.z = 14; bpy.ops.ed.undo_push()")
    window.until("module('ui.summaries').overview(C).stale == ['Floor']")
    window.toggle_sub_panel(0)
    window.click("object.freeze_vertex_ao", across=0.83)
    window.toggle_sub_panel(0)
    window.until("module('ui.summaries').overview(C).bakes[0].is_frozen")
    assert window(STALE) == []
    window.undo()
    assert window(STALE) == ["Floor"]


def test_live_follows_a_move_and_one_undo_takes_both_back(window):
    window.bake()
    window.until("len(module('ui.summaries').overview(C).bakes)")
    window.click("live")
    raise_the_ceiling(window, 4)
    window.until(lambda: abs(shade(window) - 0.49) < 0.04)
    assert window(STALE) == ["Floor"]  # rough, while the move goes on
    window.press("RET")
    window.until(IDLE)
    assert (shade(window), window(STALE)) == (pytest.approx(0.49, abs=0.01), [])

    for redo, height in ((False, 10), (True, 14), (False, 10)):
        window.press_in_viewport("Z", ctrl=True, shift=redo)
        assert window(f"{CEILING}.location.z") == pytest.approx(height)
        window.until(IDLE)
        assert (shade(window), window(STALE)) == (pytest.approx((height / 20) ** 2, abs=0.01), [])


def test_live_follows_adding_and_deleting(window):
    window.bake()
    window("C.window_manager.vertex_ao.live = True")
    window("low = add_grid('Low', 200, 1, 6)")
    window.until(lambda: window(IDLE) and abs(shade(window) - 0.09) < 0.02)
    window("bpy.data.objects.remove(low)")
    window.until(lambda: window(IDLE) and abs(shade(window) - 0.25) < 0.02)


def test_live_follows_edits_in_edit_mode_and_their_undo(window):
    window.bake()
    window("C.window_manager.vertex_ao.live = True")
    for key in ("TAB", "A", "G"):
        window.press_in_viewport(key)
    window.press("Z")
    window.type("4")
    window.press("RET")
    window.until(IDLE)
    assert window("C.mode") == "EDIT_MESH"
    assert window.pixel(SPOT)[0] < 100
    window.press_in_viewport("A", alt=True)
    for _ in range(2):
        window.undo()
        window.until(IDLE)
    window.press_in_viewport("TAB")
    window.until(IDLE)
    assert window("C.object.data.vertices[0].co.z") == 0
    assert (shade(window), window(STALE)) == (pytest.approx(0.25, abs=0.01), [])
