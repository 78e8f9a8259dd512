"""One result for a scene that is baked in several poses."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from ..core.job import Cancelled, Job, Survey
from ..model.geometry import Placement, Shading
from ..model.maps import common_values
from ..model.settings import Settings

Start = Callable[[Sequence[Placement], Settings], Job]


def with_one_distance(placements: Sequence[Placement], settings: Settings) -> Settings:
    """The automatic distance would shrink as a character crouches."""
    if settings.distance or settings.occluders == "SELF" or settings.method == "VIEWPOINT":
        return settings
    return dataclasses.replace(settings, distance=Survey(placements, settings).distances()[1])


class PosesJob(Job):
    """Bakes one pose after another. Reading `done` starts the next, and so does `result`.

    Every pose has the baked placements of `rest`, in the same order. The findings are for the
    placements of the first pose.
    """

    def __init__(
        self,
        rest: Sequence[Placement],
        poses: Sequence[Sequence[Placement]],
        settings: Settings,
        start: Start = Job,
    ) -> None:
        self._rest, self._poses = _baked(rest), list(poses)
        self._settings, self._start_pose = settings, start
        self._fits = [list(map(_has_same_corners, self._rest, _baked(pose))) for pose in poses]
        if not np.any(self._fits, axis=0).all():
            self._poses.append(rest)
            self._fits.append(list(~np.any(self._fits, axis=0)))
        self._results: list[list[Shading]] = []
        self._failure: Exception | None = None
        self.findings, self.statistics = [], {}
        self._running: Job | None = start(self._poses[0], settings)

    @property
    def progress(self) -> float:
        running = self._running.progress if self._running else 0
        return (len(self._results) + running) / len(self._poses)

    @property
    def done(self) -> bool:
        if self._running and self._running.done:
            self._advance(self._running)
        return self._running is None

    def cancel(self) -> None:
        if self._running:
            self._running.cancel()
            self._running, self._failure = None, Cancelled("The bake was cancelled")

    def result(self) -> list[Shading]:
        while self._running:
            self._advance(self._running)
        if self._failure:
            raise self._failure
        by_pose = zip(map(_baked, self._poses), self._results, self._fits, strict=True)
        by_placement = zip(*(zip(*each, strict=True) for each in by_pose), strict=True)
        return [
            _combined(
                rest, [(posed, shading) for posed, shading, fits in samples if fits], self._settings
            )
            for rest, samples in zip(self._rest, by_placement, strict=True)
        ]

    def _advance(self, job: Job) -> None:
        try:
            self._results.append(job.result())
            self._take_findings(job)
            waiting = self._poses[len(self._results) :]
            self._running = self._start_pose(waiting[0], self._settings) if waiting else None
        except Exception as error:  # `done` is read where nobody expects one
            self._running, self._failure = None, error

    def _take_findings(self, job: Job) -> None:
        self.findings = self.findings or job.findings
        indices = (_baked_indices(self._poses[each]) for each in (0, len(self._results) - 1))
        for first, latest in zip(*indices, strict=True):
            if not job.findings[latest].hidden:
                self.findings[first] = self.findings[first]._replace(hidden=False)
        for name, value in job.statistics.items():
            self.statistics[name] = self.statistics.get(name, 0) + value


def _baked(placements: Sequence[Placement]) -> list[Placement]:
    return [each for each in placements if each.baked]


def _baked_indices(placements: Sequence[Placement]) -> list[int]:
    return [index for index, each in enumerate(placements) if each.baked]


def _has_same_corners(rest: Placement, posed: Placement) -> bool:
    """Not so on a copy whose modifiers, such as Remesh, give each pose other faces."""
    carried_back = rest.origin or posed.origin
    return bool(carried_back) or np.array_equal(
        rest.mesh.corner_vertices, posed.mesh.corner_vertices
    )


def _combined(
    rest: Placement, samples: Sequence[tuple[Placement, Shading]], settings: Settings
) -> Shading:
    """Only the shade that every pose has: a shadow that is baked in cannot move away."""
    count = len(rest.mesh.triangles)
    alike = [shading for _, shading in samples if len(shading.exposure) == count]
    ones = np.ones(count, np.float32)
    return Shading(
        common_values([shading.values for _, shading in samples], settings),
        np.max([each.exposure for each in alike] or [ones], axis=0),
        np.min([each.errors for each in alike] or [0 * ones], axis=0),
        np.max([each.escape for each in alike] or [ones], axis=0),
    )
