"""The button, and all that an artist can do while a bake runs."""

import pytest
from real_window import SPOT, displayed

OLD = (0.9, 0.1, 0.5, 0.7)
BAKED = pytest.approx((0.25, 0.25, 0.25, 0.7), abs=0.02)
START = "bpy.ops.object.bake_vertex_ao('INVOKE_DEFAULT')"
RUNNER = "module('hosts.blender.read.cycles.runner')"
IDLE = "not session().running and not window().modal_operators"


def start_slow_bake(window):
    window(f"paint({OLD}); make_slow()")
    window.click("object.bake_vertex_ao")
    window.until("bool(session().running)")


def test_one_click_bakes_and_previews_and_one_undo_takes_it_back(window):
    before = window.pixel(SPOT)
    window.bake()
    assert window.pixel(SPOT) == displayed(0.25)
    window.undo()
    assert window("mean_color()") is None
    assert window.pixel(SPOT) == pytest.approx(before, abs=2)
    window.press("Z", ctrl=True, shift=True)
    assert window.pixel(SPOT) == displayed(0.25)


def test_a_preview_that_was_turned_off_stays_off(window):
    window.bake()
    window.click("preview")
    window.bake()
    assert window.pixel(SPOT) != displayed(0.25)


@pytest.mark.parametrize("mode", ["EDIT", "SCULPT", "VERTEX_PAINT"])
@pytest.mark.parametrize("old", [OLD, None], ids=["painted", "new attribute"])
def test_undo_restores_the_old_colors_in_each_mode(window, mode, old):
    if old:
        window(f"paint({old})")
    window(f"bpy.ops.object.mode_set('EXEC_DEFAULT', True, mode={mode!r})")
    window.bake()
    assert window("C.object.mode") == mode
    assert window("mean_color()[0]") == pytest.approx(0.25, abs=0.02)
    window.undo()
    assert window("mean_color()") == (old and pytest.approx(old))
    assert window("C.object.mode") == mode
    window.press("Z", ctrl=True, shift=True)
    assert window("mean_color()[0]") == pytest.approx(0.25, abs=0.02)


def test_blender_keeps_drawing_and_escape_cancels(window):
    start_slow_bake(window)
    before = window.region("WINDOW")
    window.press_in_viewport("NUMPAD_MINUS")
    assert (window.region("WINDOW") != before).any(axis=2).mean() > 0.05
    assert window("bool(session().running)")
    window.press("ESC")
    assert window(IDLE)
    assert window("mean_color()") == pytest.approx(OLD)


@pytest.fixture
def reading_a_large_map(window):
    """Each turn of the loop reads one band of it, as if the machine were very slow."""
    attempts = "module('hosts.blender.read.materials.attempts')"
    window("add_texture(add_material((1, 1, 1, 1), 'Ceiling'), (1, 1, 1, 0.4), side=2048)")
    window(f"paint({OLD}); patience, {attempts}._PATIENCE = {attempts}._PATIENCE, 0")
    window(f"{START}; None")
    assert window("session().running.bake is None")
    yield window
    window(f"{attempts}._PATIENCE = patience")


def test_escape_cancels_while_a_large_map_is_read(reading_a_large_map):
    window = reading_a_large_map
    window.press("ESC")
    assert window(IDLE)
    assert window("mean_color()") == pytest.approx(OLD)


def test_a_map_that_is_read_in_steps_shades_the_objects_that_were_selected(reading_a_large_map):
    window = reading_a_large_map
    window.press_in_viewport("A", alt=True)
    window.until(IDLE)
    assert window("mean_color()[0]") == pytest.approx(1 - 0.75 * 0.4, abs=0.02)


def test_cycles_serves_the_button_and_live_and_leaves_no_step_to_undo(window):
    light, blocks = "mean_color('Light')", "sorted(each.name for each in bpy.data.user_map())"
    window("add_sky_and_veil()")
    before = window(blocks)
    window(f"{START}; None")
    window.press("ESC")
    assert window(IDLE)
    assert not window(f"[*{RUNNER}.Path({RUNNER}.tempfile.tempdir).glob('vertex_ao_*/order')]")
    window.bake()
    first = window(light)[0]
    assert first > 2
    assert window(blocks) == before
    window.undo()
    assert (window(light), window("C.scene.vertex_ao.map")) == (None, "LIGHT")
    window.press("Z", ctrl=True, shift=True)
    window("C.window_manager.vertex_ao.live = True")
    window("C.scene.world.node_tree.nodes['Background'].inputs[1].default_value = 0.5")
    window.until("not module('ui.live').is_working()")
    assert window(light)[0] == pytest.approx(first / 2, rel=0.05)


def test_the_cancel_button_cancels(window):
    start_slow_bake(window)
    window.click("object.cancel_vertex_ao", across=0.82)
    assert window("session().running is None")
    window.press_in_viewport("LEFT_SHIFT")
    assert window(IDLE)
    assert window("mean_color()") == pytest.approx(OLD)


def test_undo_cancels(window):
    start_slow_bake(window)
    window.undo()
    assert window(IDLE)
    assert window("mean_color()") == pytest.approx(OLD)


@pytest.mark.parametrize(
    "change",
    [
        "other.data.vertices[0].co.z = 1",
        "other.location.z = 1",
        "bpy.data.objects.remove(other)",
        "bpy.ops.object.mode_set(mode='SCULPT')",
    ],
)
def test_an_object_that_changes_meanwhile_is_skipped(window, change):
    window(f"paint({OLD}); other = add_grid('Other', 1, 1, height=-1); other.select_set(True)")
    window("C.view_layer.objects.active = other")
    window(f"{START}; {change}")
    window.until(IDLE)
    assert window("[remark.objects for remark in session().report.skipped]") == [("Other",)]
    assert window("[m.name for m in bpy.data.meshes if m.color_attributes]") == ["Floor"]
    assert window("mean_color()") == BAKED


def test_nothing_is_written_in_the_middle_of_a_move(window):
    window(f"paint({OLD}); bpy.ops.object.mode_set(mode='EDIT')")
    window.point_at(*window("middle('WINDOW')"))
    window("bpy.ops.mesh.select_all(action='SELECT')")
    window(f"{START}; bpy.ops.transform.translate('INVOKE_DEFAULT')")
    window.until("session().running.bake.done")
    assert window("module('ui.windows').tool_is_running(C)")
    assert window("session().report is None")
    window.press("RIGHTMOUSE")
    window.until(IDLE)
    assert window("mean_color()") == BAKED


def test_search_finds_the_bake_in_the_menus(window):
    for mode in ("OBJECT", "VERTEX_PAINT"):
        window(f"session().report = None; bpy.ops.object.mode_set(mode={mode!r})")
        window.press_in_viewport("F3")
        window.type("bake vertex ao")
        window.press("RET")
        window.until("session().report is not None")
    assert window("C.window_manager.vertex_ao.preview")  # so it ran as from the button


def test_disabling_the_add_on_ends_the_bake(window):
    start_slow_bake(window)
    window("C.window_manager.vertex_ao.preview = C.window_manager.vertex_ao.rays = True")
    window("bpy.ops.preferences.addon_disable(module=PACKAGE)")
    try:
        window.press_in_viewport("LEFT_SHIFT")
        assert window(IDLE)
        assert window("mean_color()") == pytest.approx(OLD)
        assert window.pixel(SPOT) != displayed(*OLD[:3])
    finally:
        window("bpy.ops.preferences.addon_enable(module=PACKAGE)")
        window.settle()
        window.until("show_tab()")


def test_opening_a_file_ends_the_bake_and_so_does_quitting(new_window, tmp_path):
    path = str(tmp_path / "saved.blend")
    with new_window() as window:
        window("floor_under_ceiling(); C.window_manager.vertex_ao.preview = True")
        start_slow_bake(window)
        assert window.pixel(SPOT) == displayed(*OLD[:3])
        window(f"bpy.ops.wm.save_as_mainfile(filepath={path!r})")
        window(f"later(bpy.ops.wm.open_mainfile, filepath={path!r})")
        window.until(IDLE)
        assert window("mean_color()") == pytest.approx(OLD)
        assert window("C.scene.vertex_ao.rays") == 65536
        assert not window("C.window_manager.vertex_ao.preview")
        assert window.pixel(SPOT) != displayed(*OLD[:3])

        window(f"C.window_manager.vertex_ao.preview = True; {START}")
        window.settle()
        window("bpy.ops.wm.quit_blender()")
        assert window.process.wait(timeout=120) == 0, window.log()
        assert "Traceback" not in window.log(), window.log()
