"""The Unlit look shows a material as an engine shows its export."""

import numpy as np
import pytest
from real_window import SPOT, displayed

from vertex_ao.hosts import srgb

UNLIT = "C.window_manager.vertex_ao.preview = True; C.scene.vertex_ao_display.look = 'UNLIT'"
STRIPES = """
def add_stripes(material, socket, **options):
    '''Red for U below 0.5, and green above.'''
    tree = bpy.data.materials[material].node_tree
    node = tree.nodes.new('ShaderNodeTexImage')
    image = bpy.data.images.new('Stripes', 2, 1)
    image.pixels = 1, 0, 0, 1, 0, 1, 0, 1
    for name, value in {'image': image, **options}.items():
        setattr(node, name, value)
    tree.links.new(node.outputs['Color'], tree.nodes['Principled BSDF'].inputs[socket])
"""
INPUTS = "bpy.data.materials[material].node_tree.nodes['Principled BSDF'].inputs"


def bake_half_of_full_light(window):
    window("bpy.data.objects['Ceiling'].hide_render = True; C.scene.vertex_ao.map = 'LIGHT'")
    window("sun = bpy.data.lights.new('Sun', 'SUN'); sun.energy = np.pi / 2; C.scene.world = None")
    window("C.scene.collection.objects.link(bpy.data.objects.new('Sun', sun))")
    window.bake()
    window(UNLIT)


def test_dark_shades_follow_the_srgb_curve(window):
    window(UNLIT)
    for level in (12, 20, 40, 128):
        window(f"paint(({float(srgb.decode(np.array(level / 255)))},) * 3 + (1,))")
        assert window.pixel(SPOT) == pytest.approx([level] * 3, abs=1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (0.7, 0.3, 0)),
        ({"interpolation": "Closest"}, (1, 0, 0)),
        ({"extension": "EXTEND"}, (0, 1, 0)),
        ({"extension": "MIRROR"}, (0.3, 0.7, 0)),
    ],
)
def test_an_image_is_filtered_and_wrapped_as_its_node_says(window, options, expected):
    # With anisotropic filtering, Debian 13's llvmpipe draws black where a coordinate is constant.
    window("C.preferences.system.anisotropic_filter = 'FILTER_0'")
    window(f"{STRIPES}\nadd_stripes(add_material((1, 1, 1, 1)), 'Base Color', **{options})")
    window("for each in C.object.data.uv_layers[0].uv: each.vector.x += 0.75")  # SPOT is at 1.4
    window(f"paint((1, 1, 1, 1)); {UNLIT}")
    assert window.pixel(SPOT) == displayed(*expected)


@pytest.mark.parametrize(
    ("change", "opacity"),
    [
        (f"{INPUTS}['Alpha'].default_value = 0.25", 0.25),
        (f"{INPUTS}['Transmission Weight'].default_value = 1", 2 / 3),
        ("add_texture(material, (1, 0, 0, 0.4))", 0.4),
    ],
    ids=["alpha", "glass", "image"],
)
def test_a_pane_blends_with_what_is_behind_it(window, change, opacity):
    window("paint((0, 0, 1, 1)); pane = add_grid('Pane', 2, 1, height=0.5)")
    window("paint((1, 1, 1, 1), obj='Pane'); material = add_material((1, 0, 0, 1), 'Pane')")
    window(f"{change}; {UNLIT}")
    assert window.pixel(SPOT) == displayed(opacity, 0, 1 - opacity)


@pytest.mark.parametrize("base", [0, 0.4])
def test_an_image_glows_beside_the_lit_base_color(window, base):
    window(f"{STRIPES}\nmaterial = add_material(({base}, {base}, {base}, 1))")
    window("add_stripes(material, 'Emission Color', interpolation='Closest')")
    window(f"{INPUTS}['Emission Strength'].default_value = 0.5")
    bake_half_of_full_light(window)
    assert window.pixel(SPOT) == displayed(*np.add(base / 2, (0, 0.5, 0)))
    assert window.pixel((-0.3, 0.3, 0)) == displayed(*np.add(base / 2, (0.5, 0, 0)))


def test_a_plain_glow_is_not_tinted_by_the_base_colors_image(window):
    window(f"{STRIPES}\nmaterial = add_material((1, 1, 1, 1))")
    window("add_stripes(material, 'Base Color', interpolation='Closest')")
    window(f"{INPUTS}['Emission Color'].default_value = 0, 0, 0.3, 1")
    window(f"{INPUTS}['Emission Strength'].default_value = 1")
    bake_half_of_full_light(window)
    assert window.pixel(SPOT) == displayed(0, 0.5, 0.3)


def test_light_without_a_material_falls_on_blenders_gray(window):
    bake_half_of_full_light(window)
    assert window.pixel(SPOT) == displayed(0.4)
