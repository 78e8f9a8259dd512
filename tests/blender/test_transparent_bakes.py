"""Whole bakes under a ceiling that lets light through."""

import bpy
import numpy as np
import pytest
import scenes
from shaders import Shader, import_card

import vertex_ao


def behind(opacity):
    return 1 - opacity * (1 - scenes.UNDER_CEILING)


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_a_constant_alpha_lets_its_share_through(alpha, method):
    floor, ceiling = scenes.floor_and_ceiling()
    Shader(ceiling).alpha.default_value = alpha
    vertex_ao.bake([floor], distance=1, method=method)
    assert scenes.ao(floor).mean() == pytest.approx(behind(alpha), abs=0.02)


def test_an_image_casts_its_shape():
    floor = scenes.plane(size=16, cuts=8)
    alphas = np.array([[0, 1], [0.6, 0.2]])
    Shader(scenes.plane("Leaf", 20, location=(0, 0, 0.5))).cut_out(alphas)
    vertex_ao.bake([floor], distance=1, method="VERTEX", rays=1024)
    x, y, _ = scenes.corner_positions(floor).T
    expected = behind(alphas[(y > 0).astype(int), (x > 0).astype(int)])
    clear_of_the_borders = np.minimum(abs(x), abs(y)) > 1
    assert np.abs(scenes.ao(floor) - expected)[clear_of_the_borders].max() < 0.05


def test_each_axis_wraps_in_its_own_way(tmp_path):
    colour = {"baseColorTexture": {"index": 0, "texCoord": 1}}
    material = {"alphaMode": "MASK", "pbrMetallicRoughness": colour}
    clamp_and_repeat = {"wrapS": 33071, "wrapT": 10497}
    card = import_card(tmp_path, [[0, 1], [0, 0]], material, clamp_and_repeat)
    card.location.z, card.scale = 0.5, (12, 12, 12)
    floor = scenes.plane(size=20, cuts=5)  # a vertex under the middle of each texel
    vertex_ao.bake([floor], distance=1, method="VERTEX")
    x, y, _ = scenes.corner_positions(floor).T
    covered = (x > 0) & ((y + 12) // 4 % 2 == 0)
    assert scenes.ao(floor) == pytest.approx(behind(covered), abs=0.04)


def test_transparency_can_be_turned_off():
    floor, ceiling = scenes.floor_and_ceiling()
    Shader(ceiling).alpha.default_value = 0
    vertex_ao.bake([floor], distance=1, transparency=False)
    assert scenes.ao(floor) == pytest.approx(behind(1), abs=0.02)


@pytest.mark.parametrize("with_uvs", [True, False])
def test_a_procedural_alpha_casts_its_shape(with_uvs):
    floor, leaf = scenes.plane(size=10, cuts=1), scenes.plane("Leaf", 20, location=(0, 0, 0.5))
    if not with_uvs:
        leaf.data.uv_layers.remove(leaf.data.uv_layers[0])
    shader = Shader(leaf)
    across = shader.node("SeparateXYZ", shader.node("TexCoord").outputs["UV" if with_uvs else 0])
    shader.feed(shader.alpha, shader.node("Math", across, 0.5, operation="GREATER_THAN"))
    vertex_ao.bake([floor], distance=1, method="VERTEX")
    covered = scenes.corner_positions(floor)[:, 0] > 0
    assert scenes.ao(floor) == pytest.approx(behind(covered), abs=0.03)


def test_a_missing_image_casts_fully_and_is_reported():
    floor, ceiling = scenes.floor_and_ceiling()
    lost = bpy.data.images.new("Lost", 1, 1)
    lost.source, lost.filepath = "FILE", "//lost.png"
    Shader(ceiling).cut_out([[0]], image=lost)
    report = vertex_ao.bake([floor], distance=1)
    assert scenes.ao(floor) == pytest.approx(behind(1), abs=0.02)
    assert [note.objects for note in report.notes if '"Lost"' in note.text] == [("Ceiling",)]


@pytest.mark.parametrize("needs_cycles", [False, True])
def test_painted_alpha_casts_and_baked_alpha_does_not(needs_cycles):
    floor, ceiling = scenes.floor_and_ceiling()
    scenes.paint(ceiling, "Paint", (1, 1, 1, 0.4))
    shader = Shader(ceiling)
    alpha = shader.node("VertexColor").outputs["Alpha"]
    shader.feed(shader.alpha, shader.node("MapRange", alpha) if needs_cycles else alpha)
    vertex_ao.bake([floor], distance=1)
    assert scenes.ao(floor).mean() == pytest.approx(behind(0.4), abs=0.02)
    vertex_ao.bake([ceiling], distance=1, channel="A", invert=True)
    vertex_ao.bake([floor], distance=1)
    assert scenes.ao(floor).mean() == pytest.approx(behind(1), abs=0.02)
