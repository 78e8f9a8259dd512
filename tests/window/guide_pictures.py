"""Takes the screenshots of the manual's task pages. pytest runs this file only when it is named."""

import subprocess

import numpy as np
import pytest
from real_window import show_dungeon

from tools import ROOT

FOLDER = ROOT / "docs" / "images"
SIZE = (960, 680)
PLAIN_VIEW = "space().overlay.show_overlays = space().show_gizmo = False"


def save(name, pixels):
    height, width, _ = pixels.shape
    read = ["-size", f"{width}x{height}", "-depth", "8", "rgb:-"]
    write = ["-define", "jpeg:extent=76kb", FOLDER / f"guide-{name}.jpg"]
    subprocess.run(["convert", *read, *write], input=pixels[::-1].tobytes(), check=True)


def viewport(window):
    """Without the header, which lies over it."""
    window.point_at(5, 5)
    window.until_still()
    return window.region("WINDOW")[:-26]


@pytest.fixture
def window(new_window):
    with new_window(SIZE) as window:
        window(f"clear_scene(); {PLAIN_VIEW}")
        yield window


def test_a_prop(window, shared_folder):
    window(f"bpy.ops.import_scene.gltf(filepath='{shared_folder}/assets/prop_city_building.glb')")
    window("look_at((0.35, 0.25, 0.85), 3.4, 1.25, 0.6)")
    window.bake()
    save("prop", viewport(window))


def test_a_character(window, shared_folder):
    window(f"bpy.ops.import_scene.gltf(filepath='{shared_folder}/assets/rigged_knight.glb')")
    window("""
held = [o for o in C.scene.objects if 'Shield' in o.name or 'Sword' in o.name]
bpy.data.batch_remove([o for o in held if o.name not in {'Round_Shield', '1H_Sword'}])
preset = module('model.presets').ADDON_FOLDER / 'presets/vertex_ao/Character.py'
bpy.ops.script.execute_preset(filepath=str(preset), menu_idname='VERTEX_AO_PT_presets')
C.scene.vertex_ao_display.look = 'UNLIT'
look_at((0.45, 0.15, 1.25), 5, 1.4, 0.3)""")
    window.bake()
    window.toggle_sub_panel(0)
    save("character", viewport(window))


def test_a_level(window, shared_folder, tmp_path):
    show_dungeon(window, shared_folder, tmp_path, "linked")
    window("look_at((3.4, -0.6, 0.5), 23, 0.8)")
    window.bake()
    shared = viewport(window)
    window.click("object.add_vertex_ao_detail", across=0.3)
    window.until("bool(session().report.copies)")
    save("level", np.hstack([shared[:, 30:], viewport(window)[:, 30:670]]))


def test_a_lit_level_and_its_export(window, shared_folder):
    path = f"{shared_folder}/levels/dungeon.blend"
    window(f"later(bpy.ops.wm.open_mainfile, filepath={path!r}, load_ui=False)")
    window.until("bpy.data.filepath")
    window("""
bpy.ops.object.select_all(action='SELECT')
C.scene.vertex_ao.map, C.scene.vertex_ao_display.look = 'LIGHT', 'UNLIT'
space().lens, space().region_3d.view_distance = 36, 0.01
space().region_3d.view_matrix = bpy.data.objects['torch'].matrix_world.inverted()""")
    window.click("object.add_vertex_ao_detail", across=0.3)
    window.until("session().report is not None", patience=600)
    window.toggle_sub_panel(0)
    save("lit-level", viewport(window))

    window.toggle_sub_panel(0)
    window.click("object.apply_vertex_ao_fix", across=0.4)
    level = viewport(window)
    window("C.preferences.view.filebrowser_display_type = 'SCREEN'")
    window.click("export_scene.vertex_ao")
    window.point_at(5, 5)
    level = level[20:]  # as high as the options of the file browser
    options = window.screen()[26 : 26 + len(level), -270:]
    save("engine", np.hstack([level[:, 200:], options]))
