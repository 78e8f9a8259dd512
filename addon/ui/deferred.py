"""Values that drawing needs, but that cost too much to work out while drawing."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import bpy

from ..core.job import Job
from ..model.errors import BakeError
from ..model.settings import Settings
from . import changes
from .declared import panel_settings
from .session import session
from .windows import chosen_objects, redraw, scene_is_in_use

Value = TypeVar("Value")

_SETTLE = 0.15  # seconds without a change in the scene before the work starts
_POLL = 0.03


@dataclass(frozen=True)
class Pending(Generic[Value]):
    """A value that a job on other threads is working out. The last one shows until it is done."""

    job: Job
    result: Callable[[], Value]


class Deferred(Generic[Value]):
    """A function of the chosen objects and the panel's settings, run once the scene is still."""

    _all: ClassVar[list[Deferred[object]]] = []
    _changed_at = 0.0

    def __init__(
        self,
        compute: Callable[[list[bpy.types.Object], Settings], Value | Pending[Value]],
        *regions: str,
    ) -> None:
        self._compute = compute
        self._coming: Value | Pending[Value] | None = None
        self._regions = regions  # to redraw when there is a new value
        self._timer = self._refresh  # Blender tells timers apart by identity
        self._fresh = False
        self._value: Value | None = None
        self._window = 0
        self.problem = ""  # why there is no value
        self._all.append(self)  # type: ignore[arg-type]

    def get(self, context: bpy.types.Context) -> Value | None:
        """The last value. If the scene has changed since, a new one follows shortly."""
        if not self._fresh and not bpy.app.timers.is_registered(self._timer):
            self._window = context.window.as_pointer()
            bpy.app.timers.register(self._timer)
        return self._value

    def forget(self) -> None:
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
        self._fresh, self._value, self._coming, self.problem = False, None, None, ""

    @classmethod
    def forget_all(cls) -> None:
        for deferred in cls._all:
            deferred.forget()

    @classmethod
    def scene_changed(cls) -> None:
        cls._changed_at = time.monotonic()
        for deferred in cls._all:
            if deferred._fresh:
                deferred._fresh = False
                redraw(*deferred._regions)

    def _refresh(self) -> float | None:
        context = bpy.context
        unsettled = time.monotonic() - self._changed_at < _SETTLE
        if unsettled or session.running or scene_is_in_use(context):
            return _SETTLE
        for window in context.window_manager.windows:
            if not self._fresh and window.as_pointer() == self._window:
                with context.temp_override(window=window):
                    self._work(context)
        if isinstance(self._coming, Pending) and not self._coming.job.done:
            return _POLL
        coming, self._coming, self._value = self._coming, None, None
        with self._noting_problems():
            self._value = coming.result() if isinstance(coming, Pending) else coming
        redraw("UI", *self._regions)
        return None

    def _work(self, context: bpy.types.Context) -> None:
        self._fresh, self._coming, self.problem = True, None, ""
        with changes.unnoticed(), self._noting_problems():
            self._coming = self._compute(chosen_objects(context), panel_settings(context.scene))

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (BakeError, ValueError, MemoryError) as error:
            self.problem = str(error)
