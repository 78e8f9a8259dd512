"""The views of method VIEWPOINT, and a job whose captures the caller draws.

The classes mirror native/core/viewpoint/capture_plan.h, which gives the meaning of each field.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.geometry import Alpha, Doubles, Floats, Placement
from ..model.settings import Settings
from .job import Job, bounds
from .loader import core

PACK = 16


def view_directions(settings: Settings) -> Floats:
    """Unit vectors toward the eyes, from the highest to the lowest."""
    upper: Floats = core().upper_views(settings)
    return np.concatenate([upper, -upper[::-1]])


def viewpoints(placements: Sequence[Placement], settings: Settings) -> tuple[Doubles, Doubles]:
    """The centre of the baked placements, and an eye for each view on a sphere round them."""
    boxes = [bounds(p.mesh, p.matrix) for p in placements if p.baked]
    low, high = np.min(boxes, axis=0)[0], np.max(boxes, axis=0)[1]
    centre = (low + high) / 2
    return centre, centre + 0.75 * np.linalg.norm(high - low) * view_directions(settings)


@dataclass(frozen=True, eq=False)
class DrawShape:
    corners: Floats  # (triangles * 3, 3)
    alpha_corners: Floats | None  # (triangles * 3, 3): u, v and the dither pattern
    alpha: Alpha | None


@dataclass(frozen=True, eq=False)
class DrawBatch:
    shape: DrawShape
    instances: Floats  # (instances, 18): 3 rows of a matrix, centre, radius, family and dither


@dataclass(frozen=True, eq=False)
class CaptureLayer:
    batches: list[DrawBatch]
    centre: tuple[float, float, float]
    texel: float
    lift: float
    first_point: int
    point_count: int


@dataclass(frozen=True, eq=False)
class CapturePlan:
    layers: list[CaptureLayer]  # the common one first
    axes: Floats  # (axes, 3, 3)
    points: Floats  # (points, 10): position, normal, inset and family
    thresholds: Floats | None  # (axes, dither patterns)
    resolution: int
    min_cosine: float
    ground: bool
    families: bool


class ExternalCaptureJob(Job):
    """Plans the captures on C threads, then waits for the share of views that see each point."""

    def _start(self, placements: Sequence[Placement], settings: Settings) -> Any:
        self._placements = placements
        return core().Job(placements, settings, external_captures=True)

    def capture_plan(self) -> CapturePlan | None:
        """The captures to draw. It is None until the plan is ready, and after `answer`."""
        fields = self._job.capture_plan()
        if fields is None:
            return None
        layers, axes, points, *rest = fields
        shapes = {id(shape): shape for batches, *_ in layers for shape, _ in batches}
        read = {key: self._shape(*shape) for key, shape in shapes.items()}
        return CapturePlan(
            [
                CaptureLayer(
                    [DrawBatch(read[id(shape)], instances) for shape, instances in batches], *frame
                )
                for batches, *frame in layers
            ],
            axes.reshape(-1, 3, 3),
            _unpacked(points),
            *rest,
        )

    def answer(self, fractions: Floats) -> None:
        self._job.answer(fractions)

    def _shape(
        self, packs: Floats, alpha_corners: Floats | None, placement: int, slot: int
    ) -> DrawShape:
        corners = _unpacked(packs).reshape(-1, 3)
        materials = self._placements[placement].mesh.materials
        if alpha_corners is None or materials is None:
            return DrawShape(corners, None, None)
        by_corner = alpha_corners[:, [0, 1, 6, 2, 3, 6, 4, 5, 6]].reshape(-1, 3)
        return DrawShape(corners, by_corner, materials.slots[slot].alpha)


def _unpacked(packs: Floats) -> Floats:
    """A row for each lane."""
    fields = packs.shape[1] // PACK
    return packs.reshape(-1, fields, PACK).transpose(0, 2, 1).reshape(-1, fields)
