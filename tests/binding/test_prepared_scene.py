"""The survey and the bake share one weld of each mesh, one stage and one tracer."""

import numpy as np
import pytest
from solids import baked, ball, box, caster, joined, plane, rms, transform

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import Casts, Material, Materials, Placement
from vertex_ao.model.settings import Settings


def culled(shape):
    return Materials([Material(culled=True)], np.zeros(len(shape.faces), np.uint32))


def with_every_verdict():
    """A floor, a ball in an outline shell, a cube that is inside out, and cards."""
    shell = ball(0.52, 6).flipped().moved(z=0.6)
    turns = np.random.default_rng(1).normal(size=(12, 3))
    cards = [plane(0.3).transformed(transform(1, (-2 + i / 3, 2, 1), turns[i])) for i in range(12)]
    return [
        baked(plane(6, 12), owner=0),
        baked(ball(0.5, 6).moved(z=0.6), owner=1),
        caster(shell, materials=culled(shell), owner=2),
        baked(box(1, 3).flipped().moved(2, 0, 0.5), owner=3),
        baked(joined(*cards), owner=4),
    ]


def finished(placements, **settings):
    job = Job(placements, Settings(**settings))
    job.values = [shading.values for shading in job.result()]
    return job


def rebuilds_for_turning():
    """Embree, which traces where the processor lacks AVX2, cannot turn faces in place."""
    features = np._core._multiarray_umath.__cpu_features__
    return 0 if features["AVX2"] or features["ASIMD"] else 1


@pytest.mark.parametrize("distance", [0, 0.8])
@pytest.mark.parametrize("outlined", [False, True])
def test_each_mesh_is_welded_once_and_one_tracer_serves_all(outlined, distance):
    """The tracer is built again without an outline shell, which is faster than passing over it."""
    placements = with_every_verdict()
    if not outlined:
        placements[2] = caster(box(0.1).moved(z=2), owner=2)
    job = finished(placements, distance=distance)
    found = job.findings
    assert found[2].outline == outlined
    assert found[3].turned
    assert found[4].turned_cards
    assert job.statistics["welds"] == len(placements)
    assert job.statistics["tracers"] == 1 + outlined + rebuilds_for_turning()


@pytest.mark.parametrize("name", ["AO", "CURVATURE"])
def test_the_placements_of_a_mesh_share_its_weld(name):
    mesh = baked(box(1, 2)).mesh
    cubes = [Placement(mesh, transform(shift=(x, 0, 0)), baked=True, owner=x) for x in range(5)]
    job = finished(cubes, map=name)
    assert (job.statistics["welds"], job.statistics["tracers"]) == (1, 1)


def test_a_duplicate_that_was_never_moved_costs_no_other_tracer():
    twins = [baked(box(1, 3).flipped().moved(2, 0, 0.5), owner=5), *with_every_verdict()]
    job = finished(twins)
    assert job.statistics["tracers"] == finished(twins[1:]).statistics["tracers"]
    assert job.findings[0] == job.findings[4]
    assert job.findings[4].turned


@pytest.mark.parametrize("name", ["AO", "THICKNESS"])
def test_verdicts_that_come_after_the_tracer_act_as_those_before_it(name):
    """A placement that casts on nobody makes the survey use a stage of its own."""
    unseen = caster(box(0.1).moved(0, -2, 2), casts=Casts.NOBODY, owner=5)
    shared = finished(with_every_verdict(), map=name, distance=0.8)
    apart = finished([*with_every_verdict(), unseen], map=name, distance=0.8)
    assert apart.statistics["tracers"] > shared.statistics["tracers"]
    assert apart.findings[:5] == shared.findings
    for first, second in zip(shared.values, apart.values, strict=True):
        assert rms(first - second) < 1e-3


def test_one_placement_of_a_shell_can_cast_while_another_does_not():
    shell = ball(0.52, 6).flipped()
    mesh = caster(shell, materials=culled(shell)).mesh
    placements = []
    for index, always in enumerate([False, True]):
        matrix = transform(shift=(3 * index, 0, 0))
        placements.append(baked(ball(0.5, 6), matrix=matrix, owner=2 * index))
        placements.append(Placement(mesh, matrix, always_casts=always, owner=2 * index + 1))
    for method in ("SURFACE", "VERTEX", "VIEWPOINT"):
        bare, wrapped = finished(placements, method=method, distance=0.5).values
        assert bare.mean() > 0.95
        assert wrapped.mean() < 0.05


def test_casters_that_are_too_many_to_copy_are_judged_in_place():
    """These go to Embree as instances, and the one that is judged is mirrored."""

    def floor_under(shape):
        mesh = caster(shape).mesh
        spots = [(x - 3.5, y - 3.5, 0.2) for x in range(8) for y in range(8)]
        balls = [Placement(mesh, transform((-1, 1, 1), spot), owner=1) for spot in spots]
        return finished([baked(plane(8, 24)), *balls], distance=0.5)

    right, flipped = floor_under(ball(0.3, 14)), floor_under(ball(0.3, 14).flipped())
    assert (right.statistics["tracers"], flipped.statistics["tracers"]) == (1, 2)
    assert rms(right.values[0] - flipped.values[0]) < 1e-3
