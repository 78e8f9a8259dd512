"""A level from the real window: one click, the toggle, undo, and the export."""

import numpy as np
import pytest
from real_window import show_dungeon

BESIDE_THE_WALL, MID_FLOOR = (-1, 5.2, 0.05), (-1.7, 1.3, 0.05)
COPIES = "len(module('hosts.blender.layout.pairing').Layout().sources_of)"
SHOWN = "module('hosts.blender.layout.pairing').Layout().shows_copies"


def has_contact_shadows(window):
    return window.pixel(MID_FLOOR)[0] - window.pixel(BESIDE_THE_WALL)[0] > 20


@pytest.mark.parametrize("way", ["linked", "instanced", "scattered"])
def test_a_room_gets_its_shadows(window, shared_folder, tmp_path, way):
    show_dungeon(window, shared_folder, tmp_path, way)
    window.bake()
    if way == "linked":
        assert not window(COPIES)
        assert not has_contact_shadows(window)
        window.click("object.apply_vertex_ao_fix")
        window.until(SHOWN)
    assert has_contact_shadows(window)
    window(f"bpy.ops.export_scene.vertex_ao(filepath={str(tmp_path / 'room.glb')!r})")
    assert (tmp_path / "room.glb").exists()

    count = window(COPIES)
    window.click("object.toggle_vertex_ao_copies")
    assert not window(SHOWN)
    window.bake()
    assert (window(COPIES), window(SHOWN)) == (count, True)
    window.click("object.remove_vertex_ao_copies", across=0.83)
    assert not window(COPIES)
    window.undo()
    window.until(lambda: has_contact_shadows(window))
    window.click("object.remove_vertex_ao_copies", across=0.83)


def count_pixels(window, color):
    """Those of the viewport that are near a colour of the screen."""
    return (np.abs(window.region("WINDOW") - np.array(color)).max(axis=2) < 30).sum()


def test_a_coarse_floor_gets_detail_from_the_report(window):
    red, orange, beside_the_crate = (235, 120, 120), (255, 137, 0), (0.55, 0, 0)
    window("clear_scene(); floor = add_grid('Floor', 8, 1); C.scene.vertex_ao.distance = 1.5")
    window("bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0.5))")
    window("C.object.select_set(False); floor.select_set(True); look_at((0.8, 0, 0), 9)")
    window("space().overlay.show_overlays = False")
    window.bake()
    assert window.pixel(beside_the_crate)[0] > 240
    assert count_pixels(window, red) < 100
    window("C.scene.vertex_ao_display.look = 'COARSE'")
    assert count_pixels(window, red) > 10_000

    window.click("object.apply_vertex_ao_fix")
    window.until(SHOWN)
    window("C.scene.vertex_ao_display.look = 'AO'")
    assert window.pixel(beside_the_crate)[0] < 215
    assert count_pixels(window, orange) < 100
    window("C.scene.vertex_ao_display.look = 'EDGES'")
    assert count_pixels(window, orange) > 2000
