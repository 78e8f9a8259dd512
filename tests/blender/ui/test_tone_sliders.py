"""The tone sliders rewrite the stored bake that the panel shows, and only when that is safe."""

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao
from vertex_ao.hosts.blender.data import records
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
        lambda panel: setattr(panel, "channel", "A"),
        lambda panel: setattr(panel, "attribute", "Other"),
    ],
    ids=["channel", "attribute"],
)
def test_nothing_is_written_once_the_target_is_another(floor, panel, change):
    before = scenes.colors(floor)
    assert tone.shown(bpy.context.scene)
    change(panel)
    panel.strength = 0.5
    assert not tone.shown(bpy.context.scene)
    assert np.array_equal(scenes.colors(floor), before)


def strengths(*objects):
    return [records.records_of(obj.data)[-1].settings.strength for obj in objects]


@pytest.fixture
def other(floor, panel):
    """A second floor, in a later bake of its own."""
    other = floor.copy()
    other.data = floor.data.copy()
    other.location.x = 5
    bpy.context.scene.collection.objects.link(other)
    scenes.select(other)
    bpy.ops.object.bake_vertex_ao(distance=2, contrast=2)
    return other


@pytest.mark.parametrize("count", [0, 1])
def test_the_whole_bake_follows_whatever_is_selected(floor, panel, other, count):
    scenes.select(floor, other)
    bpy.ops.object.bake_vertex_ao()
    scenes.select(*[floor][:count])
    panel.strength = 0.5
    assert [scenes.ao(each).mean() for each in (floor, other)] == pytest.approx(
        [0.625] * 2, abs=0.02
    )


def test_of_several_bakes_the_last_or_the_chosen_one_follows(floor, panel, other):
    scenes.select(floor)
    panel.strength = 0.5
    assert strengths(floor, other) == [1, 0.5]
    bpy.ops.scene.load_vertex_ao_settings(bake=records.records_of(floor.data)[0].bake)
    assert panel.strength == 1
    panel.strength = 0.75
    assert strengths(floor, other) == [0.75, 0.5]
    bpy.ops.scene.show_all_vertex_ao_bakes()
    panel.strength = 0.25
    assert strengths(floor, other) == [0.25, 0.25]
    assert records.records_of(other.data)[0].settings.contrast == 2


@pytest.mark.parametrize("attribute", ["", "Day"])
def test_another_map_does_not_replace_the_chosen_bake(floor, panel, attribute):
    scenes.lamp(location=(0, 0, 0.3))
    name = vertex_ao.bake([floor], map="LIGHT", attribute=attribute).attributes[floor.name]
    light = scenes.colors(floor, name)
    (record,) = (each for each in records.records_of(floor.data) if each.settings.map == "LIGHT")
    bpy.ops.scene.load_vertex_ao_settings(bake=record.bake)
    panel.exposure = -1
    panel.map = "AO"
    scenes.select(floor)
    bpy.ops.object.bake_vertex_ao()
    assert scenes.colors(floor, name)[:, :3] == pytest.approx(light[:, :3] / 2)


def test_light_that_is_baked_room_by_room_keeps_one_exposure(floor, panel, other):
    bpy.ops.object.light_add(type="POINT", location=(2, 0, 0.3))
    panel.map = "LIGHT"
    for room, quality in ((floor, "DRAFT"), (other, "NORMAL")):
        scenes.select(room)
        bpy.ops.object.bake_vertex_ao(quality=quality)
    before = np.array([scenes.ao(each, "Light") for each in (floor, other)])
    assert before.min() > 0
    panel.exposure = -1
    assert [scenes.ao(each, "Light") for each in (floor, other)] == pytest.approx(before / 2)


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
