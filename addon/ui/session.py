"""What the interface remembers of the running and the last bake. None of it is saved."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import bpy

from ..scene.bake import Bake
from ..scene.report import Report
from ..scene.write.retone import RawBake


@dataclass
class Running:
    bake: Bake
    timer: bpy.types.Timer  # wakes the bake's operator
    started: float = field(default_factory=time.monotonic)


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
        """Stop the running bake. Its operator ends on the next event."""
        if self.running:
            self.running.bake.cancel()
            bpy.context.window_manager.event_timer_remove(self.running.timer)
            self.running = None

    def clear(self) -> None:
        self.cancel()
        vars(self).update(vars(Session()))


session = Session()
