"""Baked light against closed forms and against converged Cycles."""

import math

import bpy
import levels
import numpy as np
import pytest
import scenes
from checks import near
from light_cases import CASES
from lit_scenes import cycles_light, image_node, lamp, room, shader, world
from shaders import Shader

import vertex_ao
from vertex_ao.hosts.blender.data import shader_group

pytestmark = pytest.mark.usefixtures("registered")
WARM = (1, 0.7, 0.4)


def light(obj, **settings):
    vertex_ao.bake([obj], map="LIGHT", **settings)
    return scenes.colors(obj, "Light")[:, :3]


def _environment(turn):
    pixels = np.zeros((32, 64, 3))
    pixels[16:] = (0.1, 0.15, 0.3)
    pixels[22:27, 10:15] = (40, 30, 20)
    tree = world(strength=0.7)
    node = image_node(tree, "ShaderNodeTexEnvironment", pixels, tree.nodes["Background"].inputs[0])
    node.interpolation = "Closest"
    if turn:
        mapping = tree.nodes.new("ShaderNodeMapping")
        mapping.inputs["Rotation"].default_value = (0.2, 0, turn)
        tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"], mapping.inputs[0])
        tree.links.new(mapping.outputs[0], node.inputs[0])


def _glowing(textured=False, shadow=True):
    panel = scenes.plane("Panel", 1.5, location=(1, 0, 2))
    node = shader(panel, Emission_Color=(*WARM, 1), Emission_Strength=4)
    panel.visible_shadow = shadow
    if textured:
        pixels = np.array([[(1, 0, 0), (0, 0, 2)]], float)
        image = image_node(
            node.id_data, "ShaderNodeTexImage", pixels, node.inputs["Emission Color"]
        )
        image.interpolation = "Closest"


def _through_alpha():
    lamp("SUN", energy=3, angle=0.6)
    shader(scenes.plane("Veil", 2, location=(1, 0, 1.5)), Alpha=0.6)


def _many():
    for x, y, hue in np.random.default_rng(2).uniform((-4, -4, 0), (4, 4, 1), (60, 3)):
        lamp("POINT", (x, y, 1.5), energy=8, color=(hue, 1 - hue, 0.5), shadow_soft_size=0.2)


SOURCES = {
    "sun": lambda: lamp("SUN", rotation=(0.5, 0.3, 0), energy=3, color=WARM, angle=0.5),
    "point": lambda: lamp("POINT", (1, 0, 2), energy=120, color=WARM, shadow_soft_size=0.5),
    "ball": lambda: lamp(
        "POINT", (1, 0, 2), energy=120, shadow_soft_size=0.7, use_soft_falloff=False
    ),
    "spot": lambda: lamp(
        "SPOT",
        (1, 0, 2.5),
        (0, 0.3, 0),
        energy=200,
        spot_size=1.4,
        spot_blend=0.6,
        shadow_soft_size=0.4,
    ),
    "area": lambda: lamp(
        "AREA", (1, 0, 2), (0.3, 0.3, 0), energy=40, shape="RECTANGLE", size=2, size_y=1
    ),
    "disc with spread": lambda: lamp(
        "AREA", (1, 0, 2), energy=15, shape="DISK", size=1.5, spread=1.5
    ),
    "world": lambda: world(WARM, 0.8),
    "environment": lambda: _environment(0),
    "turned environment": lambda: _environment(2),
    "emission": _glowing,
    "textured emission": lambda: _glowing(textured=True),
    "emission that casts nothing": lambda: _glowing(shadow=False),
    "alpha": _through_alpha,
    "sixty lamps": _many,
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.slow
def test_each_kind_of_light_matches_cycles(source):
    floor = scenes.plane("Floor", 4, 40)
    shader(floor)
    shader(scenes.cube("Crate", 0.6, location=(0, 0, 0.8)), (0.2, 0.3, 0.9))
    SOURCES[source]()
    expected = cycles_light(floor, samples=1024)
    assert expected.max() > 0.3
    assert np.sqrt(np.mean((light(floor) - expected) ** 2)) < 0.02


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_however_a_scene_is_shaded_its_light_matches_cycles(case):
    floor = scenes.plane("Floor", 2, 9)
    shader(floor)
    CASES[case]()
    ours, expected = light(floor), cycles_light(floor, samples=256)
    assert expected.max() > 0.1
    x, y, _ = scenes.corner_positions(floor).T
    for quarter in (2 * (x > 0) + (y > 0) == each for each in range(4)):
        wanted = pytest.approx(expected[quarter].mean(axis=0), rel=0.12, abs=0.01)
        assert ours[quarter].mean(axis=0) == wanted


@pytest.mark.parametrize("bounces", [0, 2, 8])
@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.slow
def test_a_closed_room_with_coloured_walls_matches_cycles(bounces, joined):
    walls = room()
    lamp("POINT", (0.3, 0, 0.3), energy=60, shadow_soft_size=0.3)
    world(strength=5)  # none of which may leak in
    obj = scenes.join(*walls) if joined else walls[0]
    expected = cycles_light(obj, bounces, samples=512 if joined else 2048)
    # Cycles takes its samples in the very corners.
    inside = np.sort(np.abs(scenes.corner_positions(obj)), axis=1)[:, 1] < 1.99
    assert np.sqrt(np.mean((light(obj, bounces=bounces) - expected)[inside] ** 2)) < 0.02


@pytest.mark.parametrize("bounces", [0, 1, 8])
def test_a_glowing_room_gives_a_geometric_series(bounces):
    box = scenes.cube(flip=True)
    shader(box, (0.5, 0.25, 0), Emission_Color=(1, 1, 1, 1), Emission_Strength=0.4)
    expected = [0.4 * sum(albedo**n for n in range(bounces + 1)) for albedo in (0.5, 0.25, 0)]
    assert light(box, bounces=bounces).mean(axis=0) == near(expected, 0.01)


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
def test_a_sun_on_a_smooth_ball(method):
    ball = scenes.ball(subdivisions=4)
    lamp("SUN", energy=math.pi, angle=0)
    assert light(ball, method=method)[:, 0] == near(
        scenes.corner_positions(ball)[:, 2].clip(0), 0.04
    )


@pytest.mark.parametrize(("data_type", "expected"), [("FLOAT_COLOR", 3), ("BYTE_COLOR", 1)])
def test_light_above_one_never_wraps_and_exposure_brings_it_back(data_type, expected):
    floor = scenes.plane()
    lamp("SUN", energy=3 * math.pi)
    assert light(floor, data_type=data_type) == near(expected, 0.01)
    scenes.select(floor)
    bpy.context.scene.vertex_ao.map = "LIGHT"
    bpy.context.scene.vertex_ao.exposure = -2
    assert scenes.ao(floor, "Light") == near(0.75, 0.01)


def test_times_the_base_colour_keeps_faces_apart():
    floor = scenes.plane(cuts=2)
    shader(floor, (1, 0.5, 0), Emission_Color=(0, 0, 1, 1), Emission_Strength=0.3)
    node = shader(floor)
    image_node(
        node.id_data, "ShaderNodeTexImage", np.full((2, 2, 3), 0.25), node.inputs["Base Color"]
    )
    floor.data.polygons[0].material_index = 1
    world(strength=0.8)
    expected = np.array([(0.2, 0.2, 0.2)] * 4 + [(0.8, 0.4, 0.3)] * 12)
    assert light(floor, times_base_color=True) == near(expected, 0.005)


def test_a_bake_does_not_feed_on_the_one_before():
    walls = scenes.join(*room(4))
    lamp("POINT", (0, 0, 0), energy=60)
    first = light(walls)
    scenes.select(walls)
    bpy.ops.object.use_vertex_ao_in_material(map="LIGHT")
    assert vertex_ao.stale() == []
    assert np.array_equal(light(walls), first)


def _our_group(s):
    return s.node("Group", node_tree=shader_group.group_for(shader_group.Source("Light"), "RGB"))


SHOWN_BAKES = {
    "color attribute": lambda s: s.node("VertexColor", layer_name="Light"),
    "attribute": lambda s: s.node("Attribute", attribute_name="Light"),
    "default attribute": lambda s: s.node("VertexColor"),
    "our group": _our_group,
    "through cycles": lambda s: s.node("Gamma", s.node("VertexColor", layer_name="Light"), 0.9),
    "our group through cycles": lambda s: s.node("Gamma", _our_group(s), 0.9),
    "default attribute through cycles": lambda s: s.node("Gamma", s.node("VertexColor"), 0.9),
}


@pytest.mark.parametrize("case", SHOWN_BAKES)
def test_a_material_that_shows_the_bake_lights_no_other(case):
    box, _ = scenes.cube(size=4, flip=True), lamp("POINT", (0, 0, 0), energy=60)
    shown = Shader(box)
    shown.principled.inputs["Specular IOR Level"].default_value = 0
    first = light(box)
    shown.feed(shown.surface, SHOWN_BAKES[case](shown))
    assert light(box) == near(first, 0.005)
    assert vertex_ao.stale() == []
    vertex_ao.bake([box], map="LIGHT", attribute="Night")
    assert scenes.colors(box, "Night")[:, :3] == near(first, 0.005)


def test_a_glow_beside_the_shown_bake_still_lights():
    box = scenes.cube(flip=True)
    shown = Shader(box)
    bake = shown.node("VertexColor", layer_name="Light")
    shown.feed(shown.surface, shown.node("MixRGB", 1, bake, (0.4, 0.4, 0.4, 1), blend_type="ADD"))
    for _ in range(2):
        assert light(box, bounces=0) == near(0.4, 0.01)


def test_times_the_base_colour_takes_procedural_colours_and_keeps_a_bright_glow():
    floor, _ = scenes.plane(cuts=2), world(strength=0.5)
    s = Shader(floor)
    # Without the shift the floor would lie on a border of the cells, and rounding would decide.
    shifted = s.node("VectorMath", s.node("TexCoord"), (0, 0, 0.25))
    checker = s.node("TexChecker", shifted, (1, 0, 0, 1), (0, 1, 0, 1), 2)
    s.feed(s.principled.inputs["Base Color"], checker)
    s.principled.inputs["Emission Color"].default_value = (0, 0, 1, 1)
    s.principled.inputs["Emission Strength"].default_value = 10
    middle = [each.index for each in floor.data.loops if each.vertex_index == 4]
    assert light(floor, times_base_color=True)[middle] == near(
        np.tile((0.25, 0.25, 10), (4, 1)), 0.01
    )
    for corner in floor.data.loops:  # with a seam round each face, no two corners share a colour
        floor.data.uv_layers[0].uv[corner.index].vector.x += corner.index // 4
    found = light(floor, times_base_color=True).reshape(4, 4, 3)
    red, green = (0.5, 0, 10), (0, 0.5, 10)
    first, second = (red, green) if found[0, 0, 0] > 0.25 else (green, red)
    assert found == near(np.array([first, second, second, first])[:, None].repeat(4, 1), 0.01)


def test_copies_of_one_mesh_are_multiplied_by_the_colours_of_their_own_places():
    left, _ = scenes.plane("Left", location=(-5, 0, 0)), world()
    right, s = scenes.link("Right", left.data, (5, 0, 0)), Shader(left)
    across = s.node("SeparateXYZ", s.node("NewGeometry"))
    s.feed(s.principled.inputs["Base Color"], s.node("MapRange", across, -10, 10))
    report = vertex_ao.bake_to_copy([left, right], map="LIGHT", times_base_color=True)
    means = [scenes.ao(bpy.data.objects[name], "Light").mean() for name in sorted(report.copies)]
    assert means == near([0.25, 0.75], 0.01)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="the working space is new in Blender 5")
def test_bytes_keep_their_channels_apart_in_another_working_space():
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    floor, ceiling = scenes.floor_and_ceiling()
    vertex_ao.bake([floor], distance=1, channel="G", data_type="BYTE_COLOR")
    stored = np.array([each.color_srgb for each in floor.data.color_attributes["AO"].data])
    assert stored.mean(axis=0) == near((1, 0.537, 1, 1), 0.02)
    lamp("SUN", energy=math.pi, color=(0.5, 0.4, 0.3)), bpy.data.objects.remove(ceiling)
    assert light(floor, data_type="BYTE_COLOR").mean(axis=0) == near((0.5, 0.4, 0.3), 0.01)


def test_lamps_that_do_not_render_are_left_out_and_instanced_ones_count():
    floor, kit = scenes.plane(), scenes.collection("Kit", linked=False)
    lamp("SUN", energy=9).hide_render = True
    sun = lamp("SUN", energy=math.pi / 4)
    bpy.context.scene.collection.objects.unlink(sun)
    kit.objects.link(sun)
    levels.instance(kit), levels.instance(kit)
    assert light(floor) == near(0.5, 0.005)


def test_a_dark_scene_says_why():
    assert "no lamp" in vertex_ao.bake([scenes.plane()], map="LIGHT").notes[0].text


def test_lamps_the_world_and_colours_outdate_a_bake():
    floor, sun, sky = scenes.plane("Floor"), lamp("SUN", energy=math.pi), world(strength=0)
    wall = shader(scenes.cube(location=(90, 0, 0)))
    light(floor)
    for change, expected in (
        (lambda: setattr(sun.data, "energy", math.pi / 2), 0.5),
        (lambda: setattr(sun.rotation_euler, "x", math.pi / 3), 0.25),
        (lambda: setattr(sky.nodes["Background"].inputs[1], "default_value", 0.5), 0.75),
        (lambda: setattr(wall.inputs[0], "default_value", (1, 0, 0, 1)), 0.75),
    ):
        assert vertex_ao.stale() == []
        change()
        assert vertex_ao.stale() == ["Floor"]
        bpy.ops.object.rebake_vertex_ao()
        assert scenes.ao(floor, "Light") == near(expected, 0.01)


@pytest.mark.parametrize(("side", "size"), [(64, 2), (1024, 1), (2048, 8)])
def test_a_small_mark_in_a_map_of_emission_keeps_its_power_and_its_place(side, size):
    floor, s = scenes.plane("Floor", 2, 16), Shader(scenes.plane(location=(0, 0, 1)))
    pixels, start = np.zeros((side, side, 3), np.float32), side // 5
    pixels[start : start + size, start : start + size] = 1
    emission = s.node("Emission", None, (side / size) ** 2)
    image_node(s.tree, "ShaderNodeTexImage", pixels, emission.inputs[0])
    s.feed(s.surface, emission)
    spot = 2 * (start + size / 2) / side - 1
    squares = np.square(scenes.corner_positions(floor) - (spot, spot, 1)).sum(axis=1)
    ratios = light(floor, bounces=0)[:, 0] / (4 / math.pi / squares**2)
    assert ratios.mean() == near(1, 0.02)
    assert ratios.std() < 0.05
