"""What the interface remembers of the running and the last bake. None of it is saved."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from ..scene.bake import Bake
from ..scene.report import Report
from ..scene.retone import RawBake

_FIRST_ESTIMATE = 0.03  # before this much progress, the time left would be a wild guess


def progress_text(progress: float, seconds: float) -> str:
    if progress < _FIRST_ESTIMATE:
        return f"{progress:.0%}"
    left = seconds * (1 - progress) / progress
    amount = f"{int(left) + 1} s" if left < 90 else f"{left / 60:.0f} min"
    return f"{progress:.0%}, {amount} left"


@dataclass
class Running:
    bake: Bake
    started: float = field(default_factory=time.monotonic)

    def status(self) -> str:
        return progress_text(self.bake.progress, time.monotonic() - self.started)


@dataclass
class Session:
    running: Running | None = None
    report: Report | None = None
    raw: RawBake | None = None
    stale: tuple[str, ...] = ()  # objects that the last change of tone had to leave alone
    preview_offered: bool = False
    loading_preset: bool = False

    def remember(self, report: Report, raw: RawBake | None) -> None:
        self.report, self.raw, self.stale = report, raw, ()

    def cancel(self) -> None:
        """Stop the running bake. Its operator ends when it finds itself gone from here."""
        if self.running:
            self.running.bake.cancel()
            self.running = None

    def clear(self) -> None:
        self.cancel()
        vars(self).update(vars(Session()))


session = Session()
