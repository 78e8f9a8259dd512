"""A level from the real window: one click, the toggle, undo, and the export."""

import json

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
        window.click("object.apply_vertex_ao_fix", across=0.4)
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

    window.click("object.apply_vertex_ao_fix", across=0.4)
    window.until(SHOWN)
    window("C.scene.vertex_ao_display.look = 'AO'")
    assert window.pixel(beside_the_crate)[0] < 215
    assert count_pixels(window, orange) < 100
    window("C.scene.vertex_ao_display.look = 'EDGES'")
    assert count_pixels(window, orange) > 2000


def test_a_lit_level_with_detail_is_in_a_file_after_five_clicks(
    new_window, shared_folder, tmp_path
):
    """With Blender's own layout at 1080 lines. The only keys are A, to select, and N."""
    level, clicks = tmp_path / "dungeon.blend", []
    level.write_bytes((shared_folder / "levels/dungeon.blend").read_bytes())
    with new_window((1920, 1080)) as window:

        def click(x, y):
            clicks.append((x, y))
            window.point_at(x, y)
            window.press("LEFTMOUSE")

        if window("bpy.app.version < (5, 0)"):
            pytest.skip("the level was saved by Blender 5")
        window.open_file(level)
        for key in "AN":
            window.press_in_viewport(key)
        window.until("region('UI').width > 1 and region('UI').active_panel_category == 'Item'")
        left, bottom, width, height = window("box('UI')")
        click(left + width - 12, bottom + height - 250)  # the tab
        click(*window.find("map", across=0.66))
        assert window("C.scene.vertex_ao.map") == "LIGHT"
        click(*window.find("object.add_vertex_ao_detail", across=0.3))
        window.until("session().report is not None", patience=600)
        window.until_still()
        texts = window.texts()
        assert texts[texts.index("Showing Copies") + 2 : -1] == [
            "Too bright for a file",
            "Fit Exposure",
        ]
        click(*window.find("export_scene.vertex_ao"))
        # The file browser has a window of its own, with its button at the bottom right.
        window.until("len(C.window_manager.windows) == 2")
        window("events_go_to[0] = 1")
        window.settle()
        click(window("C.window_manager.windows[1].width") - 70, 20)
        window("events_go_to[0] = 0")
        window.until(level.with_suffix(".glb").exists)
        assert "Traceback" not in window.log()
    assert len(clicks) == 5
    data = level.with_suffix(".glb").read_bytes()
    file = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    meshes = [file["meshes"][node["mesh"]] for node in file["nodes"] if "mesh" in node]
    primitives = [each for mesh in meshes for each in mesh["primitives"]]
    assert len(meshes) == 80
    assert all("COLOR_0" in each["attributes"] for each in primitives)
    assert all("KHR_materials_unlit" in each["extensions"] for each in file["materials"])
    assert sum(file["accessors"][each["indices"]]["count"] for each in primitives) > 3 * 40_000
