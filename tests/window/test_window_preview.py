"""What the preview shows, read from the screen."""

import numpy as np
import pytest
from real_window import SPOT, displayed

PREVIEW = "C.window_manager.vertex_ao.preview = True"
BASE = np.array([0.8, 0.4, 0.2])


def choose_look(window, across):
    window.click("look", across)


def need_a_brush(window, settings):
    window.settle()
    if window(f"C.tool_settings.{settings}.brush is None"):
        pytest.skip("this build of Blender has no brushes")


def test_the_three_looks_and_turning_it_off(window):
    window(f"paint((0.5, 0.5, 0.5, 1)); add_material({(*BASE.tolist(), 1)})")
    before = window.pixel(SPOT)
    window.click("preview")
    assert window.pixel(SPOT) == displayed(0.5)
    choose_look(window, 0.28)
    assert window.pixel(SPOT) == displayed(*BASE * 0.5)

    choose_look(window, 0.45)
    direct = 0.45 * 0.6  # the key light, on a face that looks at the viewer
    assert window.pixel(SPOT) == displayed(*BASE * (0.55 * 0.5 + direct))
    window("paint((0, 0, 0, 1))")
    assert window.pixel(SPOT) == displayed(*BASE * direct)

    window.click("preview")
    assert window.pixel(SPOT) == pytest.approx(before, abs=2)
    assert window("len(C.object.active_material.node_tree.nodes)") == 2


def test_each_channel_shows_as_gray_alpha_included(window):
    window(f"paint((0.1, 0.3, 0.6, 0.8)); {PREVIEW}")
    for channel, value in zip("RGBA", (0.1, 0.3, 0.6, 0.8), strict=True):
        window(f"C.scene.vertex_ao.channel = {channel!r}")
        assert window.pixel(SPOT) == displayed(value)
    window("C.scene.vertex_ao_display.look = 'UNLIT'")
    assert window.pixel(SPOT) == displayed(0.1 * 0.8, 0.3 * 0.8, 0.6 * 0.8)


@pytest.mark.parametrize("destination", ["WEIGHTS", "UV", "FLOAT"])
def test_it_shows_any_destination_through_a_modifier(window, destination):
    window(f"C.scene.vertex_ao.destination = {destination!r}; C.scene.vertex_ao.map = 'CURVATURE'")
    window(f"C.object.modifiers.new('Cuts', 'SUBSURF'); bpy.ops.object.bake_vertex_ao(); {PREVIEW}")
    assert window.pixel(SPOT) == displayed(0.5)
    window("C.scene.vertex_ao.floor = 0.8")
    assert window.pixel(SPOT) == displayed(0.8)


@pytest.mark.parametrize("encoding", ["SRGB", "BYTES"])
def test_it_shows_the_value_under_any_encoding(window, encoding):
    window("C.scene.vertex_ao.map = 'CURVATURE'")
    window(f"bpy.ops.object.bake_vertex_ao(encoding={encoding!r}); {PREVIEW}")
    assert window.pixel(SPOT) == displayed(0.5)


def test_the_base_color_takes_in_a_texture_and_never_the_ao_twice(window):
    window(f"paint((0.5, 0.5, 0.5, 1)); {PREVIEW}; C.scene.vertex_ao_display.look = 'UNLIT'")
    assert window.pixel(SPOT) == displayed(0.5)
    window("add_texture(add_material((1, 1, 1, 1)), (1, 0.5, 0, 1))")
    expected = displayed(0.5, 0.5 * 0.214, 0)  # the image is in sRGB
    assert window.pixel(SPOT) == expected
    window("bpy.ops.object.use_vertex_ao_in_material()")
    assert window.pixel(SPOT) == expected


def test_it_shows_modifiers_instances_and_mirrored_objects(window):
    window(f"paint((0, 0, 0, 1)); {PREVIEW}; C.object.scale = (-0.5, 0.5, 0.5)")
    window("space().shading.show_backface_culling = True")
    assert window.pixel(SPOT) == displayed(0)
    window("space().shading.show_backface_culling = False")
    window("array = C.object.modifiers.new('Array', 'ARRAY')")
    assert window.pixel((-0.8, 0.3, 0)) == displayed(0)
    window("""
group = bpy.data.collections.new('Group'); group.objects.link(C.object)
bpy.ops.object.collection_instance_add(collection=group.name, location=(0, 1.2, 0))""")
    assert window.pixel((0.3, 1.5, 0)) == displayed(0)
    window("bpy.data.objects['Floor'].hide_set(True)")
    assert window.pixel(SPOT) != displayed(0)


def test_it_follows_edits_and_keeps_its_buffers_otherwise(window):
    window(f"paint((0, 0, 0, 1)); {PREVIEW}")
    cache = "module('ui.overlays.preview').cache"
    surface = f"next(iter({cache}._view_layers.values())).baked[0].surface"
    assert window.pixel(SPOT) == displayed(0)
    window(f"first = {surface}; C.object.location.y = 0.4; look_at((0.7, 0, 0), 6.5)")
    assert window.pixel((0.3, 1.2, 0)) == displayed(0)
    assert window(f"{surface} is first")

    window("bpy.ops.object.mode_set(mode='EDIT'); bpy.ops.mesh.select_all(action='SELECT')")
    window("bpy.ops.transform.translate(value=(0, -1.5, 0))")
    assert window.pixel((0.3, -1.3, 0)).max() < 25
    assert window.pixel((0.3, 1.2, 0)).min() > 45
    window("bpy.ops.object.mode_set(mode='OBJECT')")
    assert window.pixel((0.3, -1.3, 0)) == displayed(0)


def test_it_follows_a_sculpt_stroke(window):
    window("bpy.ops.object.mode_set(mode='EDIT'); bpy.ops.mesh.select_all(action='SELECT')")
    window("bpy.ops.mesh.subdivide(number_cuts=5); bpy.ops.object.mode_set(mode='SCULPT')")
    window(f"paint((0, 0, 0, 1)); {PREVIEW}")
    need_a_brush(window, "sculpt")
    window.drag((0, 0.3, 0), (0.6, 0.3, 0))
    window.point_at(*window("middle('UI')"))
    assert window("max(vertex.co.z for vertex in C.object.data.vertices)") > 0.01
    assert window.pixel(SPOT) == displayed(0)


def test_it_follows_painting(window):
    window(f"paint((0, 0, 0, 1)); {PREVIEW}; bpy.ops.object.mode_set(mode='VERTEX_PAINT')")
    need_a_brush(window, "vertex_paint")
    window("C.tool_settings.vertex_paint.brush.color = (1, 1, 1)")
    window("""
paint_settings = C.tool_settings.vertex_paint if bpy.app.version >= (5, 0) else C.tool_settings
paint_settings.unified_paint_settings.color = (1, 1, 1)""")
    assert window.pixel(SPOT) == displayed(0)
    window.drag((0, 0.5, 0), (0.5, 0.5, 0))
    window.point_at(*window("middle('UI')"))
    assert window.pixel(SPOT).min() > 50


def test_a_leaf_card_shows_what_is_behind_its_holes(window):
    window(f"paint((0, 0, 0, 1)); {PREVIEW}; card = add_grid('Card', 2, 1, height=0.5)")
    window("paint((1, 1, 1, 1), obj='Card')")
    assert window.pixel(SPOT) == displayed(1)
    window("add_texture(add_material((1, 1, 1, 1), 'Card'), (1, 1, 1, 0.2))")
    assert window.pixel(SPOT) == displayed(0)
    window("C.object.hide_set(True)")
    assert window.pixel(SPOT) == pytest.approx(window.pixel((-1.3, 0.3, 0)), abs=3)


def test_it_follows_animation(window):
    window(f"paint((0, 0, 0, 1)); {PREVIEW}")
    window("""
lift = C.object.modifiers.new('Shift', 'DISPLACE'); lift.direction, lift.mid_level = 'Y', 0
for frame in (1, 2):
    lift.strength = frame - 1; lift.keyframe_insert('strength', frame=frame)
C.scene.frame_set(1)""")
    assert window.pixel((0.3, 1.6, 0)) != displayed(0)
    window("C.scene.frame_set(2)")
    assert window.pixel((0.3, 1.6, 0)) == displayed(0)


def test_an_outline_shell_does_not_hide_its_model_and_other_objects_still_do(window):
    window(f"paint((0, 0, 0, 1)); {PREVIEW}")
    window("""
bpy.ops.mesh.primitive_cube_add(scale=(1.1, 1.1, 0.1)); C.object.data.flip_normals()
draft = bmesh.new(); draft.from_mesh(C.object.data)  # open underneath, as the shell of a street is
draft.faces.remove(min(draft.faces, key=lambda face: face.calc_center_median().z))
draft.to_mesh(C.object.data)
bpy.data.materials[add_material((0, 0, 0, 1), C.object.name)].use_backface_culling = True
paint((1, 0, 0, 1), obj=C.object.name)""")
    assert window.pixel(SPOT) == displayed(0)
    window("lid = add_grid('Lid', 1, 1, height=0.5)")
    assert window.pixel((0.3, 0.3, 0.5)).min() > 100


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("kind", ["baked", "unbaked", "sunk", "over a leaf card"])
def test_selection_outlines_show_over_it(window, kind, width):
    theme = "C.preferences.themes[0].view_3d"
    window(f"paint((0, 0, 0, 1)); {theme}.outline_width = {width}")
    if kind == "over a leaf card":
        window("add_texture(add_material((1, 1, 1, 1)), (1, 1, 1, 0.8))")
    window(f"bpy.ops.mesh.primitive_monkey_add(size=1, location=(0, 0, {0.6 * (kind != 'sunk')}))")
    window("look_at((0.8, 0, 0), 6, 0.5, 0.3); space().overlay.show_object_origins = False")
    if kind != "unbaked":
        window("paint((1, 1, 1, 1), obj=C.object.name)")

    def orange():
        red, green, blue = window.region("WINDOW").astype(int).transpose(2, 0, 1)
        return (red > green + 30) & (green > blue + 60)

    before = orange()
    window(PREVIEW)
    after = orange()
    assert window.pixel((0.8, -0.8, 0)) == displayed(0)
    window("bpy.ops.object.select_all(action='DESELECT')")
    outline = before & ~orange()
    window(f"{theme}.outline_width = 1")
    assert outline.sum() > 200
    assert after[outline].mean() > 0.99


@pytest.mark.parametrize("perspective", ["PERSP", "ORTHO"])
def test_outlines_do_not_speckle_faces_that_coincide_and_still_part_near_from_far(
    window, perspective
):
    window("bpy.data.objects.remove(bpy.data.objects['Ceiling']); paint((0, 0, 0, 1))")
    for name, size, cuts, height in (("Twin", 1.9, 7, 0), ("Lid", 0.4, 1, 0.8)):
        window(f"add_grid({name!r}, {size}, {cuts}, {height}).select_set(True)")
        window(f"paint((0, 0, 0, 1), obj={name!r})")
    window("bpy.data.objects['Twin'].rotation_euler.z = 0.03; look_at((0.8, 0, 0), 6, 0.3, 0.3)")
    window("space().overlay.show_floor = space().overlay.show_cursor = False")
    window("space().overlay.show_axis_x = space().overlay.show_axis_y = False")
    window(f"space().region_3d.view_perspective = {perspective!r}")

    def lit_pixels(position):
        x, y = window(f"on_screen({position!r})")
        return int((window.screen()[y - 12 : y + 12, x - 12 : x + 12, 0] > 200).sum())

    spots = [(x, y, 0) for x in (-0.65, 0.65) for y in (-0.65, 0.65)]
    speckles = sum(map(lit_pixels, spots))
    window(PREVIEW)
    left, outline = sum(map(lit_pixels, spots)), lit_pixels((0.2, 0, 0.8))
    window("space().overlay.show_floor = space().overlay.show_cursor = True")
    window("space().overlay.show_axis_x = space().overlay.show_axis_y = True")
    window("space().region_3d.view_perspective = 'PERSP'")
    assert speckles > 50
    assert (left, outline > 30) == (0, True)


def test_the_preview_shows_each_packed_channel_alone(window):
    window("C.scene.vertex_ao.pack = True")
    window.bake()
    for channel, expected in zip("RGBA", (0.25, 0.5, 1, 0), strict=True):
        window(f"C.scene.vertex_ao_display.packed_channel = {channel!r}")
        assert window.pixel(SPOT) == displayed(expected)
    window("C.scene.vertex_ao_display.packed_channel = 'RGB'")
    assert window.pixel(SPOT) == displayed(0.25, 0.5, 1)


def test_the_preview_shows_light_in_colour_and_the_panel_its_settings(window):
    window("bpy.data.objects['Ceiling'].hide_render = True; C.scene.vertex_ao.map = 'LIGHT'")
    window(
        "sun = bpy.data.lights.new('Sun', 'SUN'); sun.energy, sun.color = np.pi, (0.8, 0.4, 0.1)"
    )
    window(
        "C.scene.collection.objects.link(bpy.data.objects.new('Sun', sun)); C.scene.world = None"
    )
    window.bake()
    assert window.pixel(SPOT) == displayed(0.8, 0.4, 0.1)
    shown = dict(window.buttons()).keys()
    assert "bounces" in shown
    assert not {"channel", "distance"} & shown
    window("C.scene.vertex_ao.exposure = 3")
    assert window.pixel(SPOT) == displayed(1, 0.5, 0.125)


def test_the_unlit_look_shows_light_as_an_export_delivers_it(window, tmp_path):
    window("bpy.data.objects['Ceiling'].hide_render = True; C.scene.vertex_ao.map = 'LIGHT'")
    window("sun = bpy.data.lights.new('Sun', 'SUN'); sun.energy = np.pi / 2; C.scene.world = None")
    window("C.scene.collection.objects.link(bpy.data.objects.new('Sun', sun))")
    window("glow = bpy.data.materials.new('Glow'); glow.use_nodes = True")
    window("inputs = glow.node_tree.nodes['Principled BSDF'].inputs")
    window("inputs['Base Color'].default_value = 0.4, 0.8, 0.2, 1")
    window("inputs['Emission Color'].default_value = 0.5, 0, 0, 1")
    window("inputs['Emission Strength'].default_value = 1; C.object.data.materials.append(glow)")
    window.bake()
    window("C.scene.vertex_ao_display.look = 'UNLIT'")
    for times_base_color in (False, True):
        window(f"C.scene.vertex_ao.times_base_color = {times_base_color}")
        assert window.pixel(SPOT) == displayed(0.7, 0.4, 0.1)

    window("C.scene.vertex_ao.exposure = 3")
    window(f"bpy.ops.export_scene.vertex_ao(filepath={str(tmp_path / 'a.glb')!r})")
    assert "Fit Exposure" in window.texts()
