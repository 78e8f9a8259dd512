"""The viewpoint method on the GPU, against the CPU."""

from pathlib import Path

import pytest

STAGINGS = Path(__file__).parents[1] / "viewpoint" / "stagings.py"
HELPERS = """
def viewing(**settings):
    settings = {"method": "VIEWPOINT", "views": 32, "resolution": 256, **settings}
    return module("model.settings").Settings(**settings)

def start(placements, **settings):
    return module("hosts.blender.captures").start_job(placements, viewing(**settings))

def disagreement(name, **settings):
    placements, own = stagings["STAGINGS"][name]()
    jobs = [start(placements, device=device, **own, **settings) for device in ("CPU", "GPU")]
    return stagings["rms"](*map(stagings["values"], jobs))

def overdue_race(placements, **settings):
    '''Its CPU is held up for good, as a job is whose captures nobody draws.'''
    settings = viewing(**settings)
    race = module("hosts.blender.captures.job").RacingJob(placements, settings)
    race.held_up = module("core.views").ExternalCaptureJob(placements, settings)
    race.on_cpu, race._job, race._rival_due = race._job, race.held_up._job, 0
    return race
"""


@pytest.fixture(scope="module")
def gpu_window(shared_window):
    source = STAGINGS.read_text().replace("from vertex_ao.", f"from {shared_window('PACKAGE')}.")
    shared_window(f"stagings = {{}}; exec({source!r}, stagings)")
    shared_window(HELPERS)
    return shared_window


def test_the_back_ends_agree(gpu_window):
    names = gpu_window("list(stagings['STAGINGS'])")
    gaps = {name: gpu_window(f"disagreement({name!r})") for name in names}
    gaps["odd size"] = gpu_window("disagreement('ring', resolution=1001, views=17)")
    assert {name: gap for name, gap in gaps.items() if not gap < 0.01} == {}


def test_a_bake_owes_nothing_to_the_one_before(gpu_window):
    """With no redraw between them, new shaders often take the addresses of the freed ones."""
    names = ["hard corners", "repeat and clip"] * 8
    gaps = gpu_window(f"[disagreement(name) for name in {names}]")
    assert gaps == gaps[:2] * 8
    assert max(gaps) < 0.01


def test_convex_shapes_have_no_acne(gpu_window):
    """The ball has points enough for several rows of the tally."""
    for shape in "ball(cuts=40)", "flat(box(cuts=3))", "sheet()":
        gpu_window(f"shape = eval('baked({shape}, at(1e5, scale=100, tilt=0.6))', stagings)")
        assert gpu_window("float(stagings['values'](start([shape], device='GPU')).min())") == 1


def test_auto_takes_only_a_hardware_gpu(gpu_window):
    software = gpu_window("gpu.platform.device_type_get() == 'SOFTWARE'")
    chosen = gpu_window("type(start(stagings['STAGINGS']['ring']()[0])).__name__")
    assert chosen == ("Job" if software else "RacingJob")


def test_auto_keeps_to_a_cpu_that_is_quick(gpu_window):
    """The devices differ a little on this scene."""
    gpu_window("levels = stagings['STAGINGS']['levels of detail']()[0]")
    gpu_window("cpu, gpu_ = (stagings['values'](start(levels, device=d)) for d in ('CPU', 'GPU'))")
    gpu_window("job = module('hosts.blender.captures.job').RacingJob(levels, viewing())")
    assert gpu_window("stagings['rms'](cpu, gpu_)") > 0
    assert gpu_window("stagings['rms'](stagings['values'](job), cpu)") == 0


def test_auto_lets_the_gpu_overtake_a_slow_cpu(gpu_window):
    gpu_window("ring = stagings['STAGINGS']['ring']()[0]; job = overdue_race(ring)")
    gpu_window("both = [stagings['values'](each) for each in (job, start(ring, device='GPU'))]")
    assert gpu_window("stagings['rms'](*both)") == 0
    assert gpu_window("job.progress") == 1
    assert gpu_window.until("job.held_up.done")


def test_a_failing_gpu_is_an_error_unless_it_was_chosen_automatically(gpu_window):
    """No GPU takes a texture this wide."""
    gpu_window(
        "wide = eval('under(with_alphas(sheet(1e5, 1, 1),"
        " Alpha(0.5, np.full((1, 200_000), 255, np.uint8))))', stagings)"
    )
    with pytest.raises(AssertionError, match=r"BakeError: The GPU could not draw.*not 200000"):
        gpu_window("start(wide, device='GPU').result()")
    gpu_window("job = overdue_race(wide)")
    gpu_window.until("not job.done and job._rival_due > 0")
    gpu_window("job._job = job.on_cpu")
    assert gpu_window("float(stagings['values'](job).mean())") == 0.5


def bake_from_the_interface(window, views):
    window(
        "bpy.ops.object.bake_vertex_ao('INVOKE_DEFAULT', method='VIEWPOINT', device='GPU',"
        f" views={views}, resolution=256 if {views} < 100 else 2048)"
    )


def test_the_operator_bakes_between_redraws(window):
    """The ceiling leaves open the views below about 5 degrees."""
    bake_from_the_interface(window, 64)
    assert window.until("mean_color()")[0] == pytest.approx(3 / 32, abs=0.02)


def test_escape_stops_it_part_way(window):
    bake_from_the_interface(window, 2048)
    window.until("0 < session().running.bake.progress < 0.9")
    window.press_in_viewport("ESC")
    window.until("session().running is None")
    assert window("mean_color()") is None
