"""The map Base Color, and the colours of Times Base Color, against closed forms and Cycles."""

import bpy
import numpy as np
import pytest
import scenes
from checks import near
from lit_scenes import cycles_light, lamp, shader, world
from shaders import Shader, image

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")
NAME = "Base Color"
RED, BLUE = (1, 0, 0), (0, 0, 1)
METHODS = ["SURFACE", "VERTEX"]


def base_color(obj, **settings):
    vertex_ao.bake([obj], map="BASE_COLOR", **settings)
    return scenes.colors(obj, NAME)[:, :3]


def times_base_color(obj):
    world()
    vertex_ao.bake([obj], map="LIGHT", times_base_color=True)
    return scenes.colors(obj, "Light")[:, :3]


def sheet(cuts):
    """Its UVs go from 0 to 1."""
    obj = scenes.plane(cuts=cuts)
    set_uvs(obj, scenes.corner_positions(obj)[:, :2] / 2 + 0.5)
    return obj


def set_uvs(obj, uvs):
    layer = obj.data.uv_layers.active or obj.data.uv_layers.new()
    layer.uv.foreach_set("vector", np.ravel(uvs))


def textured(obj, pixels, through=lambda _, node: node, interpolation="Linear", **options):
    nodes = Shader(obj)
    picture = image(np.ones(np.shape(pixels)[:2]), pixels, **options)
    node = nodes.node("TexImage", image=picture, interpolation=interpolation)
    nodes.feed(nodes.principled.inputs[NAME], through(nodes, node))
    return node


def of_faces(obj, values):
    return np.repeat(values, [len(face.vertices) for face in obj.data.polygons], axis=0)


def checkered(obj):
    """Red and blue materials in turn. Returns the colour of each corner."""
    shader(obj, RED), shader(obj, BLUE)
    for face in obj.data.polygons:
        face.material_index = face.index % 2
    return of_faces(obj, [(RED, BLUE)[face.index % 2] for face in obj.data.polygons])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("modifier", [None, "MIRROR", "SUBSURF", "SOLIDIFY"])
def test_materials_do_not_bleed_into_each_other(method, modifier):
    floor = scenes.plane(cuts=3)
    floor.data.shade_smooth()
    for vertex in floor.data.vertices:
        vertex.co.x += 1
    expected = checkered(floor)
    if modifier:
        floor.modifiers.new("Modifier", modifier)
    assert base_color(floor, method=method) == near(expected, 0.002)


def test_neighbours_and_faces_that_meet_in_a_t_keep_their_own_colours():
    left, right = scenes.plane(cuts=1), scenes.plane(cuts=3, location=(2, 0, 0))
    shader(left, RED), shader(right, BLUE)
    vertex_ao.bake([left, right], map="BASE_COLOR")
    assert scenes.colors(left, NAME)[:, :3] == near(np.tile(RED, (4, 1)), 0.002)
    assert base_color(scenes.join(left, right)) == near(np.repeat([RED, BLUE], [4, 36], 0), 0.002)


def test_a_vertex_attribute_gets_the_mean_where_colours_meet():
    floor = scenes.plane(cuts=2)
    checkered(floor)
    middle = [vertex.co.length for vertex in floor.data.vertices].index(0)
    for method in METHODS:
        assert base_color(floor, method=method, domain="POINT")[middle] == near((0.5, 0, 0.5), 0.05)


PALETTES = {
    "surface": (base_color, {}),
    "vertex": (lambda obj: base_color(obj, method="VERTEX"), {}),
    "floats": (base_color, {"float_buffer": True}),
    "through cycles": (base_color, {"through": lambda s, node: s.node("Gamma", node, 1)}),
    "times": (times_base_color, {}),
    "times through cycles": (
        times_base_color,
        {"through": lambda s, node: s.node("Gamma", node, 1)},
    ),
}


@pytest.mark.parametrize("case", PALETTES)
def test_each_face_gets_its_own_texel_of_a_large_palette(case):
    bake, options = PALETTES[case]
    floor, random = sheet(4), np.random.default_rng(0)
    pixels, cells = random.integers(0, 2, (1024, 1024, 3)), random.integers(0, 1024, (16, 2))
    textured(floor, pixels, interpolation="Closest", **options)
    set_uvs(floor, of_faces(floor, (cells + 0.8) / 1024))
    assert bake(floor) == near(of_faces(floor, pixels[cells[:, 1], cells[:, 0]]), 0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_linear_filter_blends_texels(method):
    floor = sheet(8)
    textured(floor, np.array([[RED, BLUE]], float), float_buffer=True).extension = "EXTEND"
    blue = (scenes.corner_positions(floor)[:, 0] + 0.5).clip(0, 1)
    assert base_color(floor, method=method) == near(np.column_stack([1 - blue, 0 * blue, blue]))


def test_a_texture_that_is_finer_than_the_faces_gives_its_mean():
    floor = sheet(32)
    noise = np.random.default_rng(0).integers(0, 2, (1024, 1024, 1)) * np.ones(3)
    textured(floor, noise, interpolation="Closest")
    assert np.sqrt(np.mean((base_color(floor) - 0.5) ** 2)) < 0.05


NODES = {
    "noise": lambda s: s.node("TexNoise").outputs["Color"],
    "noise over uv": lambda s: s.node("TexNoise", s.node("UVMap")).outputs["Color"],
    "position": lambda s: s.node("TexGradient", s.node("NewGeometry").outputs["Position"]),
    "tinted bytes": lambda s: s.node(
        "MixRGB",
        1,
        s.node("TexImage", image=image(np.ones((64, 64)), _ramp()), extension="EXTEND"),
        (0.9, 0.5, 0.7, 1),
        blend_type="MULTIPLY",
    ),
    "paint": lambda s: s.node("VertexColor", layer_name="Paint"),
}


def _ramp():
    return np.stack(np.broadcast_arrays(*np.ogrid[:1:64j, :1:64j], 0.5), axis=-1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", NODES)
def test_nodes_match_the_colour_pass_of_cycles(case, method):
    floor = sheet(100)
    waves = 0.5 + 0.5 * np.sin(scenes.corner_positions(floor)[:, [0, 1, 0, 2]] * (9, 7, 4, 0))
    scenes.paint(floor, "Paint")
    floor.data.color_attributes["Paint"].data.foreach_set("color", waves.ravel())
    nodes = Shader(floor)
    nodes.principled.inputs["Specular IOR Level"].default_value = 0
    nodes.feed(nodes.principled.inputs[NAME], NODES[case](nodes))
    found, expected = base_color(floor, method=method), cycles_light(floor, 0, 1, ["COLOR"])
    assert expected.std() > 0.05
    assert np.sqrt(np.mean((found - expected) ** 2)) < 0.015


@pytest.mark.parametrize("case", ["plain", "image", "through cycles"])
def test_a_material_that_only_glows_has_the_colour_of_its_glow(case):
    floor, orange = sheet(1), (1, 0.5, 0)
    nodes, color, strength = Shader(floor), (*orange, 1), 3
    if case == "image":
        color = nodes.node("TexImage", image=image(np.ones((2, 2)), orange, float_buffer=True))
    elif case == "through cycles":
        color, strength = nodes.node("Gamma", (1, 0.25, 0, 1), 0.5), 1
    nodes.feed(nodes.surface, nodes.node("Emission", color, strength))
    assert base_color(floor) == near(np.tile(orange, (4, 1)), 0.005)
    assert times_base_color(floor) == near(np.tile(orange, (4, 1)) * strength, 0.02)


def test_what_is_cut_out_or_buried_does_not_colour_what_shows():
    leaf, is_left = sheet(1), np.arange(64)[None] < 32
    colors = np.where(is_left[..., None], RED, BLUE)
    textured(leaf, colors, interpolation="Closest")
    block = scenes.cube(size=2, location=(1, 0, 0))
    block.scale.y = 2
    shader(block)
    assert base_color(scenes.join(leaf, block))[:4] == near(np.tile(RED, (4, 1)), 0.05)
    leaf = sheet(1)
    nodes = Shader(leaf)
    node = nodes.cut_out(is_left, image=image(is_left, colors))
    nodes.feed(nodes.principled.inputs[NAME], node)
    assert base_color(leaf) == near(np.tile(RED, (4, 1)), 0.1)


def test_add_detail_follows_the_edge_of_a_disc():
    floor, (y, x) = sheet(1), np.ogrid[-1:1:512j, -1:1:512j]
    textured(floor, np.where((np.hypot(x, y) < 0.6)[..., None], RED, BLUE))
    (name,) = vertex_ao.bake_to_copy([floor], map="BASE_COLOR", detail="AUTO").baked
    spots = np.random.default_rng(0).uniform((-1, -1, 0), (1, 1, 0), (1000, 3))
    outside = np.linalg.norm(spots, axis=1) - 0.6
    found = scenes.colors_at(bpy.data.objects[name], spots, NAME)[:, 2]
    assert found[abs(outside) > 0.03] == near(1.0 * (outside > 0)[abs(outside) > 0.03], 0.05)


def test_copies_with_the_detail_of_another_bake_keep_their_seams():
    floor, _ = scenes.plane(cuts=2), scenes.cube(size=0.5)
    checkered(floor)
    vertex_ao.bake_to_copy([floor], detail="AUTO", distance=0.5)
    copy = bpy.data.objects[vertex_ao.bake_to_copy([floor], map="BASE_COLOR").baked[0]]
    expected = of_faces(copy, [(RED, BLUE)[face.material_index] for face in copy.data.polygons])
    assert len(expected) > 100
    assert scenes.colors(copy, NAME)[:, :3] == near(expected, 0.002)


def test_linked_duplicates_that_touch_keep_their_colours():
    first = scenes.plane(cuts=2)
    expected = checkered(first)
    vertex_ao.bake([first, scenes.link("Second", first.data, (2, 0, 0))], map="BASE_COLOR")
    assert scenes.colors(first, NAME)[:, :3] == near(expected, 0.002)


@pytest.mark.parametrize("layer", [NAME, ""])
@pytest.mark.parametrize("power", [None, 1.0])
def test_it_does_not_read_its_own_bake_back(layer, power):
    floor = scenes.plane()
    nodes = Shader(floor)
    own = nodes.node("VertexColor", layer_name=layer)
    own = own if power is None else nodes.node("Gamma", own, power)
    product = nodes.node("MixRGB", 1, own, (0.5, 0.25, 1, 1), blend_type="MULTIPLY")
    nodes.feed(nodes.principled.inputs[NAME], product)
    for _ in range(2):
        assert base_color(floor) == near(np.tile((0.5, 0.25, 1), (4, 1)), 0.002)
        assert vertex_ao.stale() == []


def test_use_in_material_shows_the_bake_in_place_of_the_colour():
    floor, other = scenes.plane(), scenes.plane("Other", location=(5, 0, 0))
    shader(floor, (0.5, 0.5, 0.5))
    other.data.materials.append(floor.active_material)
    toned = base_color(floor, contrast=2)
    scenes.select(floor)
    bpy.ops.object.use_vertex_ao_in_material(map="BASE_COLOR")
    assert vertex_ao.stale() == []
    assert np.array_equal(base_color(floor, contrast=2), toned)
    assert cycles_light(floor, 0, 1, ["COLOR"]) == near(0.25, 0.002)
    assert cycles_light(other, 0, 1, ["COLOR"]) == near(0.5, 0.002)
    scenes.select(floor)
    bpy.ops.object.remove_vertex_ao_from_material()
    assert cycles_light(floor, 0, 1, ["COLOR"]) == near(0.5, 0.002)


def test_only_its_materials_outdate_it():
    floor, crate, bulb = sheet(2), scenes.cube(size=0.5), lamp("POINT")
    node = textured(floor, np.full((512, 512, 3), RED))
    base_color(floor)
    crate.location.x = bulb.location.x = floor.location.y = 0.4
    assert vertex_ao.stale() == []
    node.image.pixels.foreach_set(np.tile(np.float32((*BLUE, 1)), 512 * 512))
    assert vertex_ao.stale() == [floor.name]
    bpy.ops.object.rebake_vertex_ao()
    assert scenes.colors(floor, NAME)[:, :3] == near(np.tile(BLUE, (16, 1)), 0.002)
    assert vertex_ao.stale() == []
    node.interpolation = "Closest"
    assert vertex_ao.stale() == [floor.name]
