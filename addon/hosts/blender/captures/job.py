"""Viewpoint bakes whose captures are drawn with Blender's `gpu` module, a slice at a time."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import partial

from ....core.job import Job
from ....core.views import ExternalCaptureJob
from ....model.errors import BakeError
from ....model.geometry import Placement, Shading
from ....model.settings import Settings
from .renderer import Renderer

_POLL_SECONDS = 0.001  # between looks at the core's threads
_HEAD_START_SECONDS = 1.0  # of the CPU, under device AUTO


class GpuJob(ExternalCaptureJob):
    """Reading `done` draws the next slice, so read it on the main thread and between redraws."""

    def __init__(self, placements: Sequence[Placement], settings: Settings) -> None:
        super().__init__(placements, settings)
        self._renderer: Renderer | None = None
        self._drawn = 0.0
        self._drawing = True
        self._failure: Exception | None = None

    @property
    def progress(self) -> float:
        return max(super().progress, 0.98 * self._drawn)

    @property
    def done(self) -> bool:
        self._advance()
        return super().done

    def cancel(self) -> None:
        self._stop_drawing()
        super().cancel()

    def result(self) -> list[Shading]:
        while self._drawing and not self.done:
            if self._renderer is None:
                time.sleep(_POLL_SECONDS)
        if self._failure:
            message = f"The GPU could not draw the views ({self._failure}). Use device CPU"
            raise BakeError(message) from self._failure
        return super().result()

    def _advance(self) -> None:
        try:
            if self._drawing:
                self._draw_slice()
        except Exception as error:  # the `gpu` module raises plain Exception too
            self.cancel()
            self._failure = error

    def _draw_slice(self) -> None:
        if self._renderer is None:
            if plan := self.capture_plan():
                self._renderer = Renderer(plan)
            return
        self._drawn = self._renderer.draw_slice()
        if self._drawn == 1:
            self.answer(self._renderer.fractions())
            self._stop_drawing()

    def _stop_drawing(self) -> None:
        self._drawing = False
        self._renderer = None


class RacingJob(Job):
    """Bakes on the CPU. If that is slow the GPU joins in, and the first to finish gives the result.

    Which is faster depends on the scene as much as on the machine, so only a trial can tell. Read
    `done` as that of a `GpuJob`.
    """

    def __init__(self, placements: Sequence[Placement], settings: Settings) -> None:
        super().__init__(placements, settings)
        self._start_rival = partial(GpuJob, placements, settings)
        self._rival_due = time.perf_counter() + _HEAD_START_SECONDS
        self._rival: GpuJob | None = None

    @property
    def progress(self) -> float:
        return max(super().progress, self._rival.progress if self._rival else 0)

    @property
    def done(self) -> bool:
        try:
            self._advance()
        except (BakeError, MemoryError):  # the CPU goes on alone
            self._drop_rival()
        return super().done

    def cancel(self) -> None:
        self._drop_rival()
        super().cancel()

    def result(self) -> list[Shading]:
        while not self.done:
            time.sleep(_POLL_SECONDS)
        self._drop_rival()
        return super().result()

    def _advance(self) -> None:
        if super().done:
            self._drop_rival()
        elif self._rival is None:
            if time.perf_counter() > self._rival_due and self.progress < 0.5:
                self._rival = self._start_rival()
        elif self._rival.done:
            self._rival.result()  # raises if it has failed
            self._job, self._rival._job = self._rival._job, self._job
            self._drop_rival()

    def _drop_rival(self) -> None:
        if self._rival:
            self._rival.cancel()
        self._rival, self._rival_due = None, math.inf
