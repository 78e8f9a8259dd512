"""Values depend on the shape of a scene, and not on its size, its place or its company."""

from dataclasses import replace

import numpy as np
import pytest
from solids import (
    RAY_METHODS,
    bake,
    baked,
    box,
    caster,
    joined,
    lumpy_ball,
    plane,
    rms,
    transform,
)

from vertex_ao.core.job import Job
from vertex_ao.model.settings import Settings

pytestmark = pytest.mark.parametrize("method", RAY_METHODS)

PROP = lumpy_ball(8).scaled(0.5).moved(z=0.7)


def still_life(matrix, **settings):
    """The values, and the rays that they took."""
    placements = [baked(plane(3, 6)), baked(PROP, smooth=True), baked(box(0.5, 2).moved(1, 0, 0.3))]
    job = Job([replace(one, matrix=matrix) for one in placements], Settings(**settings))
    return np.concatenate([shading.values[:, 0] for shading in job.result()]), job.statistics[
        "rays"
    ]


@pytest.mark.parametrize(
    "matrix",
    [
        pytest.param(transform(0.01 / 3), id="1 cm"),
        pytest.param(transform(10_000 / 3), id="10 km"),
        pytest.param(transform(shift=(10_000, -10_000, 10_000)), id="10 km away"),
        pytest.param(transform(0.01 / 3, (10_000, -10_000, 10_000)), id="1 cm, 10 km away"),
    ],
)
def test_size_and_place_change_neither_values_nor_work(matrix, method):
    expected, usual_rays = still_life(np.eye(4), method=method)
    values, rays = still_life(matrix, method=method)
    assert expected.std() > 0.05
    assert rms(values - expected) <= 0.02
    assert rays == pytest.approx(usual_rays, rel=0.05)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_matrix_acts_as_if_it_were_applied(mirror, method):
    matrix = transform((2 * mirror, 0.5, 1), (1, 2, 3), (0.5, 0.1, -1))
    settings = {"distance": 1, "method": method, "quality": "HIGH"}
    values = bake(baked(PROP, matrix=matrix), **settings).reshape(-1, 3)[:, ::mirror]
    expected = bake(baked(PROP.transformed(matrix)), **settings).reshape(-1, 3)
    assert expected.min() < 0.8
    assert rms(values - expected) <= 0.02


@pytest.mark.parametrize("place", [0, 4000], ids=["central", "remote"])
@pytest.mark.parametrize("one_mesh", [False, True], ids=["separate", "joined"])
def test_a_small_prop_on_a_huge_terrain(one_mesh, place, method):
    settings = {"distance": 1, "method": method}
    expected = bake(baked(PROP, smooth=True), caster(plane(10)), quality="HIGH", **settings)
    prop, terrain = PROP.moved(place, place), plane(10_000, 70)
    shapes = [joined(prop, terrain)] if one_mesh else [prop, terrain]
    values = bake(*(baked(shape, smooth=True) for shape in shapes), **settings)
    assert expected.min() < 0.3
    assert rms(values[: len(expected)] - expected) <= 0.02


def test_a_tiny_prop_on_a_huge_slope_of_two_triangles(method):
    settings = {"distance": 0.1, "method": method}
    tilt = transform(turn=(0.2, 0.3, 0.5))
    prop = baked(PROP.scaled(0.1), smooth=True, matrix=tilt)
    near, far = (bake(prop, caster(plane(width), matrix=tilt), **settings) for width in (1, 10_000))
    assert near.min() < 0.3
    assert rms(far - near) <= 0.02
