"""The core's declaration of each map is true of its bakes, and Python's agrees with it."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
from solids import RAY_METHODS, baked, box, caster, lumpy_ball, plane, rms, transform

from vertex_ao.core.job import Job
from vertex_ao.core.loader import core
from vertex_ao.model import maps
from vertex_ao.model.lighting import Lamp, LampKind, Lighting
from vertex_ao.model.settings import Settings

TRAITS = core().MAPS


def sun(power):
    return Lighting([Lamp(LampKind.SUN, transform(turn=(0.7, 0.2, 0)), (power,) * 3, angle=0.3)])


def run(*placements, lighting=None, **settings):
    """The values of the first placement, and the rays that they took."""
    job = Job(placements, Settings(**settings), lighting or sun(3))
    return job.result()[0].values, job.statistics["rays"]


def having(trait):
    return {name for name, traits in TRAITS.items() if traits[trait]}


def test_python_declares_the_same_maps():
    assert list(TRAITS) == list(maps.MAPS)
    for name, each in maps.MAPS.items():
        declared = {trait: value for trait, value in TRAITS[name].items() if trait != "needs_rays"}
        assert {trait: getattr(each, trait) for trait in declared} == declared


@pytest.mark.parametrize("name", TRAITS)
def test_the_traits_tell_what_changes_a_bake(name):
    ball, roof = baked(lumpy_ball(6)), caster(box(16).moved(z=13))
    plain = {"map": name, "method": "VERTEX", "distance": 0.5}
    values, rays = run(ball, **plain)
    found = {
        "uses_distance": run(ball, **plain | {"distance": 2})[0],
        "endless": run(ball, roof, **plain)[0],
        "is_light": run(ball, lighting=sun(6), **plain)[0],
    }
    lid = caster(box(2).moved(z=2.5))
    lit, unlit = (run(ball, lid, lighting=each, **plain)[0] for each in (sun(3), Lighting([])))
    assert (rms(lit - unlit) > 0.005) == TRAITS[name]["needs_lamps"]
    for trait, other in found.items():
        assert (rms(other - values) > 0.005) == TRAITS[name][trait], trait
    assert (rays > 0) == TRAITS[name]["needs_rays"]
    assert values.shape[1] == TRAITS[name]["channels"]


@pytest.mark.parametrize("method", RAY_METHODS)
@pytest.mark.parametrize("name", ["CURVATURE", "HEIGHT"])
def test_a_fine_mesh_gets_no_rays_for_a_map_that_needs_none(name, method):
    assert run(baked(lumpy_ball(24)), map=name, method=method, distance=0.5)[1] == 0


def test_curvature_is_fitted_to_the_part_of_a_coarse_face_that_shows():
    """Only the top of the pillar shows, and more of that lies near an edge."""
    pillar = box(1).scaled(1, 1, 4)
    ground = caster(box(20).moved(z=-9))
    settings = {"map": "CURVATURE", "distance": 0.4, "quality": "HIGH"}
    sides = (pillar.corners[:, 2] > 0) & (pillar.area_normals[:, 2] == 0).repeat(3)
    bare, sunk = (run(baked(pillar), *rest, **settings)[0][sides] for rest in ([], [ground]))
    assert sunk.mean() > bare.mean() + 0.02


@pytest.mark.parametrize("stops", [-8, 8])
def test_the_unit_of_light_decides_neither_the_samples_nor_the_fit(stops):
    scene = baked(plane(4, 12)), caster(box().moved(z=0.5))
    values, rays = run(*scene, map="LIGHT")
    other = {"map": "LIGHT", "lighting": sun(3 * 2.0**stops)}
    exposed, exposed_rays = run(*scene, **other, exposure=-stops)
    assert exposed_rays == rays
    assert rms(exposed / 2.0**stops - values) < 1e-4
    assert run(*scene, **other, exposure=-stops - 2)[1] != rays
    # Without the exposure, the bake follows the scene's own brightness.
    assert rms(run(*scene, **other)[0] / 2.0**stops - values) < 0.02


def test_smoothing_tells_a_hard_edge_by_the_scale():
    mesh = baked(plane(2, 10)).mesh
    noise = np.random.default_rng(0).random(len(mesh.positions))[mesh.corner_vertices, None]
    values = np.float32(noise + 0.01 * (np.arange(len(noise))[:, None] % 2))
    expected = core().smoothed(mesh, values, 1)
    assert rms(expected - values) > 0.1
    assert core().smoothed(mesh, 256 * values, 1, 256) == pytest.approx(256 * expected, rel=1e-5)
    assert rms(core().smoothed(mesh, 256 * values, 1) / 256 - values) < 0.05


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pack": True, "pack_r": "BENT_NORMAL"}, "a packed map must have one channel"),
        ({"pack": True, "pack_r": "LIGHT"}, "a packed map must have one channel"),
        ({"method": "VIEWPOINT", "map": "SKY"}, "bakes only ambient occlusion"),
    ],
)
def test_the_core_refuses_a_map_that_lacks_the_trait(fields, message):
    """`Settings` refuses these too, so they go in past it."""
    with pytest.raises(ValueError, match=message):
        Job([], SimpleNamespace(**dataclasses.asdict(Settings()) | fields))
