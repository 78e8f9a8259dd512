"""The native core's work on placements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import BakeError
from ..model.geometry import Detail, Doubles, Findings, Floats, Mesh, Placement, Rays, Shading
from ..model.lighting import Lighting
from ..model.settings import Settings
from .loader import core


class Cancelled(Exception):
    """The job was cancelled before it had a result."""


class Job:
    """A bake on C threads, which start at once. Dropping the job cancels it."""

    def __init__(
        self, placements: Sequence[Placement], settings: Settings, lighting: Lighting | None = None
    ) -> None:
        self._lighting = lighting
        self._job = self._start(placements, settings)
        self.findings: list[Findings] = []  # after `result`: those of every placement
        self.statistics: dict[str, float] = {}  # after `result`: rays, and seconds by step

    def _start(self, placements: Sequence[Placement], settings: Settings) -> Any:
        if settings.method == "VIEWPOINT" and settings.device == "GPU":
            raise ValueError("device GPU bakes objects in Blender; for arrays use CPU or AUTO")
        return core().Job(placements, settings, self._lighting)

    @property
    def progress(self) -> float:
        return float(self._job.progress())

    @property
    def done(self) -> bool:
        return bool(self._job.done())

    def cancel(self) -> None:
        self._job.cancel()

    def result(self) -> list[Shading]:
        """Wait, without the GIL, for the shading of each baked placement.

        The users of one result get the same arrays, whose triangles are those of the first.
        """
        try:
            arrays, details, findings, self.statistics = self._job.wait()
        except InterruptedError as error:
            raise Cancelled(str(error)) from None
        except RuntimeError as error:
            raise BakeError(f"The bake failed: {error}") from None
        self.findings = [Findings(*each) for each in findings]
        fields = (arrays[first::4] for first in range(4))
        return list(map(Shading, *fields, (detail and Detail(*detail) for detail in details)))


class Survey(Job):
    """The first step of a bake alone. It finds distances, outlines and sides, and no shadings."""

    def _start(self, placements: Sequence[Placement], settings: Settings) -> Any:
        return core().Job(placements, _plain(settings), survey_only=True)

    def distances(self) -> tuple[float, float]:
        """Wait for the shortest and the longest distance of the baked placements."""
        self.result()
        found = [findings.distance for findings in self.findings if findings.distance]
        return min(found, default=0.0), max(found, default=0.0)


def _plain(settings: Settings) -> Settings:
    """The settings without detail, which the core refuses with any method but SURFACE."""
    return replace(settings, detail="NONE") if settings.adds_detail else settings


def bounds(mesh: Mesh, matrix: Doubles) -> Doubles:
    """The lowest and the highest corner of its faces in world space; NaN if one is not finite."""
    return core().bounds(mesh, matrix)


def corner_colors(mesh: Mesh) -> tuple[Floats, Floats]:
    """The mean base colour and the mean emission round each corner, on its own faces."""
    base_colors, emissions = np.split(core().corner_colors(mesh), 2)
    return base_colors, emissions


def inward_materials(mesh: Mesh) -> NDArray[np.bool_]:
    """For each slot, whether it is culled and may face inward, as an outline or a room does."""
    return core().inward_materials(mesh)


def reach_bounds(baked: Sequence[Placement], settings: Settings) -> Doubles:
    """The corners of a box that no ray from these placements leaves."""
    return core().reach_bounds(baked, _plain(settings))


def carry_back(placement: Placement, shading: Shading, settings: Settings) -> tuple[Floats, bool]:
    """The step of a job that takes a shading to the origin's source, and `Findings.copies`."""
    return core().carry_back(placement, shading, settings)


def trace_rays(
    placements: Sequence[Placement], settings: Settings, picks: Sequence[tuple[int, int]]
) -> list[Rays]:
    """The rays of each (placement, corner). Under SURFACE: of a sample on the corner's face."""
    pairs = np.array(picks, np.uint32).reshape(-1, 2)
    fans = zip(*core().trace_picks(placements, _plain(settings), pairs), strict=True)
    return [
        Rays(normal, origins.reshape(-1, 3), directions.reshape(-1, 3), lengths, hit.reshape(-1, 2))
        for normal, origins, directions, lengths, hit in fans
    ]
