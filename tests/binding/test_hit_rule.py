"""What a ray meets where surfaces coincide, are clear, or hug the one that is baked."""

from dataclasses import replace

import numpy as np
import pytest
from solids import RAY_METHODS, bake, bake_all, baked, box, caster, joined, plane, transform

from vertex_ao.core.job import trace_rays
from vertex_ao.model.geometry import Alpha, Material, Materials
from vertex_ao.model.settings import Settings

FLOOR = plane(1, 2)
CEILING = plane(50).moved(z=0.5).flipped()
SHADED = pytest.approx(0.25, abs=0.025)  # the floor under that ceiling, at distance 1
# A mesh that is repeated past 100,000 triangles is instanced, which takes a scene to Embree.
CROWD = caster(plane(0.1, 160).moved(z=-0.5))
TRACERS = {"our tree": [], "Embree": [CROWD, replace(CROWD, matrix=transform(shift=(0.2, 0, 0)))]}

both_methods = pytest.mark.parametrize("method", RAY_METHODS)


@pytest.fixture(params=TRACERS)
def rest(request):
    return TRACERS[request.param]


def sheer(shape, opacity, **fields):
    slots = np.zeros(len(shape.faces), np.uint32)
    return caster(shape, materials=Materials((Material(Alpha(opacity)),), slots), **fields)


@both_methods
@pytest.mark.parametrize("order", [1, -1])
def test_a_sibling_level_in_the_same_plane_hides_nothing(order, method, rest):
    roofs = caster(CEILING, family=1, owner=1), caster(CEILING, family=1)
    scene = baked(FLOOR, family=1), *roofs[::order], *rest
    assert bake(*scene, distance=1, method=method) == SHADED


@both_methods
@pytest.mark.parametrize("order", [1, -1])
def test_a_flush_decal_makes_no_hole(order, method, rest):
    layers = sheer(CEILING, 0.1), caster(CEILING)
    assert bake(baked(FLOOR), *layers[::order], *rest, distance=1, method=method) == SHADED


@both_methods
@pytest.mark.parametrize("opacity", [0, 0.004])
def test_any_number_of_layers_multiplies(opacity, method, rest):
    layers = joined(*(plane(500).moved(z=z) for z in np.linspace(0.5, 1, 300)))
    values = bake(baked(FLOOR), sheer(layers, opacity), *rest, distance=200, method=method)
    assert values == pytest.approx((1 - opacity) ** 300, abs=0.01)


@pytest.mark.parametrize(
    ("layers", "winner"),
    [
        ([caster(CEILING), caster(CEILING)], 1),
        ([caster(CEILING.flipped()), caster(CEILING)], 2),
        ([sheer(CEILING, 0.5), caster(CEILING.flipped())], 2),
    ],
    ids=["the lowest placement", "a front before a back", "the most opaque first"],
)
def test_one_rule_settles_ties(layers, winner, rest):
    settings = Settings(method="VERTEX", distance=1, spread=0.5)
    [rays] = trace_rays([baked(FLOOR), *layers, *rest], settings, [(0, 0)])
    assert (rays.surfaces[:, 0] == winner).all()
    ends = rays.origins + rays.lengths[:, None] * rays.directions
    assert ends[:, 2] == pytest.approx(0.5, abs=1e-4)


@both_methods
def test_copies_in_one_place_shade_as_one(method):
    hut = joined(FLOOR, CEILING)
    for values in bake_all(*[baked(hut)] * 20, distance=1, method=method):
        assert values[: FLOOR.faces.size] == SHADED


@both_methods
@pytest.mark.parametrize("opacity", [0.2, 0.6, 0.99])
@pytest.mark.parametrize("gap", [1e-4, 0.01])
def test_a_decal_does_not_darken_what_it_hugs(gap, opacity, method):
    decal = sheer(plane(1.5).moved(z=gap), opacity)
    assert bake(baked(plane(4, 8)), decal, distance=1, method=method).min() > 0.95


def test_the_underside_of_a_solid_is_no_decal():
    floor, slab = plane(4, 16), box(1).scaled(2, 2, 0.1).moved(z=0.06)
    values = bake(baked(floor), caster(slab), distance=1)
    assert values[abs(floor.corners).max(axis=1) < 0.6].max() < 0.05
