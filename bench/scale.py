"""Large generated scenes: how time and memory grow, and how soon the interface gets an answer."""

import math
from collections.abc import Callable
from functools import partial

import bpy

from . import bakers, latency, markdown, scenes
from .markdown import Row, megabytes, millions, milliseconds, table, target, times
from .processes import fresh
from .timing import Run, median_run

MILLION = 1_000_000
INSTANCES, INSTANCE_TRIANGLES = 10_000, 10_000
OBJECTS, OBJECT_TRIANGLES = 5_000, 128
RUNS = 3
PATIENCE = 12  # seconds: a first call pays for fresh pages, so both sides of a ratio need repeats
MOST_GROWTH = 13  # in time, for ten times the job

METHOD = f"""\
The operator with default settings on generated scenes, each case in a new process. A time is
the median of {RUNS} calls on a scene built anew, or of fewer once they have taken {PATIENCE:g}
s. Memory is the peak of resident memory during the first call, beyond Blender with the scene
loaded."""


def _bake(build: Callable[[], object], occluders: str) -> Run:
    bakers.start()
    run = median_run(RUNS, partial(bakers.ours, occluders=occluders), build, PATIENCE)
    colours = bpy.context.object.data.color_attributes[bakers.ATTRIBUTE].data
    if min(colours[i].color[0] for i in range(0, len(colours), len(colours) // 200 + 1)) > 0.99:
        raise RuntimeError("nothing was shaded, so the figures would mean nothing")
    return run


class _Cases:
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def run(self, name: str, build: Callable[[], object], occluders: str = "SCENE") -> Run:
        run = fresh(_bake, build, occluders)
        share, rays = f"{run.outside / run.seconds:.0%}", millions(run.statistics["rays"])
        self.rows.append(
            [name, f"{run.seconds:.2f}", share, rays, megabytes(run.memory), str(run.count)]
        )
        return run

    def terrain(self, triangles: int, shading: str = "smooth") -> Run:
        build = partial(scenes.terrain, triangles, shading == "smooth")
        return self.run(f"{triangles:,} triangles, {shading}", build)

    def rocks(self, count: int, kind: str, occluders: str, levels: int) -> Run:
        build = partial(scenes.rocks, count, OBJECT_TRIANGLES, levels)
        return self.run(f"{count:,} objects, {kind}", build, occluders)


def _growth(measure: str, small: Run, large: Run) -> Row:
    ratio = large.seconds / small.seconds
    return target(f"Time for {measure}", f"{MOST_GROWTH}x", times(ratio), ratio <= MOST_GROWTH)


def _memory(measure: str, gigabytes: int, run: Run) -> Row:
    row = f"Memory for {measure}", f"under {gigabytes} GB"
    if math.isnan(run.memory):
        return *row, "measured on Linux only", ""
    return target(*row, f"{run.memory / 1e9:.2f} GB", run.memory < gigabytes * 1e9)


def _triangle_targets(cases: _Cases) -> list[Row]:
    tenth, million = cases.terrain(MILLION // 10), cases.terrain(MILLION)
    share = million.outside / million.seconds
    rows = [
        target(
            f"Python and Blender's share at {MILLION:,} triangles",
            "under 20%",
            f"{share:.1%}",
            share < 0.2,
        ),
        _growth("ten times the triangles", tenth, million),
    ]
    for shading in "smooth", "flat":
        run = cases.terrain(5 * MILLION, shading)
        rows.append(_memory(f"{5 * MILLION:,} triangles, {shading}", 3, run))
    return rows


def _object_targets(cases: _Cases) -> list[Row]:
    rows = []
    for kind in ("plain", "SCENE", 1), ("`SELF`", "SELF", 1), ("as LODs", "SCENE", 2):
        few, many = cases.rocks(OBJECTS // 10, *kind), cases.rocks(OBJECTS, *kind)
        rows.append(_growth(f"ten times the objects, {kind[0]}", few, many))
    name = f"{INSTANCES:,} instances of {INSTANCE_TRIANGLES:,} triangles"
    run = cases.run(name, partial(scenes.scattered, INSTANCES, INSTANCE_TRIANGLES))
    return [*rows, _memory(name, 1, run)]


def measure() -> str:
    cases = _Cases()
    targets = _triangle_targets(cases) + _object_targets(cases)
    stops = fresh(latency.cancelling, MILLION)
    tone = fresh(latency.live_tone, MILLION // 10)
    return markdown.section(
        "Scale",
        METHOD,
        markdown.targets(targets),
        table(
            ["Case", "Seconds", "Python and Blender", "Million rays", "Memory, MB", "Calls"],
            cases.rows,
        ),
        f"Cancelling a bake of {MILLION:,} triangles, until its threads have stopped:",
        table(
            ["Cancelled after, ms", *(milliseconds(moment) for moment in stops)],
            [["Stopped in, ms", *(milliseconds(s) if s else "done" for s in stops.values())]],
        ),
        f"One step of a tone slider on {MILLION // 10:,} triangles takes "
        f"{milliseconds(tone.seconds)} ms (the median of {tone.count}).",
    )
