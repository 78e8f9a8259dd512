"""The tone sliders rewrite the last bake, and only when that is safe."""

import bpy
import numpy as np
import pytest
import scenes

from vertex_ao.ui import tone
from vertex_ao.ui.session import session


@pytest.fixture
def panel(floor):
    bpy.ops.object.bake_vertex_ao()
    return bpy.context.scene.vertex_ao


def test_changes_never_compound(floor, panel):
    raw = scenes.ao(floor)
    panel.strength, panel.contrast, panel.floor, panel.invert = 0.9, 2, 0.1, True
    assert scenes.ao(floor) == pytest.approx(0.9 * (1 - raw**2), abs=1e-6)
    panel.strength, panel.contrast, panel.floor, panel.invert = 1, 1, 0, False
    assert np.array_equal(scenes.ao(floor), raw)


@pytest.mark.parametrize(
    "change",
    [
        lambda panel: scenes.select(),
        lambda panel: setattr(panel, "channel", "A"),
        lambda panel: setattr(panel, "attribute", "Other"),
    ],
    ids=["deselected", "channel", "attribute"],
)
def test_nothing_is_written_once_the_target_is_another(floor, panel, change):
    before = scenes.colors(floor)
    assert tone.is_live(bpy.context)
    change(panel)
    panel.strength = 0.5
    assert not tone.is_live(bpy.context)
    assert np.array_equal(scenes.colors(floor), before)


def test_painted_colours_are_kept_and_the_panel_learns_of_it(floor, panel):
    floor.data.color_attributes["AO"].data[0].color = (1, 0, 0, 1)
    before = scenes.colors(floor)
    panel.strength = 0.5
    assert np.array_equal(scenes.colors(floor), before)
    assert session.untoned == ("Floor",)


def test_another_scenes_sliders_do_nothing(floor, panel):
    before = scenes.colors(floor)
    bpy.data.scenes.new("Other").vertex_ao.strength = 0.5
    assert np.array_equal(scenes.colors(floor), before)


def test_the_raw_values_go_with_the_file(floor, panel, tmp_path):
    raw, name = scenes.ao(floor), floor.name
    path = str(tmp_path / "saved.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert session.report is None
    bpy.context.scene.vertex_ao.strength = 0.5
    assert scenes.ao(bpy.data.objects[name]) == pytest.approx((1 + raw) / 2, abs=1e-6)
