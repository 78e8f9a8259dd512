"""What release 0.2.0 stored opens whole. Never change these files. Blender 4.3 saved the scene."""

import json
from pathlib import Path

import bpy
import levels
import numpy as np
import pytest
import scenes
from checks import near

import vertex_ao
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.stored.bakes import stored_bakes
from vertex_ao.model.presets import read_preset

pytestmark = pytest.mark.usefixtures("registered")
FOLDER = Path(__file__).parents[1] / "released"
STORED = json.loads((FOLDER / "0.2.0.json").read_text())


@pytest.fixture
def objects(registered):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "0.2.0.blend"))
    return bpy.data.objects


def colors(obj, attribute):
    return np.array([each.color for each in obj.data.color_attributes[attribute].data])


def assert_settings(value_of):
    for name, value in STORED["settings"].items():
        found = tuple(value_of(name)) if isinstance(value, list) else value_of(name)
        assert found == pytest.approx(value), name


def assert_colors(objects, tolerance, but=None):
    for name, attributes in STORED["mean_colors"].items():
        for attribute, mean in () if name == but else attributes.items():
            found = colors(objects[name], attribute).mean(axis=0)
            assert found == pytest.approx(mean, abs=tolerance), (name, attribute)


def test_settings_roles_and_colors(objects):
    assert_settings(lambda name: getattr(bpy.context.scene.vertex_ao, name))
    assert objects["Blocker"].vertex_ao_role == "CAST_ONLY"
    assert_colors(objects, 1e-5)


def test_the_stored_bakes_are_current_and_can_be_repeated(objects):
    assert len(stored_bakes(Layout())) == 4
    assert vertex_ao.stale() == []
    assert not Layout().edited
    # The slab gets other vertices, so its shade is compared at fixed spots and not over corners.
    spots = np.random.default_rng(0).uniform((18, -2, 0), (22, 2, 0), (500, 3))
    before = scenes.colors_at(objects["Slab_AO"], spots, "AO")[:, 0]
    bpy.ops.object.rebake_vertex_ao(only_stale=False)
    assert_colors(objects, 0.02, but="Slab_AO")
    assert np.abs(scenes.colors_at(objects["Slab_AO"], spots, "AO")[:, 0] - before).mean() < 0.02
    objects["Crate"].location.x += 0.5
    # The ball and the floor hold the sky, for which the whole scene counts.
    assert vertex_ao.stale() == ["Ball", "Crate_AO", "Floor", "Slab_AO"]


def test_tone_starts_from_the_raw_values(objects):
    scenes.select(objects["Floor"])
    shade = (1 - colors(objects["Floor"], "Shade")[:, 1]) / 0.8
    panel = bpy.context.scene.vertex_ao
    bpy.ops.scene.load_vertex_ao_settings(
        bake=next(b.name for b in stored_bakes(Layout()) if b.settings.channel == "G")
    )
    panel.strength = 0.4
    assert shade.max() > 0.5
    assert colors(objects["Floor"], "Shade")[:, 1] == pytest.approx(1 - 0.4 * shade, abs=1e-4)


def test_the_paint_the_material_and_the_layout_come_back(objects):
    ball = objects["Ball"]
    scenes.select(ball)
    bpy.ops.object.restore_vertex_ao_paint()
    assert colors(ball, "Shade")[:8, 1] == pytest.approx([0, 0.25, 0.5, 0.75] * 2, abs=1e-6)
    base = ball.active_material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    assert base.is_linked
    bpy.ops.object.remove_vertex_ao_from_material()
    assert not base.is_linked
    assert base.default_value[:] == pytest.approx((0.8, 0.05, 0.05, 1))
    bpy.ops.object.remove_vertex_ao_copies()
    assert "Slab_AO" not in objects
    assert objects["Slab"].visible_get()


def test_a_preset(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    file = tmp_path / "presets/vertex_ao/Mine.py"
    file.parent.mkdir(parents=True)
    file.write_bytes((FOLDER / "0.2.0-preset.txt").read_bytes())
    assert_settings(read_preset("Mine").get)
    bpy.ops.script.execute_preset(filepath=str(file), menu_idname="VERTEX_AO_PT_presets")
    assert_settings(lambda name: getattr(bpy.context.scene.vertex_ao, name))


def test_a_scene_whose_bake_failed_before_it_stamped_the_copies():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "0.2.0-half-stamped.blend"))
    bpy.data.objects["Ceiling"].location.x = 40
    assert vertex_ao.stale() == ["Tile_AO", "Tile_AO.001"]
    bpy.ops.object.rebake_vertex_ao()
    assert levels.shown_shade() == {0: [near(1)], 40: [near(scenes.UNDER_CEILING)]}
    bpy.ops.object.remove_vertex_ao_copies()
    assert levels.shown_shade() == {0: [None], 40: [None]}
