"""What the interface remembers of the running and the last bake. None of it is saved."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy

from ..hosts.blender.batch import Batch
from ..model.geometry import Floats
from ..model.remarks import Remark
from ..model.report import Report


@dataclass
class RunningBake:
    bake: Batch | None  # None while large images are read
    timer: bpy.types.Timer  # wakes the bake's operator
    started: float = field(default_factory=time.monotonic)


@dataclass
class Session:
    running: RunningBake | None = None
    report: Report | None = None
    headlined: list[Remark] = field(default_factory=list)  # those that the closed report shows
    seen: set[tuple[str, ...]] = field(default_factory=set)  # what any closed report has shown
    # By a setting and a name that it has held, the session_uid of the collection or world meant.
    named: dict[tuple[str, str], int] = field(default_factory=dict)
    chosen_bake: str = ""  # the stored bake that the tone sliders change; empty for all that suit
    loaded_attribute: str = ""  # the panel has it from a stored bake, and not from the artist
    errors: dict[int, Floats | None] = field(default_factory=dict)  # as the last bake has them
    untoned: tuple[str, ...] = ()  # objects that the last change of tone had to leave alone
    preview_offered: bool = False
    loading_settings: bool = False  # into the panel, which must not change the tone of anything

    @contextmanager
    def loading(self) -> Iterator[None]:
        """What the block puts into the panel changes the tone of nothing."""
        self.loading_settings = True
        try:
            yield
        finally:
            self.loading_settings = False

    def cancel(self) -> None:
        """Stop the running bake. Its operator ends on the next event."""
        if self.running:
            if self.running.bake:
                self.running.bake.cancel()
            bpy.context.window_manager.event_timer_remove(self.running.timer)
            self.running = None

    def clear(self) -> None:
        self.cancel()
        vars(self).update(vars(Session()))


session = Session()
