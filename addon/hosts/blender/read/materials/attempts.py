"""Reads large opacity maps and waits for Cycles in steps, so that the interface can cancel.

A read of the scene gives up when those take too long, and is tried again with the ones that are
done. So only the images that a bake needs are read, and the code that reads the scene stays plain.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from .texels import Texels, read_texels, start_reading

T = TypeVar("T")

_PATIENCE = 0.1  # seconds

_running: ContextVar[Attempts[Any] | None] = ContextVar("running", default=None)


class _UnfinishedError(Exception):
    pass


def texels_of(image: Any, weights: tuple[float, ...]) -> Texels:
    attempts = _running.get()
    return attempts.texels(image, weights) if attempts else read_texels(image, weights)


def complete(steps: Iterator[None]) -> None:
    """Run steps that keep their result where the next attempt will find it."""
    if attempts := _running.get():
        attempts.complete(steps, time.monotonic())
    for _ in steps:
        pass


class Attempts(Generic[T]):
    """Holds no reference to Blender's data. `read` must leave the scene as it was if it fails."""

    def __init__(self) -> None:
        self._images: dict[Hashable, Texels] = {}
        self._steps: Iterator[None] = iter(())
        self._started = self._spent = 0.0

    def attempt(self, read: Callable[[], T]) -> T | None:
        """The result of `read`, or None if steps are left and it must be tried again."""
        if not self._go_on(time.monotonic() + _PATIENCE):
            return None
        self._started, self._spent = time.monotonic(), 0
        token = _running.set(self)
        try:
            return read()
        except _UnfinishedError:
            return None
        finally:
            _running.reset(token)

    def is_busy(self) -> bool:
        """Take one more step, for a caller that must not hold up the interface."""
        return not self._go_on(0)

    def texels(self, image: Any, weights: tuple[float, ...]) -> Texels:
        key = image.session_uid, weights
        if key not in self._images:
            started = time.monotonic()
            self._images[key], steps = start_reading(image, weights)
            self.complete(steps, started)
        return self._images[key]

    def complete(self, steps: Iterator[None], began: float) -> None:
        self._steps = steps
        # Steps get as long as the rest took, so that the repeats at most double the time.
        allowed = max(_PATIENCE, began - self._started - self._spent) - self._spent
        if not self._go_on(began + allowed):
            raise _UnfinishedError
        self._spent += time.monotonic() - began

    def _go_on(self, deadline: float) -> bool:
        """Whether the last steps are done."""
        return all(time.monotonic() < deadline for _ in self._steps)
