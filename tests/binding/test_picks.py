"""The rays that the overlay shows are the ones that a bake casts."""

import brute_force
import numpy as np
import pytest
from solids import bake, baked, box, caster, joined, lumpy_ball, transform

from vertex_ao.core.job import trace_rays
from vertex_ao.model.settings import Settings

MATRIX = transform((3, -3, 3), (100, 200, -50), (0.2, 0.4, 0.1))
LUMP, BLOCK = lumpy_ball(3), box(1.5).moved(1.9, 0, 0)
SCENE = caster(BLOCK, matrix=MATRIX), baked(LUMP, smooth=True, matrix=MATRIX)
WORLD = joined(LUMP, BLOCK).transformed(MATRIX)
CORNERS = range(0, LUMP.faces.size, 7)


def picked(**settings):
    return trace_rays(SCENE, Settings(distance=4, **settings), [(1, c) for c in CORNERS])


@pytest.mark.parametrize("pattern", ["COSINE", "UNIFORM", "GRID", "CUBE"])
def test_the_share_of_misses_is_the_baked_value(pattern):
    values = bake(*SCENE, distance=4, method="VERTEX", pattern=pattern, seed=3)
    shares = [np.isinf(r.lengths).mean() for r in picked(method="VERTEX", pattern=pattern, seed=3)]
    assert np.ptp(shares) > 0.2
    assert shares == pytest.approx(values[CORNERS], abs=1e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"method": "VERTEX", "rays": 20}, {"method": "VERTEX", "pattern": "GRID"}]
)
@pytest.mark.parametrize("offset", [0, 0.1])
def test_lengths_are_those_of_a_brute_force_test_in_world_space(offset, settings):
    for rays in picked(offset=offset, **settings):
        lengths = brute_force.first_hits(WORLD, rays.origins, rays.directions)
        assert rays.lengths == pytest.approx(np.where(lengths < 4, lengths, np.inf), abs=1e-3)
        assert np.linalg.norm(rays.directions, axis=1) == pytest.approx(1, abs=1e-5)
        assert (rays.directions @ rays.normal).min() > 0


def test_rays_start_at_the_picked_corner():
    origins = np.array([rays.origins[0] for rays in picked(method="VERTEX")])
    expected = LUMP.corners[CORNERS] @ MATRIX[:3, :3].T + MATRIX[:3, 3]
    assert origins == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("method", ["SURFACE", "VERTEX"])
@pytest.mark.parametrize("pick", [(0, 0), (2, 0), (1, LUMP.faces.size)])
def test_a_pick_that_is_not_baked_is_refused(pick, method):
    with pytest.raises(ValueError, match="picks"):
        trace_rays(SCENE, Settings(method=method), [pick])


def test_viewpoint_has_no_rays_to_show():
    with pytest.raises(ValueError, match="VIEWPOINT"):
        picked(method="VIEWPOINT")
