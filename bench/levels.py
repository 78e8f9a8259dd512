"""Whole levels: meshes with many users, and instances that are baked to copies."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import bpy

import vertex_ao

from . import bakers, markdown, scenes
from .markdown import megabytes, table, times
from .processes import fresh
from .timing import Run, median_run

INSTANCES, INSTANCE_TRIANGLES = 2_000, 1_000
USERS, USER_TRIANGLES = 5_000, 20_000
SCATTERED, SCATTERED_TRIANGLES = 100_000, 32
RUNS, PATIENCE = 3, 20

METHOD = f"""\
Generated scenes of rocks that stand close together, each case in a new process. A time is the
median of {RUNS} calls, or of fewer once they have taken {PATIENCE} s. Memory is the peak of the
first call, beyond Blender with the scene loaded."""


def _in_place(**settings: Any) -> None:
    vertex_ao.bake(bpy.context.selected_objects, **settings)


def _to_copies(**settings: Any) -> None:
    vertex_ao.bake_to_copy(bpy.context.selected_objects, **settings)


def _refused() -> None:
    with suppress(vertex_ao.BakeError):
        _to_copies()
        raise SystemError("the scatter was baked, so this is not the time of a refusal")


def _run(call: Callable[[], None], build: Callable[[], object]) -> Run:
    bakers.start()
    return median_run(RUNS, call, build, PATIENCE)


def measure() -> str:
    level = INSTANCES, INSTANCE_TRIANGLES
    scatter = partial(scenes.scatter, SCATTERED, SCATTERED_TRIANGLES)
    cases = {
        f"{INSTANCES:,} real objects of {INSTANCE_TRIANGLES:,} triangles, in place": (
            partial(_in_place, distance=1),
            partial(scenes.rocks, *level),
        ),
        "The same as collection instances, to copies": (
            partial(_to_copies, distance=1),
            partial(scenes.instanced, *level),
        ),
        f"{USERS:,} users of one mesh of {USER_TRIANGLES:,} triangles, `DRAFT`": (
            partial(_in_place, distance=1, quality="DRAFT"),
            partial(scenes.linked, USERS, USER_TRIANGLES),
        ),
        f"{SCATTERED:,} scattered instances, refused": (_refused, scatter),
        "The same, joined by material": (partial(_to_copies, distance=1, join=True), scatter),
    }
    runs = {name: fresh(_run, *case) for name, case in cases.items()}
    real, copied, *_ = runs.values()
    rows = [[name, f"{run.seconds:.1f}", megabytes(run.memory)] for name, run in runs.items()]
    return markdown.section(
        "Levels",
        METHOD,
        table(["Case", "Seconds", "Memory, MB"], rows),
        f"Instances take {times(copied.seconds / real.seconds)} the time of real objects.",
    )
