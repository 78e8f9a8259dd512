"""A job's life: threads, seeds, progress, cancelling and memory."""

import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from solids import RAY_METHODS, bake, baked, box, caster, lumpy_ball, plane, shadings

from vertex_ao.core import loader
from vertex_ao.core.job import Cancelled, Job
from vertex_ao.model.geometry import Casts
from vertex_ao.model.settings import Settings

SCENE = baked(lumpy_ball(6), smooth=True), baked(plane(4, 8).moved(z=-0.8))
ENDLESS = [baked(lumpy_ball(30))], Settings(method="VERTEX", rays=65536, threads=1)


@pytest.mark.parametrize("embree", [False, True], ids=["tree", "embree"])
@pytest.mark.parametrize("method", RAY_METHODS)
def test_the_same_bits_at_any_thread_count(method, embree):
    scene = (
        baked(lumpy_ball(24), probed=True, casts=Casts.OWNER if embree else Casts.EVERYBODY),
        baked(plane(4, 50).moved(z=-0.8), per_vertex=True),
    )

    def bits(threads):
        found = shadings(*scene, method=method, quality="DRAFT", threads=threads)
        return [
            np.concatenate([s.values.ravel(), s.errors, s.exposure, s.escape]).tobytes()
            for s in found
        ]

    assert bits(1) == bits(2) == bits(13)


@pytest.mark.parametrize("method", RAY_METHODS)
def test_a_seed_gives_other_noise_and_the_same_picture(method):
    first, again, other = (
        bake(*SCENE, method=method, distance=1, seed=n, quality="HIGH") for n in (5, 5, 6)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert other == pytest.approx(first, abs=0.06)


@pytest.mark.parametrize("pattern", ["GRID", "CUBE"])
def test_the_classic_patterns_ignore_the_seed(pattern):
    first, other = (bake(*SCENE, method="VERTEX", pattern=pattern, seed=n) for n in (0, 1))
    assert np.array_equal(first, other)


@pytest.mark.parametrize("method", RAY_METHODS)
def test_quality_buys_rays(method):
    rays = []
    for quality in ("DRAFT", "NORMAL", "HIGH"):
        job = Job(SCENE, Settings(method=method, quality=quality))
        job.result()
        rays.append(job.statistics["rays"])
    assert 0 < 2 * rays[0] < rays[1] < rays[2] / 2


def test_jobs_run_side_by_side():
    jobs = [Job(SCENE, Settings(seed=seed % 2)) for seed in range(6)]
    for seed, job in enumerate(jobs):
        assert np.array_equal(job.result()[0].values[:, 0], bake(*SCENE, seed=seed % 2))


@pytest.mark.parametrize("method", RAY_METHODS)
def test_progress_rises_to_one(method):
    job = Job(SCENE, Settings(method=method, rays=128 if method == "SURFACE" else 16384))
    seen = []
    while not job.done:
        seen.append(job.progress)
        time.sleep(0.001)
    assert seen == sorted(seen) and seen[0] >= 0 and job.progress == 1
    assert any(0 < progress < 1 for progress in seen)


def test_another_thread_runs_and_cancels_while_one_waits():
    """If waiting held the GIL, the job would end uncancelled, minutes later."""
    job = Job(*ENDLESS)
    threading.Timer(0.05, job.cancel).start()
    with pytest.raises(Cancelled):
        job.result()
    assert job.done and job.progress < 1


@pytest.mark.skipif(os.name != "posix", reason="needs a timer signal")
def test_a_signal_such_as_ctrl_c_interrupts_the_wait():
    job = Job(*ENDLESS)
    rescue = threading.Timer(5, job.cancel)
    rescue.start()
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            job.result()
        assert not rescue.finished.is_set()
    finally:
        rescue.cancel()
        signal.signal(signal.SIGALRM, usual)


def test_cancelling_after_the_end_keeps_the_result():
    job = Job(SCENE, Settings())
    before = job.result()[0].values[:, 0].copy()
    job.cancel()
    assert np.array_equal(job.result()[0].values[:, 0], before)


def test_a_job_holds_its_arrays_until_it_is_dropped():
    placement = baked(lumpy_ball(30))
    positions = weakref.ref(placement.mesh.positions)
    job = Job([placement], ENDLESS[1])
    del placement
    assert positions() is not None
    del job
    assert positions() is None


def test_indices_that_change_under_a_job_do_not_reach_it():
    placement = baked(lumpy_ball(20))
    expected = bake(placement, quality="DRAFT")
    job = Job([placement], Settings(quality="DRAFT"))
    placement.mesh.triangles[:] = placement.mesh.corner_vertices[:] = 2**32 - 1
    assert np.array_equal(job.result()[0].values[:, 0], expected)


@pytest.mark.parametrize("method", [*RAY_METHODS, "VIEWPOINT"])
def test_nothing_to_bake_is_no_error(method):
    assert shadings(method=method) == shadings(caster(box()), method=method) == []


SHORT_OF_MEMORY = """
import resource
from solids import bake, baked, box, plane

bake(baked(box()), threads=1)
floor = baked(plane(1, 400))
resource.setrlimit(resource.RLIMIT_DATA, (1, resource.RLIM_INFINITY))
try:
    bake(floor, threads=1)
except MemoryError:
    resource.setrlimit(resource.RLIMIT_DATA, (resource.RLIM_INFINITY,) * 2)
    print("refused, then", bake(baked(box())).min())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on memory")
def test_running_out_of_memory_raises_and_the_next_bake_works(wheel_python):
    folders = Path(__file__).parent, Path(loader.__file__).parents[2]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    script = [wheel_python, "-c", SHORT_OF_MEMORY]
    result = subprocess.run(script, env=environment, capture_output=True, text=True, timeout=120)
    assert "refused, then 1.0" in result.stdout, result.stderr
