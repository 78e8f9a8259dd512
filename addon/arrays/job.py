"""The native core's work on placements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .geometry import Doubles, Floats, Placement, Rays, Shading
from .loader import core
from .settings import Settings

AUTOMATIC_REACH = 0.1  # of the baked objects' diagonal


class Cancelled(Exception):
    """The job was cancelled before it had a result."""


class Job:
    """A bake on C threads, which start at once. Dropping the job cancels it."""

    def __init__(self, placements: Sequence[Placement], settings: Settings) -> None:
        self._job = self._start(placements, settings)
        self.statistics: dict[str, float] = {}  # after `result`: rays, and seconds by step

    def _start(self, placements: Sequence[Placement], settings: Settings) -> Any:
        if settings.method == "VIEWPOINT" and settings.device == "GPU":
            raise ValueError("device GPU bakes objects in Blender; for arrays use CPU or AUTO")
        return core().Job(placements, settings)

    @property
    def progress(self) -> float:
        return float(self._job.progress())

    @property
    def done(self) -> bool:
        return bool(self._job.done())

    def cancel(self) -> None:
        self._job.cancel()

    def result(self) -> list[Shading]:
        """Wait, without the GIL, for the shading of each baked placement."""
        try:
            arrays, self.statistics = self._job.wait()
        except InterruptedError as error:
            raise Cancelled(str(error)) from None
        return [
            Shading(values, exposure, escape, bool(hidden[0]))
            for values, exposure, escape, hidden in zip(*[iter(arrays)] * 4, strict=True)
        ]


def bounds(positions: Floats, matrix: Doubles) -> Doubles:
    """The lowest and the highest corner in world space; NaN if anything is not finite."""
    box: Doubles = core().bounds(positions, matrix)
    return box


def automatic_distance(boxes: Iterable[Doubles]) -> float:
    """What distance 0 stands for, given the baked objects' bounds."""
    ends = np.array(list(boxes)).reshape(-1, 2, 3)
    sides = ends[:, 1].max(axis=0, initial=-np.inf) - ends[:, 0].min(axis=0, initial=np.inf)
    return AUTOMATIC_REACH * float(np.linalg.norm(np.maximum(sides, 0)))


def trace_rays(
    placements: Sequence[Placement], settings: Settings, picks: Sequence[tuple[int, int]]
) -> list[Rays]:
    """The rays of each (placement, corner). Under SURFACE: of a sample on the corner's face."""
    pairs = np.array(picks, np.uint32).reshape(-1, 2)
    return [
        Rays(normal, origins.reshape(-1, 3), directions.reshape(-1, 3), lengths)
        for normal, origins, directions, lengths in zip(
            *core().trace_picks(placements, settings, pairs), strict=True
        )
    ]
