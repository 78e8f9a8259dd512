"""A viewpoint bake whose captures are drawn with Blender's `gpu` module, a slice at a time."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ....core.job import Job
from ....core.views import ExternalCaptureJob
from ....model.errors import BakeError
from ....model.geometry import Placement, Shading
from ....model.settings import Settings
from .renderer import Renderer

_POLL_SECONDS = 0.001  # seconds between looks at the threads that plan the captures


class GpuJob(ExternalCaptureJob):
    """Reading `done` draws the next slice, so read it on the main thread and between redraws."""

    def __init__(self, placements: Sequence[Placement], settings: Settings) -> None:
        super().__init__(placements, settings)
        self._settings = settings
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
            if self._settings.device == "AUTO":
                self._job = Job._start(self, self._placements, self._settings)
            else:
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
