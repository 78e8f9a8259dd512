"""Takes the screenshots of docs/guide.md. pytest runs this file only when it is named."""

import subprocess

import numpy as np
from real_window import show_dungeon

from tools import ROOT

FOLDER = ROOT / "docs" / "images"
STILL_LIFE = """
clear_scene()
add = bpy.ops.mesh

def colored(*color):
    add_material((*color, 1), C.object.name)

add.primitive_grid_add(size=4.4, x_subdivisions=44, y_subdivisions=44)
colored(0.55, 0.5, 0.42)
for step in range(3):
    size = 2.8 - 0.6 * step
    add.primitive_cube_add(location=(0, 0.2, 0.1 + 0.2 * step), scale=(size / 2, size / 2, 0.1))
    C.object.modifiers.new('Dense', 'SUBSURF').subdivision_type = 'SIMPLE'
    C.object.modifiers[0].levels = 4
    bpy.ops.object.convert(target='MESH')
    colored(0.4, 0.45, 0.5)
for x, y, radius in ((1.7, -0.9, 0.35), (1.3, -1.55, 0.25), (-1.2, -1.6, 0.4)):
    add.primitive_ico_sphere_add(subdivisions=4, radius=radius, location=(x, y, radius))
    bpy.ops.object.shade_smooth()
    colored(0.1, 0.35, 0.6)
add.primitive_monkey_add(location=(0, 0.2, 1.08), rotation=(-0.62, 0, 0.2))
bpy.ops.object.subdivision_set(level=2)
bpy.ops.object.convert(target='MESH')
bpy.ops.object.shade_smooth()
colored(0.8, 0.35, 0.1)
bpy.ops.object.select_all(action='SELECT')

view = space()
view.overlay.show_floor = view.overlay.show_axis_x = view.overlay.show_axis_y = False
view.overlay.show_cursor = view.overlay.show_object_origins = view.overlay.show_text = False
view.show_gizmo = False
look_at((0.95, 0.3, 0.3), 7.2, 1.15, 0.45)
"""


def save(name, pixels):
    height, width, _ = pixels.shape
    FOLDER.mkdir(exist_ok=True)
    read = ["-size", f"{width}x{height}", "-depth", "8", "rgb:-"]
    write = ["-quality", "88", "-sampling-factor", "4:4:4", FOLDER / f"guide-{name}.jpg"]
    subprocess.run(["convert", *read, *write], input=pixels[::-1].tobytes(), check=True)


def test_take_the_picture_of_a_level(new_window, shared_folder, tmp_path):
    with new_window((900, 700)) as window:
        show_dungeon(window, shared_folder, tmp_path, "linked")
        window.bake()
        window.point_at(5, 5)
        shared = window.region("WINDOW")
        window.click("object.apply_vertex_ao_fix")
        window.until("bool(session().report.copies)")
        window.point_at(5, 5)
        save("level", np.hstack([shared, window.region("WINDOW")]))


def test_take_the_pictures(new_window):
    with new_window((900, 700)) as window:

        def viewport():
            window.point_at(5, 5)
            return window.region("WINDOW")

        window(STILL_LIFE)
        window.until("module('ui.operators.distance').automatic(C)[1]")
        save("panel", viewport())

        window.bake()
        save("baked", viewport())

        looks = []
        window("space().overlay.show_outline_selected = False")
        for look in ("AO", "UNLIT", "LIT"):
            window(f"C.scene.vertex_ao_display.look = {look!r}")
            looks.append(viewport()[140:510, 130:500])
        save("looks", np.hstack(looks))

        window.toggle_sub_panel(0)
        window("C.scene.vertex_ao.contrast = 2.5")
        save("tone", viewport())

        window.toggle_sub_panel(0)
        window("C.scene.vertex_ao.contrast = 1; C.scene.vertex_ao_display.look = 'AO'")
        window.click("preview")
        window.toggle_sub_panel(5)
        window("C.scene.vertex_ao.rays = 48; C.scene.vertex_ao_display.vertices = 20")
        window("C.window_manager.vertex_ao.rays = True")
        window.until("module('ui.overlays.rays').lines._value is not None")
        save("rays", viewport())
