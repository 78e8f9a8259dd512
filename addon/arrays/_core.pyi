from collections.abc import Sequence
from typing import Any

from .geometry import Doubles, Floats, Indices, Placement, Shading
from .settings import Settings
from .transfer import Origin

VERSION: str

class Job:
    """Checks the input and starts to bake it. Dropping the job cancels it."""

    def __new__(
        cls, placements: Sequence[Placement], settings: Settings, *, external_captures: bool = False
    ) -> Job: ...
    def progress(self) -> float: ...
    def done(self) -> bool: ...
    def cancel(self) -> None: ...
    def capture_plan(self) -> tuple[Any, ...] | None:
        """The fields of `views.CapturePlan`, while a job waits for external captures."""

    def answer(self, shares: Floats, /) -> None:
        """Hand over each point's share of the captures. Waiting without it cancels the job."""

    def wait(self) -> tuple[tuple[Floats, ...], dict[str, float]]:
        """The four fields of `Shading` for each baked placement in turn, and the statistics.

        Raises InterruptedError if the job was cancelled.
        """

def bounds(positions: Floats, matrix: Doubles, /) -> Doubles: ...
def upper_views(settings: Settings, /) -> Floats: ...
def trace_picks(
    placements: Sequence[Placement], settings: Settings, picks: Indices, /
) -> tuple[Floats, Doubles, Floats, Floats]:
    """Normals, origins, directions and lengths, with one flat row for each pick."""

def transfer(
    origin: Origin, placement: Placement, shading: Shading, threads: int, /
) -> tuple[list[Floats], bool]:
    """The source's values, landed positions and landed normals, and whether it has copies."""

def weld_corners(placements: Sequence[Placement], threads: int, /) -> Indices:
    """A number for each baked corner in turn; one number where a bake gives one value."""
