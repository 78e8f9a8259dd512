"""One file's bake as a route sees it: what was asked, and where to say what happened."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from ..baking import paint
from ..baking.driver import Driver
from ..hosts.request import has_own_set
from ..model.errors import Refusal
from ..model.remarks import Remark
from ..model.report import Report
from ..model.settings import Settings
from .outcome import Outcome
from .tasks import Task, ending

if TYPE_CHECKING:
    from ..hosts.blender.batch import Batch

FLAGS = {"copy": "--copies", "join": "--join", "detail": "--detail AUTO"}  # in place of BUTTONS
_POLL_SECONDS = 0.002
_STAGES = {"read": "reading", "bake": "baking", "write": "writing"}


class LoadError(Refusal):
    """The input is not a model that can be read."""


@dataclass
class Work:
    task: Task
    given: Mapping[str, Any]  # the settings that the flags or the preset name
    mode: str = "COLOR"
    objects: Sequence[str] | None = None  # patterns of the names to bake
    ply_colors: str = "SRGB"
    unlit: str = "AUTO"
    copies: bool = False
    update: bool = False
    show: Callable[[str], None] = print

    def __post_init__(self) -> None:
        defaults: dict[str, Any] = {"domain": "POINT"} if ending(self.task.output) == ".ply" else {}
        self.settings = Settings(**{**defaults, **self.given})
        # A PLY's colours are bytes, which are sRGB unless the encoding makes them the value.
        by_encoding = {"SRGB": "SRGB", "BYTES": "LINEAR"}
        self.ply_colors = by_encoding.get(self.settings.encoding, self.ply_colors)
        if self.mode == "OCCLUSION_MAP" or ending(self.task.output) == ".ply":
            self.settings = replace(self.settings, destination="COLOR")
        self.copies |= self.settings.adds_detail
        self.outcome = Outcome(self.task)

    @property
    def tints_paint(self) -> bool:
        """Whether a patch multiplies the paint by the AO, so that both show."""
        shows = paint.shows_through(self.settings, channel_given="channel" in self.given)
        return shows and not self.is_data

    @property
    def is_data(self) -> bool:
        """Whether the bake is meant for a shader to read, and not as the mesh's colours."""
        return self.given.get("destination", "COLOR") != "COLOR" or self.has_own_set

    @property
    def has_own_set(self) -> bool:
        """Whether the output holds the bake apart from the colours that engines show."""
        place = self.settings.destination, self.settings.attribute
        return self.mode == "COLOR" and has_own_set(ending(self.task.output), *place)

    @contextlib.contextmanager
    def stage(self, name: Literal["read", "bake", "write"]) -> Iterator[None]:
        """Show and time one step."""
        self.show(_STAGES[name])
        start = time.perf_counter()
        yield
        self.outcome.seconds[name] = round(time.perf_counter() - start, 4)

    def wait(self, job: Driver | Batch) -> None:
        """Show the job's progress until it is done. Whatever ends the wait cancels the job."""
        try:
            while not job.done:
                self.show(f"baking {job.progress:.0%}")
                time.sleep(_POLL_SECONDS)
        except BaseException:
            job.cancel()
            raise

    def warn(self, *remarks: Remark) -> None:
        self.outcome.warnings += [remark.worded(FLAGS) for remark in remarks]

    def record(self, report: Report) -> None:
        """Keep the bake's report, and pass on its skips and notes as warnings."""
        self.outcome.report = report
        self.warn(*(replace(each, fact=f"not baked: {each.fact}") for each in report.skipped))
        self.warn(*report.notes)
