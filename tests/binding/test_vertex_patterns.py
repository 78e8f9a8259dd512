"""The four patterns of method VERTEX against a brute-force ray test."""

import brute_force
import numpy as np
import pytest
from solids import ball, box, joined, plane, rms, transform, unit, wall

from vertex_ao import occlusion

REACH = 2.5
CLUTTER = joined(
    box(0.8).transformed(transform(shift=(1.3, 0.2, 0.1), turn=(0.3, 0.5, 0.7))),
    ball(0.6, 2).moved(-0.4, 1.4, 0.7),
    plane(5).transformed(transform(shift=(0, 0, -1), turn=(0.1, 0.2, 0))),
    wall(2).transformed(transform(shift=(-1.2, -0.5, 0), turn=(0, 0.2, 0.4))).flipped(),
)
SPOTS = np.random.default_rng(1).uniform(-0.5, 0.5, (40, 3))
NORMALS = unit(np.random.default_rng(2).normal(size=(40, 3)))


def at_spots(shape, spots, normals, **settings):
    """The values at loose vertices with the given normals."""
    normals = np.vstack([np.ones_like(shape.points), normals])
    values = occlusion(
        np.vstack([shape.points, spots]), shape.faces, normals, method="VERTEX", **settings
    )
    return values[len(shape.points) :]


def in_clutter(**settings):
    return at_spots(CLUTTER, SPOTS, NORMALS, distance=REACH, **settings)


@pytest.mark.parametrize("pattern", ["COSINE", "UNIFORM"])
@pytest.mark.parametrize(("falloff", "spread"), [(0, 1), (1, 1), (0.4, 0.5)])
def test_hemispheres(pattern, falloff, spread):
    rays = brute_force.round_normals(brute_force.hemisphere(pattern, 40, spread), NORMALS)
    expected = brute_force.openness(CLUTTER, SPOTS[:, None], rays, REACH, falloff)
    values = in_clutter(pattern=pattern, falloff=falloff, spread=spread, quality="HIGH")
    assert np.ptp(expected) > 0.3
    assert values == pytest.approx(expected, abs=0.02)


def test_noise_falls_faster_than_that_of_random_rays():
    expected = in_clutter(rays=16384)
    for rays in (64, 256, 1024):
        random_noise = np.sqrt(np.mean(expected * (1 - expected)) / rays)
        assert rms(in_clutter(rays=rays) - expected) < 0.6 * random_noise


@pytest.mark.parametrize("rays", [1, 7, 16, 17, 100])
def test_a_value_is_a_whole_number_of_rays(rays):
    misses = in_clutter(rays=rays) * rays
    assert misses == pytest.approx(misses.round(), abs=1e-4)
    assert np.gcd.reduce(misses.round().astype(int)) == 1


@pytest.mark.parametrize("offset", [0, 0.4])
@pytest.mark.parametrize("fan", [(8, 8, 0.2), (5, 3, 0.7), (1, 1, 0.0), (13, 9, 0.0)])
def test_grid_ray_for_ray(fan, offset):
    rays = brute_force.round_normals(brute_force.grid(*fan), NORMALS)
    expected = brute_force.openness(CLUTTER, SPOTS[:, None] + offset * rays, rays, REACH)
    names = ("azimuth_rays", "elevation_rays", "min_elevation")
    values = in_clutter(pattern="GRID", offset=offset, **dict(zip(names, fan, strict=True)))
    assert values == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("offset", [0, 0.3])
@pytest.mark.parametrize("side", [1, 2, 5])
def test_cube_ray_for_ray(side, offset):
    origins = (SPOTS + offset * NORMALS)[:, None]
    expected = brute_force.openness(CLUTTER, origins, brute_force.cube(side), REACH)
    values = in_clutter(pattern="CUBE", cube_side=side, offset=offset)
    assert values == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("side", [2, 4, 10])
def test_cube_reads_a_half_on_an_open_floor(side):
    values = occlusion(*plane(100, 2), method="VERTEX", pattern="CUBE", cube_side=side)
    assert values[4] == 0.5


@pytest.mark.parametrize("way", [1, -1])
def test_grid_reads_exactly_a_half_under_a_ceiling_and_over_a_floor(way):
    slab = plane(10).moved(z=0.2 * way)
    assert at_spots(slab, [(0, 0, 0)], [(0, 0, way)], pattern="GRID", distance=0.3) == 0.5


def test_uniform_under_a_ceiling():
    ceiling = plane(10).moved(z=0.2)
    value = at_spots(ceiling, [(0, 0, 0)], [(0, 0, 1)], pattern="UNIFORM", distance=0.3)
    assert value == pytest.approx(0.2 / 0.3, abs=0.02)


def test_a_loose_vertex_without_a_normal_is_open():
    points, faces = box().flipped()
    values = occlusion(np.vstack([points, (0, 0, 0)]), faces, method="VERTEX", distance=5)
    assert list(values) == [0] * 8 + [1]
