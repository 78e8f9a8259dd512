"""The rays, the viewpoints and the distance, as the viewport draws them."""

import numpy as np
import pytest

RED, BLUE, YELLOW = (255, 26, 26), (26, 89, 255), (255, 230, 0)
NO_OVERLAYS = "space().overlay.show_overlays = False"  # Blender's cursor and axes are coloured too


def pixels_of(window, color):
    """How many pixels of the view, left of the sidebar, have about this colour."""
    view = window.region("WINDOW")[:, : window("region('UI').x") - 110]
    return int((np.abs(view.astype(int) - color).max(axis=2) < 60).sum())


def test_rays_are_red_where_they_hit_and_blue_where_they_miss(window):
    window(f"{NO_OVERLAYS}; look_at((1, 0, 0), 8, 1.3); C.scene.vertex_ao.method = 'VERTEX'")
    window("C.scene.vertex_ao.distance = 1; C.window_manager.vertex_ao.rays = True")
    window.until(lambda: pixels_of(window, BLUE) > 300)
    assert pixels_of(window, YELLOW) > 100
    assert pixels_of(window, RED) == 0
    window("bpy.data.objects['Ceiling'].location.z = 0.9; look_at((1, 0, 0), 8, 1.5)")
    window.until(lambda: pixels_of(window, RED) > 300)
    window("C.scene.vertex_ao_display.hit_color = (1, 0, 1)")
    assert pixels_of(window, (255, 0, 255)) > 300
    window("C.window_manager.vertex_ao.rays = False")
    assert pixels_of(window, BLUE) == 0


def test_in_edit_mode_the_rays_start_at_the_selected_vertex(window):
    window("C.scene.vertex_ao.method, C.scene.vertex_ao.pattern = 'VERTEX', 'GRID'")
    window("bpy.ops.object.mode_set(mode='EDIT'); bpy.ops.mesh.select_all(action='DESELECT')")
    window("C.window_manager.vertex_ao.rays = True")
    drawing = "module('ui.overlays.rays').lines._value"
    window.until(f"{drawing} is not None")
    window.point_at(*window("on_screen((-0.5, 0.5, 0))"))
    window.press("LEFTMOUSE")
    window.until(f"len({drawing}.normals.points) == 2")
    starts = window(f"np.vstack([{drawing}.hits.points, {drawing}.misses.points])[::2].tolist()")
    assert np.array(starts) == pytest.approx(np.tile((-0.5, 0.5, 0), (64, 1)), abs=0.05)


def test_the_viewpoints_stand_round_the_object(window):
    window(f"{NO_OVERLAYS}; look_at((1, 0, 0), 10, 1.3); C.scene.vertex_ao.method = 'VIEWPOINT'")
    window("C.scene.vertex_ao.views = 16; C.window_manager.vertex_ao.rays = True")
    few = window.until(lambda: pixels_of(window, BLUE))
    window("C.scene.vertex_ao.views = 256")
    window.until(lambda: pixels_of(window, BLUE) > 5 * few)


def test_the_distance_shows_round_the_cursor(window):
    green = (0, 191, 102)
    window("C.scene.vertex_ao.distance = 1.2; C.window_manager.vertex_ao.reach = True")
    x, y = window("on_screen((-1.2 * 0.6, 1.2 * 0.8, 0))")
    near = window.screen()[y - 2 : y + 3, x - 2 : x + 3].astype(int)
    assert np.abs(near - green).max(axis=2).min() < 60
    window("C.window_manager.vertex_ao.reach = False")
    assert pixels_of(window, green) == 0
