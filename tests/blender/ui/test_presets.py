"""Presets, run by Blender and read without it."""

import math

import bpy
import numpy as np
import pytest
import scenes

from vertex_ao.model.presets import find_presets, read_preset
from vertex_ao.model.settings import UNLIMITED, Settings
from vertex_ao.ui.declared import panel_settings

pytestmark = pytest.mark.usefixtures("registered")
SHIPPED = [
    "Alpha for Game Engines",
    "Character",
    "Classic Hemisphere",
    "Classic Sphere",
    "DragonFF",
    "Foliage",
    "Godot",
    "Godot Compatibility",
    "Level",
    "Packed Masks",
    "Prop",
    "Sollumz",
    "Unity",
    "Unity Gamma",
    "Unreal",
    "Web",
    "fast64",
]
OUTPUT = {"destination", "attribute", "channel", "domain", "data_type", "encoding", "fill"}


@pytest.fixture(autouse=True)
def user_presets(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    return tmp_path / "presets" / "vertex_ao"


def choose(name):
    path = str(find_presets()[name])
    bpy.ops.script.execute_preset(filepath=path, menu_idname="VERTEX_AO_PT_presets")
    return panel_settings(bpy.context.scene)


def test_blender_and_the_reader_agree_and_no_preset_leaks_into_the_next():
    assert list(find_presets()) == SHIPPED
    for name in SHIPPED:
        chosen, named = choose(name), read_preset(name).keys()
        is_look = not named <= OUTPUT
        for setting, value in vars(Settings(**read_preset(name))).items():
            if setting in named or (is_look and setting not in OUTPUT):
                assert getattr(chosen, setting) == pytest.approx(value), (name, setting)


def test_a_preset_changes_only_what_it_is_about():
    panel = bpy.context.scene.vertex_ao
    own = {"attribute": "Shade", "channel": "G", "quality": "HIGH", "min_elevation": 0.5}
    for name, value in own.items():
        setattr(panel, name, value)
    assert choose("Level") == Settings(**own, distance=2, falloff=1)
    own |= {"channel": "A", "data_type": "BYTE_COLOR"}
    assert choose("Alpha for Game Engines") == Settings(**own, distance=2, falloff=1)
    assert choose("Prop") == Settings(**own, occluders="SELECTED", falloff=0.5)


@pytest.mark.parametrize(
    ("name", "attribute", "byte"),
    # fast64 and DragonFF apply sRGB to `color`, and Sollumz takes `color_srgb`.
    [("fast64", "Col", 137), ("DragonFF", "Col", 137), ("Sollumz", "Color 1", 64)],
)
def test_another_add_on_s_exporter_finds_the_bake(floor, name, attribute, byte):
    choose("Sollumz"), choose("Unity Gamma"), choose(name)
    bpy.ops.object.bake_vertex_ao()
    (colors,) = floor.data.color_attributes
    assert (colors.name, colors.domain, colors.data_type) == (attribute, "CORNER", "BYTE_COLOR")
    assert [255 * each.color_srgb[0] for each in colors.data] == pytest.approx([byte] * 16, abs=4)
    assert (colors.data[0].color[1] == 0) == (name == "Sollumz")


@pytest.mark.parametrize(
    ("name", "column", "number"),
    [
        ("Unity", 0, 0.25),
        ("Unity Gamma", 0, 0.537),
        ("Unreal", 3, 0.25),
        ("Godot", 0, 0.25),
        ("Web", 0, 0.25),
    ],
)
def test_an_engine_s_preset_undoes_another_pipeline_s(floor, name, column, number):
    bpy.context.scene.vertex_ao.destination = "UV"
    choose("Sollumz"), choose(name)
    bpy.ops.object.bake_vertex_ao()
    assert scenes.colors(floor)[:, column] == pytest.approx(number, abs=0.02)


def test_the_classic_presets():
    common = {"method": "VERTEX", "offset": 0.001}
    assert Settings(**read_preset("classic_hemisphere")) == Settings(
        **common, pattern="GRID", azimuth_rays=8, elevation_rays=8, distance=0.3, channel="A"
    )
    assert Settings(**read_preset("Classic Sphere")) == Settings(
        **common, pattern="CUBE", cube_side=5, distance=10, occluders="SELF", channel="RGB"
    )


def test_choosing_a_preset_rewrites_nothing_and_the_sliders_still_work(floor):
    bpy.ops.object.bake_vertex_ao()
    before = scenes.colors(floor)
    assert choose("Foliage").floor > before[:, 0].min()
    assert np.array_equal(scenes.colors(floor), before)
    bpy.context.scene.vertex_ao.floor = 0.9
    assert scenes.ao(floor) == pytest.approx(0.9)


def test_a_saved_preset_comes_back(user_presets):
    panel = bpy.context.scene.vertex_ao
    panel.attribute, panel.fill, panel.distance = 'It\'s "AO" é', (0, 0.5, 0, 1), math.inf
    saved = panel_settings(bpy.context.scene)
    bpy.ops.scene.vertex_ao_preset_add(name="My Look")
    assert (user_presets / "My_Look.py").exists()
    choose("Prop")
    assert choose("My Look") == Settings(**read_preset("my look")) == saved
    assert saved.distance >= UNLIMITED


def test_the_reader_runs_nothing_and_names_what_it_knows(user_presets):
    user_presets.mkdir(parents=True)
    (user_presets / "Computed.py").write_text("settings.distance = len('abc')\n")
    with pytest.raises(ValueError, match=r"Computed\.py must assign plain values"):
        read_preset("Computed")
    with pytest.raises(ValueError, match=r"no preset 'Tree'.*Foliage"):
        read_preset("Tree")
