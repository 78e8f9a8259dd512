"""The whole operator call at each quality, against Cycles: time, error, stages and memory."""

import math
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np

from . import OUTPUT, ROOT, bakers, markdown, scenes
from .markdown import Row, megabytes, millions, milliseconds, table, times
from .processes import fresh
from .subjects import Subject, diagonal, joined, judge
from .timing import PATIENCE, STAGES, Run, median_run

CYCLES = "Cycles"
QUALITIES = ("DRAFT", "NORMAL", "HIGH")
BAKERS = (*QUALITIES, CYCLES)
RUNS = {"NORMAL": 5, "DRAFT": 3, "HIGH": 3, CYCLES: 3}  # in the order they are made
REACH = 0.1  # of the diagonal, as the judge has it
LARGE = 5000  # triangles; below this, fixed costs decide the time

METHOD = f"""\
Each time is the whole operator call from a script, on a freshly loaded scene, at a tenth of the
scene's diagonal, in a process that has made one tiny bake with each baker. Cycles bakes to a
colour attribute at {bakers.CYCLES_SAMPLES} samples; making that attribute is not counted. A
time is the median of {RUNS["NORMAL"]} calls at `NORMAL` and {RUNS["HIGH"]} otherwise, or of
fewer once they have taken {PATIENCE:g} s."""


@dataclass(frozen=True)
class Comparison:
    subject: Subject
    runs: dict[str, Run]  # by baker
    errors: dict[str, float]  # by baker; empty without the judge
    limits: dict[str, float]  # by quality; likewise

    @property
    def speed_up(self) -> float:
        return self.runs[CYCLES].seconds / self.runs["NORMAL"].seconds


def _compare(subject: Subject) -> Comparison:
    bakers.start()
    scenes.terrain(8)
    bakers.set_up_cycles(1)
    bakers.cycles()

    objects = subject.load()
    distance = REACH * diagonal(joined(objects))
    error_of = judge().scorer(judge().surface_of(objects)) if subject.baseline else None

    def load(baker: str) -> None:
        objects[:] = subject.load()
        if baker == CYCLES:
            bakers.set_up_cycles(distance)
        bpy.context.view_layer.update()

    runs, errors = {}, {}
    for baker, count in RUNS.items():
        ours = partial(bakers.ours, distance=distance, quality=baker)
        call = bakers.cycles if baker == CYCLES else ours
        runs[baker] = median_run(count, call, partial(load, baker))
        if error_of:
            values = [judge().corner_values(obj, bakers.ATTRIBUTE) for obj in objects]
            errors[baker] = error_of(np.concatenate(values))
    limits = {q: judge().limit_for(subject.baseline, q) for q in QUALITIES if subject.baseline}
    return Comparison(subject, runs, errors, limits)


def _summary(results: list[Comparison]) -> str:
    rows = []
    if ratios := {r.subject.name: r.speed_up for r in results if r.subject.triangles > LARGE}:
        measure = f"`NORMAL` against Cycles on scenes over {LARGE:,} triangles ({len(ratios)})"
        rows.append(markdown.mean_ratio(measure, ratios.values()))
        rows.append(markdown.lowest_ratio("The same", ratios))
    if within := [r.errors[q] <= limit for r in results for q, limit in r.limits.items()]:
        rows.append(("Bakes within the judge's limit", f"{sum(within)} of {len(within)}"))
    return markdown.summary(rows)


def _time_row(result: Comparison) -> Row:
    return [
        result.subject.name,
        f"{result.subject.triangles:,}",
        *(milliseconds(result.runs[baker].seconds) for baker in BAKERS),
        times(result.speed_up),
        f"{result.runs['NORMAL'].count}, {result.runs[CYCLES].count}",
    ]


def _error_row(result: Comparison) -> Row:
    cells = [result.subject.name]
    for baker in BAKERS:
        error, limit = result.errors[baker], result.limits.get(baker, math.inf)
        cells.append(f"{error:.4f}" if error <= limit else f"**{error:.4f}**")
        cells[-1] += f" ({limit:.4f})" if baker in result.limits else ""
    return cells


def _stage_row(result: Comparison) -> Row:
    run = result.runs["NORMAL"]
    return [
        result.subject.name,
        *(milliseconds(run.statistics[stage]) for stage in STAGES),
        f"{milliseconds(run.outside)} ({run.outside / run.seconds:.0%})",
        millions(run.statistics["rays"]),
        megabytes(run.memory),
    ]


def _errors(results: list[Comparison]) -> list[str]:
    if not results[0].errors:
        return ["The error, and its chart, need the judge in ../shared."]
    from . import chart  # not at the top: a real Blender lacks matplotlib

    path = OUTPUT / "time-against-error.png"
    curves = {
        r.subject.name: {baker: (r.runs[baker].seconds, r.errors[baker]) for baker in BAKERS}
        for r in results
    }
    chart.draw(curves, CYCLES, path)
    return [
        f"The judge's surface error, with its limit in brackets. `{path.relative_to(ROOT)}`\n"
        "draws it against the time.",
        table(["Scene", *BAKERS], map(_error_row, results)),
    ]


def measure(subjects: list[Subject]) -> str:
    results = [fresh(_compare, subject) for subject in subjects]
    timings = [*(f"{baker}, ms" for baker in BAKERS), "Cycles / NORMAL", "Calls of each"]
    stages = [*map(str.capitalize, STAGES), "Python and Blender", "Million rays"]
    return markdown.section(
        "A whole bake",
        METHOD,
        _summary(results),
        table(["Scene", "Triangles", *timings], map(_time_row, results)),
        *_errors(results),
        "The median call at `NORMAL` by stage, in ms, and the peak of resident memory beyond the\n"
        "loaded scene.",
        table(["Scene", *stages, "Peak, MB"], map(_stage_row, results)),
    )
