"""Add Detail: the error that a budget removes, and the time that it takes."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import bpy

import vertex_ao

from . import SHARED, bakers, markdown, scenes, subjects
from .markdown import Row, table, times
from .processes import fresh
from .subjects import Subject
from .timing import median_run

RUNS = 3
ROCKS, ROCK_TRIANGLES = 40, 128

METHOD = f"""\
The judge's surface error with its budget: a quarter more triangles, and ten times more for the
blockout. The trial is a plain one of greedy edge splits, from the judge's baselines. Times are the
median of {RUNS} bakes to copies at `NORMAL`, with detail over without."""


def _seconds(load: Callable[[], object], **settings: Any) -> float:
    def bake() -> None:
        vertex_ao.bake_to_copy(bpy.context.selected_objects, **settings)

    return median_run(RUNS, bake, load, patience=20).seconds


def _asset(subject: Subject) -> tuple[float, float, float]:
    assert subject.baseline
    bakers.start()
    judge, budget = subjects.judge(), subject.baseline["extra_triangles"]
    path = next((SHARED / "assets").glob(f"{subject.name}.*"))
    normal, high = (judge.judge_detail(path, budget, quality=q)[0] for q in ("NORMAL", "HIGH"))
    distance = judge.REACH * judge.surface_of(subject.load()).diagonal
    timed = partial(_seconds, subject.load, distance=distance)
    return normal, high, timed(detail="BUDGET", detail_triangles=budget) / timed()


def _rocks(count: int) -> float:
    bakers.start()
    load = partial(scenes.rocks, count, ROCK_TRIANGLES)
    return _seconds(load, distance=1, detail="BUDGET", detail_triangles=count * ROCK_TRIANGLES // 4)


def measure(chosen: list[Subject]) -> str:
    rows: list[Row] = []
    shares, costs = [], []
    for subject in chosen:
        if subject.baseline and (trial := subject.baseline.get("refined")):
            normal, high, cost = fresh(_asset, subject)
            added = f"{subject.triangles:,} + {subject.baseline['extra_triangles']:,}"
            errors = (f"{each:.4f}" for each in (subject.baseline["best_fit"], trial, normal, high))
            rows.append([subject.name, added, *errors, times(cost)])
            shares.append(high / trial)
            costs.append(cost)
    growth = fresh(_rocks, 10 * ROCKS) / fresh(_rocks, ROCKS)
    header = ["Asset", "Triangles", "Best without", "Trial", "`NORMAL`", "`HIGH`", "Time"]
    means = rows and (
        f"As geometric means, `HIGH` has {times(geometric_mean(shares))} the trial's error, and "
        f"detail takes {times(geometric_mean(costs))} the time."
    )
    return markdown.section(
        "Add Detail",
        METHOD,
        table(header, rows) if rows else "",
        means or "",
        f"{10 * ROCKS} rocks with their budget take {times(growth)} the time of {ROCKS}.",
    )
