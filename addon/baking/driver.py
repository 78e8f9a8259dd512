"""The one driver: runs the jobs that a scene needs, for its detail and its poses."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core.job import Cancelled, Job, Survey
from ..model.geometry import Detail, Findings, Placement, Shading
from ..model.lighting import Lighting
from ..model.scene import Result, Scene
from ..model.settings import UNLIMITED, Settings
from . import poses
from .detail import fixed_limits, refined, with_earlier, without_detail
from .findings import remarks_on

Start = Callable[[Sequence[Placement], Settings, Lighting | None], Job]
Details = dict[Hashable, Detail]  # by the key of the placement


class Driver:
    """Runs one job at a time. Reading `done` starts the next, and so does `result`."""

    def __init__(self, scene: Scene, settings: Settings, start: Start = Job) -> None:
        self._jobs = _jobs(scene, settings, start)
        self._expected = (
            len(scene.served) + _refines_apart(scene, settings) + (len(scene.poses) or 1)
        )
        self._finished = 0
        self._running: Job | None = None
        self._outcome: Result | Exception | None = None

    def start(self) -> None:
        """Start the first job now, and raise what is wrong with the scene."""
        self._running = next(self._jobs)

    @property
    def progress(self) -> float:
        running = self._running.progress if self._running else 0
        return min((self._finished + running) / self._expected, 1)

    @property
    def done(self) -> bool:
        if self._outcome is None and (self._running is None or self._running.done):
            self._advance()
        return self._outcome is not None

    def cancel(self) -> None:
        if self._running:
            self._running.cancel()
        self._running, self._outcome = None, self._outcome or Cancelled("The bake was cancelled")

    def result(self) -> Result:
        while self._outcome is None:
            self._advance()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def _advance(self) -> None:
        self._running, self._finished = None, self._finished + bool(self._running)
        try:
            self._running = next(self._jobs)
        except StopIteration as end:
            self._outcome = end.value
        except Exception as error:  # `done` is read where nobody expects one
            self._outcome = error


def _jobs(scene: Scene, settings: Settings, start: Start) -> Generator[Job, None, Result]:
    """Yields each job once it has started, and waits for it when it is resumed."""
    if scene.poses and settings.has_automatic_distance and settings.method != "VIEWPOINT":
        # A distance for each pose would shrink as a character crouches.
        distance = Survey(scene.placements, settings).distances()[1]
        settings = replace(settings, distance=distance)
    baked = [each for each in scene.placements if each.baked]
    details: Details = {}
    totals = [[0] * len(baked)]  # of the added triangles, after each bake
    for other, its_settings in scene.served:
        yield from _refine(other, its_settings, details, start)
        totals.append([details[each.key].added if each.key in details else 0 for each in baked])
    if _refines_apart(scene, settings):
        yield from _refine(scene, settings, details, start)
        settings = replace(settings, detail="NONE")
    shown = poses.completed(scene) if scene.poses else [scene.placements]
    results: list[list[Shading]] = []
    found: list[list[Findings]] = []
    for each in shown:
        pose, fitting = poses.fitted(baked, each, details) if scene.poses else (each, details)
        placements = _refined(pose, fitting)
        if settings.adds_detail:
            yield (job := start(placements, settings, scene.lighting))
            shadings = job.result()
        else:
            yield (job := start(*_keeping_triangles(placements, settings), scene.lighting))
            shadings = list(map(without_detail, job.result()))
        results.append(_of_unrefined(shadings, pose, fitting))
        found.append(job.findings)
    named, shadings, findings = shown[0], results[0], found[0]
    if scene.poses:
        shadings = poses.common_shadings(baked, shown, results, settings)
        findings = poses.common_findings(shown, found)
    totals.append([each.detail.added if each.detail else 0 for each in shadings])
    triangles = sum(len(each.mesh.triangles) for each in baked if each.name)
    has_detail = settings.adds_detail or bool(details)
    found_for = zip(named, findings, strict=True)
    return Result(
        shadings,
        [min(its.distance, UNLIMITED) for each, its in found_for if each.baked],
        list(map(tuple, np.diff(totals, axis=0).T.tolist())),
        remarks_on(scene, settings, named, findings, has_detail=has_detail).frozen(),
        (triangles, triangles + sum(totals[-1])),
    )


def _refines_apart(scene: Scene, settings: Settings) -> bool:
    """One job gives both triangles and values only for the surface fit, in a single pose."""
    return settings.adds_detail and (bool(scene.poses) or settings.method != "SURFACE")


def _refine(scene: Scene, settings: Settings, details: Details, start: Start) -> Iterator[Job]:
    """Add to `details` the triangles that this bake needs."""
    if settings.method != "SURFACE":
        settings = replace(settings, method="SURFACE", rays=0)
    yield (job := start(_refined(scene.placements, details), settings, scene.lighting))
    baked = (each for each in scene.placements if each.baked)
    pairs = zip(baked, _of_unrefined(job.result(), scene.placements, details), strict=True)
    details |= {each.key: shading.detail for each, shading in pairs if shading.detail}


def _refined(placements: Sequence[Placement], details: Details) -> list[Placement]:
    return [
        refined(each, details[each.key]) if each.key in details else each for each in placements
    ]


def _keeping_triangles(
    placements: Sequence[Placement], settings: Settings
) -> tuple[Sequence[Placement], Settings]:
    """A plain fit would weld the two sides of a cut under a wall with no thickness, and light would
    leak there. The refiner keeps them apart, and with no budget it changes nothing else.
    """
    if settings.method != "SURFACE" or not any(each.is_refined for each in placements):
        return placements, settings
    fixed = [replace(p, detail=fixed_limits(p.mesh) if p.is_refined else None) for p in placements]
    return fixed, replace(settings, detail="BUDGET", detail_triangles=0)


def _of_unrefined(
    shadings: Sequence[Shading], placements: Sequence[Placement], details: Details
) -> list[Shading]:
    """Turn the shadings of the refined placements into shadings with a `detail` for these."""
    pairs = zip((each for each in placements if each.baked), shadings, strict=True)
    return [
        with_earlier(shading, each.mesh, details[each.key]) if each.key in details else shading
        for each, shading in pairs
    ]
