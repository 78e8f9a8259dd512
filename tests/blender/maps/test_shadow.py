"""The map Shadow against closed forms, and against the ratio of two bakes of Cycles."""

import math

import bpy
import numpy as np
import pytest
import scenes
from checks import near
from lit_scenes import cycles_light, lamp, shader, world
from shaders import Shader

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")
METHODS = ["SURFACE", "VERTEX"]


def shadow(obj, **settings):
    vertex_ao.bake([obj], map="SHADOW", **settings)
    return scenes.ao(obj, "Shadow")


def half_roof(height=1):
    """It covers all that has an X above 0."""
    return scenes.plane("Roof", 40, location=(20, 0, height))


@pytest.mark.parametrize("method", METHODS)
def test_the_penumbra_of_an_edge_is_the_hidden_segment_of_the_sun(method):
    floor, _, angle = scenes.plane(cuts=40), half_roof(3), 0.4
    lamp("SUN", angle=angle)
    across = (scenes.corner_positions(floor)[:, 0] / (3 * math.tan(angle / 2))).clip(-1, 1)
    expected = (np.arccos(across) - across * np.sqrt(1 - across**2)) / math.pi
    assert shadow(floor, method=method, quality="HIGH") == near(expected, 0.02)


def test_lamps_count_by_their_light_and_nothing_else_counts():
    floor, _, _ = scenes.plane(cuts=2), scenes.plane("Roof", 4, location=(0, 0, 4)), world()
    shader(scenes.cube(location=(0, 4, 1)), Emission_Color=(1, 1, 1, 1), Emission_Strength=9)
    lamp("SUN", energy=3)
    lamp("SUN", rotation=(0, math.pi / 3, 0), energy=2)
    assert shadow(floor) == near(1 / (1 + 3), 0.01)


@pytest.mark.parametrize("method", METHODS)
def test_it_is_1_where_no_lamp_would_shine(method):
    floor, _ = scenes.plane(cuts=2), scenes.ceiling()
    assert shadow(floor, method=method) == near(1, 1e-4)
    lamp("SUN", rotation=(math.pi, 0, 0))
    lamp("SPOT", rotation=(math.pi, 0, 0))
    assert shadow(floor, method=method) == near(1, 1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("angle", [0, 0.2])
def test_a_ball_has_no_shadow_along_its_terminator(method, smooth, angle):
    ball = scenes.ball(subdivisions=3)
    ball.data.shade_smooth() if smooth else ball.data.shade_flat()
    lamp("SUN", rotation=(0.4, 0.3, 0), angle=angle)
    assert shadow(ball, method=method).min() > 0.95


def test_the_far_side_of_a_shaded_ball_lets_no_light_into_the_near_side():
    ball, _, _ = scenes.ball(subdivisions=2), scenes.ceiling(height=3), lamp("SUN", angle=0)
    values, cosines = shadow(ball), scenes.corner_positions(ball)[:, 2]
    assert values[cosines > -0.01].max() < 0.1
    assert values[cosines < -0.8].min() > 0.9


@pytest.mark.slow
def test_it_is_the_ratio_of_cycles_direct_light_with_and_without_the_casters():
    floor = scenes.plane("Floor", 4, 40)
    shader(floor)
    crate = scenes.cube("Crate", 0.6, location=(0, 0, 0.8))
    veil = scenes.plane("Veil", 1, location=(-0.8, 1, 0.7))
    shader(veil, Alpha=0.6)
    lamp("POINT", (1, 0, 2), energy=120, shadow_soft_size=0.5)
    lamp("AREA", (-1, 1, 2), (0.3, 0.3, 0), energy=40, size=1)
    lamp("SUN", rotation=(0.5, 0.3, 0), angle=0.5)
    values, lit = shadow(floor), cycles_light(floor, samples=1024, passes=["DIRECT"])
    crate.hide_render = veil.hide_render = True
    expected = (lit / cycles_light(floor, samples=1024, passes=["DIRECT"])).mean(axis=1)
    assert expected.min() < 0.5
    assert np.sqrt(np.mean((values - expected) ** 2)) < 0.015


def test_tints_and_ray_visibility_count():
    floor, roof, sun = scenes.plane(), scenes.ceiling(), lamp("SUN")
    nodes = Shader(roof)
    nodes.feed(nodes.surface, nodes.node("BsdfTransparent", (0.9, 0.3, 0, 1)))
    assert shadow(floor) == near(0.4, 0.01)
    sun.data.color = (0, 1, 0)
    assert shadow(floor) == near(0.3, 0.01)
    roof.visible_shadow = False
    assert shadow(floor) == near(1, 0.001)


def test_it_takes_a_channel_a_tone_a_factor_and_a_place_in_a_pack():
    floor, _, _ = scenes.plane(cuts=20), half_roof(), lamp("SUN", angle=0.6)
    alone, paint = shadow(floor), scenes.paint(floor, "Paint")
    vertex_ao.bake([floor], map="SHADOW", channel="G", strength=0.5, multiply_by="Paint")
    assert scenes.colors(floor, "Shadow")[:, 1] == near((1 + alone) / 2 * paint[:, 1], 1e-4)
    vertex_ao.bake([floor], pack=True, pack_a="SHADOW", distance=0.5)
    assert scenes.colors(floor, "Masks")[:, 0] == near(1, 0.001)
    assert scenes.colors(floor, "Masks")[:, 3] == near(alone, 0.04)
    bpy.data.objects["SUN"].rotation_euler.y = 0.3
    assert vertex_ao.stale() == [floor.name]
    with pytest.raises(ValueError, match="tile does not suit"):
        vertex_ao.bake([floor], pack=True, pack_a="SHADOW", tile=(True, False, False))


def test_add_detail_follows_a_sharp_shadow():
    floor, _ = scenes.plane(size=4), lamp("SUN", angle=0)
    scenes.plane("Sign", 1.5, location=(0, 0, 1))
    (name,) = vertex_ao.bake_to_copy([floor], map="SHADOW", detail="AUTO").baked
    spots = np.random.default_rng(0).uniform((-2, -2, 0), (2, 2, 0), (1000, 3))
    outside = np.abs(spots).max(axis=1) - 0.75
    found = scenes.colors_at(bpy.data.objects[name], spots, "Shadow")[:, 0]
    assert found[abs(outside) > 0.04] == near(1.0 * (outside > 0)[abs(outside) > 0.04], 0.05)


def test_lamps_and_casters_outdate_it_and_colours_do_not():
    floor, roof, sun = scenes.plane(cuts=4), half_roof(), lamp("SUN")
    node = shader(roof)
    shadow(floor)
    node.inputs["Base Color"].default_value = (1, 0, 0, 1)
    assert vertex_ao.stale() == []
    sun.rotation_euler.y = -1.2
    assert vertex_ao.stale() == [floor.name]
    bpy.ops.object.rebake_vertex_ao()
    assert scenes.ao(floor, "Shadow") == near(1, 0.01)
    roof.location.x = 0
    assert vertex_ao.stale() == [floor.name]
