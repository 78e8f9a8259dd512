"""Large generated scenes: how time and memory grow, and how soon the interface gets an answer."""

from collections.abc import Callable
from functools import partial

import bpy

from . import bakers, latency, markdown, scenes
from .markdown import Row, megabytes, millions, milliseconds, table, times
from .processes import fresh
from .timing import Run, median_run

MILLION = 1_000_000
INSTANCES, INSTANCE_TRIANGLES = 10_000, 10_000
OBJECTS, OBJECT_TRIANGLES = 5_000, 128
RUNS = 3
PATIENCE = 12  # seconds: a first call pays for fresh pages, so both sides of a ratio need repeats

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
    return f"Time for {measure}", times(large.seconds / small.seconds)


def _triangles(cases: _Cases) -> list[Row]:
    tenth, million, ten = (cases.terrain(n) for n in (MILLION // 10, MILLION, 10 * MILLION))
    cases.terrain(MILLION, "flat")
    return [
        _growth("a million triangles, over 100,000", tenth, million),
        _growth("ten million triangles, over one million", million, ten),
    ]


def _objects(cases: _Cases) -> list[Row]:
    rows, many = [], []
    for kind in ("plain", "SCENE", 1), ("`SELF`", "SELF", 1), ("as LODs", "SCENE", 2):
        few = cases.rocks(OBJECTS // 10, *kind)
        many.append(cases.rocks(OBJECTS, *kind))
        rows.append(_growth(f"ten times the objects, {kind[0]}", few, many[-1]))
    name = f"{INSTANCES:,} instances of {INSTANCE_TRIANGLES:,} triangles"
    cases.run(name, partial(scenes.scattered, INSTANCES, INSTANCE_TRIANGLES))
    return [*rows, _growth(f"{OBJECTS:,} objects as LODs, over plain", many[0], many[-1])]


def measure() -> str:
    cases = _Cases()
    summary = _triangles(cases) + _objects(cases)
    stops = fresh(latency.cancelling, MILLION)
    tone = fresh(latency.live_tone, MILLION // 10)
    return markdown.section(
        "Scale",
        METHOD,
        markdown.summary(summary),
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
