"""The error of the default method on real models, against the limits of ../shared/judge.py."""

import importlib.util
import json

import numpy as np
import pytest

SMALL_ASSETS = [  # those under 20,000 triangles
    "blockout_room.glb",
    "cad_bracket.glb",
    "kit_floor_tile.glb",
    "kit_wall_doorway.glb",
    "open_plane_holes.obj",
    "prop_city_building.glb",
    "rigged_knight.glb",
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


def test_every_small_asset_is_judged(baselines):
    assert (
        sorted(name for name in baselines if baselines[name]["triangles"] < 20_000) == SMALL_ASSETS
    )


@pytest.mark.usefixtures("registered")
@pytest.mark.parametrize("asset", SMALL_ASSETS)
def test_the_error_is_within_the_limit_at_every_quality(asset, judge, baselines, shared_folder):
    objects = judge.load(shared_folder / "assets" / asset)
    surface = judge.surface_of(objects)
    error_of = judge.scorer(surface)
    over = {}
    for quality in judge.LIMITS:
        judge.bake_with_addon(objects, judge.REACH * surface.diagonal, quality=quality)
        values = np.concatenate([judge.corner_values(obj, judge.ATTRIBUTE) for obj in objects])
        assert ((values >= 0) & (values <= 1)).all()
        error, limit = error_of(values), judge.limit_for(baselines[asset], quality)
        if not error <= limit:
            over[quality] = f"{error:.4f} > {limit:.4f}"
    assert not over
