"""The viewpoint method on the CPU, against closed forms and against rays."""

import time

import numpy as np
import pytest
from stagings import (
    STAGINGS,
    at,
    baked,
    ball,
    barrel,
    box,
    flat,
    inside_out,
    joined,
    ring,
    rms,
    sheet,
    smooth,
    under,
    values,
    with_alphas,
)

from vertex_ao import occlusion
from vertex_ao.core.job import Cancelled, Job, trace_rays
from vertex_ao.core.views import ExternalCaptureJob, view_directions, viewpoints
from vertex_ao.model.geometry import Alpha, Casts, Placement
from vertex_ao.model.settings import UNLIMITED, Settings


def viewed(placements, **settings):
    return values(Job(placements, Settings(method="VIEWPOINT", **settings)))


def traced(placements, **settings):
    rays = Settings(method="VERTEX", pattern="UNIFORM", rays=512, distance=UNLIMITED, **settings)
    return values(Job(placements, rays))


@pytest.mark.parametrize("name", STAGINGS)
def test_agrees_with_rays(name):
    placements, settings = STAGINGS[name]()
    assert rms(viewed(placements, views=512, **settings), traced(placements, **settings)) < 0.03


CONVEX = {
    "fine ball": ball(cuts=64),
    "coarse ball": ball(cuts=2),
    "faceted barrel": flat(barrel()),
    "smooth box": box(),
    "hard box": flat(box(cuts=3)),
    "plane": sheet(),
}


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("name", CONVEX)
def test_convex_shapes_have_no_acne(name, scale):
    placement = baked(CONVEX[name], at(1000 * scale, scale=scale, tilt=0.6))
    assert viewed([placement], views=64).min() == 1


@pytest.mark.parametrize("resolution", [256, 1001, 4096])
def test_no_acne_at_any_resolution(resolution):
    assert viewed([baked(ball(cuts=40))], views=32, resolution=resolution).min() == 1


def test_a_small_owner_far_from_the_others_has_no_acne():
    alone = {"casts": Casts.OWNER}
    far = baked(ball(), at(3000, 2000, 1000, tilt=0.3), owner=1, **alone)
    assert viewed([baked(ball(), **alone), far], views=64).min() == 1


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("resolution", [256, 1024])
@pytest.mark.parametrize("shade", [flat, lambda mesh: mesh], ids=["flat", "smooth"])
def test_nothing_leaks_through_four_texels(shade, resolution, scale):
    texel = 2 * np.sqrt(3) / resolution
    walls = Placement(box(2 + 8 * texel), at(scale=scale, tilt=0.3))
    for core in box(cuts=6), inside_out(box(cuts=6)):
        within = baked(shade(core), walls.matrix, casts=Casts.NOBODY)
        assert viewed([within, walls], resolution=resolution, views=128).max() == 0


def test_no_view_slips_between_small_triangles():
    assert viewed([baked(ball(0.9, 40)), Placement(ball(1, 150))], resolution=256).max() == 0


@pytest.mark.parametrize("height", [1, 1e3, 1e7])
def test_a_square_roof_hides_its_solid_angle_at_any_distance(height):
    """It is one face of a cube round the spot, and so a third of the hemisphere."""
    floor = viewed([baked(sheet(0.01, 2)), Placement(sheet(2 * height, 1, height))], views=1024)
    assert floor == pytest.approx(2 / 3, abs=0.01)


def test_a_huge_floor_costs_no_detail():
    model = baked(ring(), at(z=0.52))
    on_floor = viewed([model, Placement(sheet(1e7, 1))])
    assert rms(on_floor, viewed([model], ground=True)) < 0.002


def below_panes(*heights):
    panes = [with_alphas(sheet(1e5, 1, height), Alpha(0.4)) for height in heights]
    return viewed(under(*panes)).mean()


def test_one_pane_passes_its_share_and_a_doubled_one_counts_once():
    assert below_panes(1) == below_panes(1, 1) == pytest.approx(0.6, abs=1 / 128)


def test_panes_multiply_on_average():
    """Each stops a random 40% of 128 views. The overlap of two has a deviation of 0.021."""
    shares = [below_panes(1, height) for height in range(2, 52)]
    assert np.mean(shares) == pytest.approx(0.36, abs=0.01)
    assert np.std(shares) < 0.03


def test_each_owner_reads_as_if_it_were_baked_alone():
    """Exactly so at the scene's centre. Away from it, single precision turns a few views."""
    alone = viewed([baked(ring(24))])
    rings = [baked(ring(24), at(50 * n), casts=Casts.OWNER, owner=n) for n in range(3)]
    left, middle, right = np.split(viewed(rings), 3)
    assert np.array_equal(middle, alone)
    assert max(rms(left, alone), rms(right, alone)) < 0.004


def test_a_point_with_no_view_in_its_cone_reads_1():
    inner = baked(inside_out(ball()))
    settings = {"views": 16, "spread": 0.1}
    cosines = inner.mesh.normals @ view_directions(Settings(**settings)).T
    outside_all = cosines.max(axis=1) < np.cos(0.1 * np.pi / 2)
    assert 0 < outside_all.sum() < len(outside_all)
    assert np.array_equal(viewed([inner], **settings), outside_all)


def test_the_settings_of_rays_do_not_apply():
    model = [baked(ring(16)), Placement(sheet(20, 1, 5))]
    assert np.array_equal(viewed(model), viewed(model, distance=0.1, falloff=1, offset=1, seed=3))


@pytest.mark.parametrize("name", ["ring", "see-through instances", "levels of detail"])
def test_threads_do_not_change_a_bit(name):
    placements, _ = STAGINGS[name]()
    first, *others = (viewed(placements, views=34, threads=threads) for threads in (1, 3, 64))
    assert all(np.array_equal(first, other) for other in others)


def test_a_sealed_copy_neither_escapes_nor_is_exposed():
    outer = ball()
    shell = baked(joined(outer, inside_out(ball(0.999))), probed=True)
    buried = baked(ball(0.5), owner=1)
    job = Job([shell, buried], Settings(method="VIEWPOINT"))
    shading, _ = job.result()
    count = len(outer.triangles)
    assert shading.escape[:count].min() == shading.exposure[:count].min() == 1
    assert shading.escape[count:].max() < 0.02
    assert shading.exposure[count:].mean() < 0.02
    assert [findings.hidden for findings in job.findings] == [False, True]


def test_degenerate_input_reads_open():
    point = np.zeros((3, 3))
    assert occlusion(point, [[0, 1, 2]], method="VIEWPOINT").tolist() == [1, 1, 1]
    assert occlusion(point, [[0, 1, 2]], np.eye(3), method="VIEWPOINT").tolist() == [1, 1, 1]
    assert occlusion(point[:0], np.zeros((0, 3), int), method="VIEWPOINT").size == 0


def test_cancel_stops_a_bake_within_a_view():
    """Each view takes many seconds: 100,000 panes that fill every texel."""
    pane = sheet(50, 1, 1)
    stack = smooth(pane.positions, np.tile(pane.triangles, (100_000, 1)))
    job = Job([baked(sheet(2, 400)), Placement(stack)], Settings(method="VIEWPOINT"))
    time.sleep(0.5)
    job.cancel()
    with pytest.raises(Cancelled):
        job.result()
    assert job.progress == 0


@pytest.mark.parametrize(
    ("settings", "count"),
    [({"quality": "DRAFT"}, 64), ({}, 256), ({"quality": "HIGH"}, 1024), ({"views": 101}, 102)],
)
def test_viewpoints_lie_evenly_round_the_baked_objects(settings, count):
    placements = [baked(box(), at(5, 6, 7)), Placement(sheet(1000))]
    centre, eyes = viewpoints(placements, Settings(method="VIEWPOINT", **settings))
    assert centre == pytest.approx([5, 6, 7])
    distances = np.linalg.norm(eyes - centre, axis=1, keepdims=True)
    assert len(eyes) == count
    assert distances.min() > np.sqrt(3)
    directions = (eyes - centre) / distances
    assert directions.T @ directions / count == pytest.approx(np.eye(3) / 3, abs=0.02)


def test_arrays_refuse_the_gpu_and_rays():
    with pytest.raises(ValueError, match="device GPU"):
        viewed([baked(box())], device="GPU")
    with pytest.raises(ValueError, match="casts no rays"):
        trace_rays([baked(box())], Settings(method="VIEWPOINT"), [(0, 0)])


def waiting_job():
    job = ExternalCaptureJob([baked(box())], Settings(method="VIEWPOINT"))
    while (plan := job.capture_plan()) is None:
        assert not job.done
        time.sleep(0.001)
    return job, plan


def test_external_captures_are_delivered():
    job, plan = waiting_job()
    with pytest.raises(ValueError, match="fractions must have"):
        job.answer(np.ones(3, np.float32))
    job.answer(np.float32(plan.points[:, 2] > plan.points[:, 2].mean()))
    assert np.array_equal(values(job), box().positions[:, 2] > 0)
    assert job.capture_plan() is None


@pytest.mark.parametrize("cancel", [False, True])
def test_a_job_without_its_external_captures_is_cancelled(cancel):
    job, plan = waiting_job()
    if cancel:
        job.cancel()
    with pytest.raises(Cancelled):
        job.result()
    with pytest.raises(RuntimeError, match="no answer"):
        job.answer(plan.points[:, 0])
