"""Reads large opacity maps in steps, so that the interface can cancel between them.

A read of the scene gives up when its images take too long, and is tried again with those that are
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


class Attempts(Generic[T]):
    """Holds no reference to Blender's data. `read` must leave the scene as it was if it fails."""

    def __init__(self) -> None:
        self._images: dict[Hashable, Texels] = {}
        self._steps: Iterator[None] = iter(())
        self._started = self._spent = 0.0

    def attempt(self, read: Callable[[], T]) -> T | None:
        """The result of `read`, or None if images are still loading and it must be tried again."""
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

    def texels(self, image: Any, weights: tuple[float, ...]) -> Texels:
        key = image.session_uid, weights
        if key not in self._images:
            now = time.monotonic()
            # Images get as long as the rest took, so that the repeats at most double the time.
            allowed = max(_PATIENCE, now - self._started - self._spent) - self._spent
            self._images[key], self._steps = start_reading(image, weights)
            if not self._go_on(now + allowed):
                raise _UnfinishedError
            self._spent += time.monotonic() - now
        return self._images[key]

    def _go_on(self, deadline: float) -> bool:
        """Whether the last image is done."""
        return all(time.monotonic() < deadline for _ in self._steps)
