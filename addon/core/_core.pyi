from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.geometry import Doubles, Floats, Indices, Mesh, Placement, Shading
from ..model.lighting import Lighting
from ..model.settings import Settings

VERSION: str
MAPS: dict[str, dict[str, float]]  # the traits of each map, by their names in model/maps.py

class Job:
    """Checks the input and starts to bake it. Dropping the job cancels it."""

    def __new__(
        cls,
        placements: Sequence[Placement],
        settings: Settings,
        lighting: Lighting | None = None,
        *,
        external_captures: bool = False,
        survey_only: bool = False,
    ) -> Job: ...
    def progress(self) -> float: ...
    def done(self) -> bool: ...
    def cancel(self) -> None: ...
    def capture_plan(self) -> tuple[Any, ...] | None:
        """The fields of `views.CapturePlan`, while a job waits for external captures."""

    def answer(self, fractions: Floats, /) -> None:
        """Hand over each point's share of the captures. Waiting without it cancels the job."""

    def wait(self) -> tuple[tuple[Floats, ...], list[Any], list[tuple[Any, ...]], dict[str, float]]:
        """The four fields of `Shading` for each baked placement in turn, the fields of `Findings`
        for every placement, and the statistics.

        Raises InterruptedError if the job was cancelled.
        """

def bounds(mesh: Mesh, matrix: Doubles, /) -> Doubles: ...
def corner_colors(mesh: Mesh, /) -> Floats: ...
def inward_materials(mesh: Mesh, /) -> NDArray[np.bool_]: ...
def reach_bounds(placements: Sequence[Placement], settings: Settings, /) -> Doubles: ...
def near_triangles(
    mesh: Mesh, matrix: Doubles, boxes: Doubles, distance: float, /
) -> NDArray[np.bool_]: ...
def smoothed(mesh: Mesh, values: Floats, amount: float, scale: float = 1, /) -> Floats: ...
def sum_within_reach(
    boxes: Doubles, terms: NDArray[np.uint64], queries: Doubles, distances: Doubles, /
) -> NDArray[np.uint64]: ...
def upper_views(settings: Settings, /) -> Floats: ...
def trace_picks(
    placements: Sequence[Placement], settings: Settings, picks: Indices, /
) -> tuple[Floats, Doubles, Floats, Floats, Indices]:
    """Normals, origins, directions, lengths and surfaces, with one flat row for each pick."""

def carry_back(
    placement: Placement, shading: Shading, settings: Settings, /
) -> tuple[Floats, bool]: ...
