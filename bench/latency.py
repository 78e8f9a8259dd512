"""How long the user waits after Esc, and after a step of a tone slider."""

import math
import time
from pathlib import Path

import bpy

from vertex_ao.core.job import Cancelled
from vertex_ao.hosts.blender.bake import Bake
from vertex_ao.model.settings import Settings

from . import bakers, scenes
from .timing import Run, median_run

MOMENTS = (0.01, 0.04, 0.1, 0.2, 0.5, 0.9)  # as shares of the whole job's time
SLIDER_STEPS = 15


def _thread_count() -> int:
    """0 on a system other than Linux."""
    return len(list(Path("/proc/self/task").glob("*")))


def cancelling(triangles: int) -> dict[float, float | None]:
    """Seconds to stop, by the seconds that the job had run; None if it had finished."""
    bakers.start()
    objects = scenes.terrain(triangles)
    bake = Bake(objects, Settings())
    started = time.perf_counter()
    while not bake.done:
        time.sleep(0.005)
    whole = time.perf_counter() - started

    del bake
    idle = _thread_count()
    stops: dict[float, float | None] = {}
    for moment in (share * whole for share in MOMENTS):
        bake = Bake(objects, Settings())
        time.sleep(moment)
        started = time.perf_counter()
        bake.cancel()
        try:
            bake.finish()
            stops[moment] = None
        except Cancelled:
            while _thread_count() > idle:  # a cancelled bake does not wait for them
                time.sleep(0.0002)
            stops[moment] = time.perf_counter() - started if idle else math.nan
    return stops


def live_tone(triangles: int) -> Run:
    bakers.start()
    [terrain] = scenes.terrain(triangles)
    panel = bpy.context.scene.vertex_ao
    panel.attribute = bakers.ATTRIBUTE
    bakers.ours()

    def shades() -> list[float]:
        return [c.color[0] for c in terrain.data.color_attributes[bakers.ATTRIBUTE].data[:500]]

    def step() -> None:
        panel.strength *= 0.95
        bpy.context.view_layer.update()

    before = shades()
    run = median_run(SLIDER_STEPS, step)
    if shades() == before:
        raise RuntimeError("the colours did not follow the slider")
    return run
