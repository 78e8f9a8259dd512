"""What the interface remembers of the running and the last bake. None of it is saved."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    from ..scene.bake import Bake
    from ..scene.report import Report
    from ..scene.retone import RawBake

_FIRST_ESTIMATE = 0.03  # before this much progress, the time left would be a wild guess


@dataclass
class Running:
    bake: Bake
    started: float = field(default_factory=time.monotonic)

    def status(self) -> str:
        progress = self.bake.progress
        if progress < _FIRST_ESTIMATE:
            return f"{progress:.0%}"
        left = 1 + int((time.monotonic() - self.started) * (1 - progress) / progress)
        return f"{progress:.0%}, {left if left < 100 else round(left / 60)} " + (
            "s left" if left < 100 else "min left"
        )


@dataclass
class Session:
    running: Running | None = None
    report: Report | None = None
    raw: RawBake | None = None
    stale: tuple[str, ...] = ()  # objects that the last change of tone had to leave alone
    preview_offered: bool = False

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


def chosen_objects(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selection, and what is being edited or painted, which need not be selected."""
    objects = list(context.selected_objects)
    if context.mode != "OBJECT":
        objects += [obj for obj in context.objects_in_mode or () if not obj.select_get()]
    return objects


def redraw(*region_types: str) -> None:
    """Redraw these regions of every 3D viewport: "UI" is the sidebar, "WINDOW" the view."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type in region_types:
                    region.tag_redraw()
