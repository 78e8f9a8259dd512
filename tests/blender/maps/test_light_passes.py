"""The direct and the indirect pass of light, against closed forms and against those of Cycles."""

import bpy
import numpy as np
import pytest
import scenes
from checks import near
from lit_scenes import cycles_light, lamp, room, shader, world

import vertex_ao

pytestmark = pytest.mark.usefixtures("registered")


def light(obj, light_pass, **settings):
    vertex_ao.bake([obj], map="LIGHT", light_pass=light_pass, **settings)
    return scenes.colors(obj, "Light")[:, :3]


def rms(values):
    return np.sqrt(np.mean(values**2))


def open_room():
    """Lit by a lamp, a glowing panel and the sky, which comes in where the ceiling is missing."""
    floor, ceiling, *_ = room(16)
    bpy.data.objects.remove(ceiling)
    lamp("POINT", (0.5, 0, 0.5), energy=60, shadow_soft_size=0.3)
    panel = scenes.plane("Panel", 1, location=(-1, 0.5, 0))
    shader(panel, Emission_Color=(0.2, 0.4, 1, 1), Emission_Strength=3)
    world((1, 0.9, 0.7), 0.8)
    return floor


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
def test_each_pass_matches_that_of_cycles_and_they_add_up(method):
    floor = open_room()
    inner = np.abs(scenes.corner_positions(floor)[:, :2]).max(axis=1) < 1.9
    found = {name: light(floor, name, method=method) for name in ("DIRECT", "INDIRECT")}
    for name, values in found.items():
        expected = cycles_light(floor, samples=1024, passes=[name])
        assert expected.mean() > 0.1
        assert rms((values - expected)[inner]) < 0.015, name
    assert rms(sum(found.values()) - light(floor, "ALL", method=method)) < 0.005


@pytest.mark.parametrize("times_base_color", [False, True])
def test_in_a_glowing_box_each_bounce_is_the_albedo_times_the_last(times_base_color):
    box, albedo = scenes.cube(size=2, flip=True), np.array((0.5, 0.25, 0))
    shader(box, albedo, Emission_Color=(1, 1, 1, 1), Emission_Strength=0.4)
    direct, indirect = np.full(3, 0.4), 0.4 * (albedo + albedo**2)
    if times_base_color:  # the surface's own glow goes with the direct light
        direct, indirect = direct * albedo + 0.4, indirect * albedo
    for name, expected in {"DIRECT": direct, "INDIRECT": indirect}.items():
        assert light(box, name, times_base_color=times_base_color).mean(0) == near(expected, 0.01)


def test_a_lone_floor_has_no_indirect_light():
    floor, _, _ = scenes.plane(cuts=4), world(), lamp("SUN", energy=np.pi)
    assert light(floor, "INDIRECT") == near(0, 1e-6)
    assert light(floor, "DIRECT") == near(2, 0.01)


def test_a_pass_is_kept_by_an_update_and_leaves_materials_lit():
    floor = open_room()
    light(floor, "INDIRECT")
    bpy.data.objects["POINT"].data.energy = 200
    assert vertex_ao.stale() == [floor.name]
    bpy.ops.object.rebake_vertex_ao()
    assert rms(scenes.colors(floor, "Light")[:, :3] - light(floor, "INDIRECT")) < 0.005
    scenes.select(floor)
    bpy.ops.object.use_vertex_ao_in_material(map="LIGHT")
    assert "MIX_SHADER" not in {node.type for node in floor.active_material.node_tree.nodes}
