"""What release 0.3.0 stored opens whole. Never change these files. Blender 4.2 saved the scene."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes

import vertex_ao
from vertex_ao.cli import main
from vertex_ao.hosts.blender.layout.pairing import Layout
from vertex_ao.hosts.blender.stored.bakes import stored_bakes
from vertex_ao.model.presets import read_preset

pytestmark = pytest.mark.usefixtures("registered")
FOLDER = Path(__file__).parents[1] / "released"


@pytest.fixture
def stored(registered):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "0.3.0.blend"))
    return json.loads((FOLDER / "0.3.0.json").read_text())


def means():
    objects = bpy.data.objects
    floor = objects["Floor"].data
    values = {
        "Day": scenes.colors(objects["Floor"], "Day"),
        "Night": scenes.colors(objects["Floor"], "Night"),
        "Shadow": [each.value for each in floor.attributes["Shadow"].data],
        "Dirt": [vertex.groups[0].weight for vertex in floor.vertices],
        "Baked": [each.vector for each in floor.uv_layers["Baked"].uv],
        "Shade": scenes.colors(objects["Ball"], "Shade"),
        "Post": scenes.colors(objects["Post_AO"]),
    }
    return {name: np.mean(each, axis=0, dtype=float) for name, each in values.items()}


def assert_means(stored, tolerance):
    for name, mean in means().items():
        assert mean == pytest.approx(stored["means"][name], abs=tolerance), name


def assert_settings(stored, value_of):
    for name, value in stored["settings"].items():
        found = tuple(value_of(name)) if isinstance(value, list) else value_of(name)
        assert found == pytest.approx(value), name


def test_settings_and_values_in_every_destination(stored):
    assert_settings(stored, lambda name: getattr(bpy.context.scene.vertex_ao, name))
    assert bpy.data.objects["Post"].vertex_ao_no_detail
    assert_means(stored, 1e-5)


def test_the_stored_bakes_are_current_and_the_day_stays_frozen(stored):
    assert len(stored_bakes(Layout())) == 6
    assert vertex_ao.stale() == []
    assert not Layout().edited
    bpy.ops.object.rebake_vertex_ao(only_stale=False)
    assert_means(stored, 0.02)
    bpy.ops.object.freeze_vertex_ao(attribute="Day", frozen=False)
    bpy.ops.object.rebake_vertex_ao()
    assert means()["Day"][:3] == pytest.approx(np.divide(stored["means"]["Day"][:3], 10), rel=0.05)


def test_the_paint_and_the_layout_come_back(stored):
    scenes.select(bpy.data.objects["Ball"])
    panel = bpy.context.scene.vertex_ao
    panel.destination, panel.map, panel.attribute, panel.channel = "COLOR", "AO", "Shade", "G"
    bpy.ops.object.restore_vertex_ao_paint()
    assert means()["Shade"] == pytest.approx((0.8, 0.4, 0.1, 1))
    bpy.ops.object.remove_vertex_ao_copies()
    assert "Slab_AO" not in bpy.data.objects
    assert bpy.data.objects["Slab"].visible_get()


def test_a_preset(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    file = tmp_path / "presets/vertex_ao/Mine.py"
    file.parent.mkdir(parents=True)
    file.write_bytes((FOLDER / "0.3.0-preset.txt").read_bytes())
    assert_settings(stored, read_preset("Mine").get)


@pytest.mark.usefixtures("wheel_python")
def test_a_patched_file_is_baked_again_from_its_paint(tmp_path):
    """The ceiling is half a metre up, so at a shorter distance nothing shades the paint."""
    output = tmp_path / "again.glb"
    words = [FOLDER / "0.3.0-patched.glb", "-o", output, "--distance", "0.25"]
    assert main([*map(str, words)], "vertex-ao") == 0
    bpy.ops.import_scene.gltf(filepath=str(output))
    floor = bpy.data.objects["Floor"]
    found = scenes.colors(floor, floor.data.color_attributes[0].name).mean(axis=0)
    assert found == pytest.approx((0.8, 0.4, 0.2, 1), abs=0.01)
