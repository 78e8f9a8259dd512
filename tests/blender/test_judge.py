"""The error of the default method on real models, against the limits of ../shared/judge.py."""

import importlib.util
import json

import numpy as np
import pytest
import scenes

ASSETS = [
    "blockout_room.glb",
    "cad_bracket.glb",
    "dense_scorpion.obj",
    "kit_floor_tile.glb",
    "kit_wall_doorway.glb",
    "level_zdm2.glb",
    "open_plane_holes.obj",
    "prop_city_building.glb",
    "rigged_knight.glb",
    "scene_littlest_tokyo.glb",
    "vcol_camera.glb",
    "vehicle_muscle_car.glb",
]


@pytest.fixture(scope="module")
def judge(shared_folder):
    specification = importlib.util.spec_from_file_location("judge", shared_folder / "judge.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def baselines(shared_folder):
    return json.loads((shared_folder / "baselines.json").read_text(encoding="utf-8"))


def test_every_asset_is_judged(baselines):
    assert sorted(baselines) == ASSETS


def send_to_embree(surface, objects):
    """Instances past 100,000 triangles do that. These are within reach, and too small to shade."""
    speck = scenes.plane("Speck", size=1e-6 * surface.diagonal, cuts=160)
    speck.location = objects[0].matrix_world @ objects[0].data.vertices[0].co
    scenes.link("Speck", speck.data, speck.location).rotation_euler.x = 1


@pytest.mark.usefixtures("registered")
@pytest.mark.parametrize("asset", ASSETS)
@pytest.mark.slow
def test_the_error_is_within_the_limit_at_every_quality_and_on_both_tracers(
    asset, judge, baselines, shared_folder
):
    objects = judge.load(shared_folder / "assets" / asset)
    surface = judge.surface_of(objects)
    error_of = judge.scorer(surface)

    def baked(quality):
        judge.bake_with_addon(objects, judge.REACH * surface.diagonal, quality=quality)
        values = np.concatenate([judge.corner_values(obj, judge.ATTRIBUTE) for obj in objects])
        assert ((values >= 0) & (values <= 1)).all()
        assert error_of(values) <= judge.limit_for(baselines[asset], quality), quality
        return values

    by_quality = {quality: baked(quality) for quality in judge.LIMITS}
    send_to_embree(surface, objects)
    assert np.mean(abs(baked("NORMAL") - by_quality["NORMAL"])) < 0.002
