"""The timer that drives Live. It runs only from a change until the shade has caught up."""

from __future__ import annotations

import time

import bpy

from ..hosts.blender.data.view_layer import layer_objects
from ..hosts.blender.live import Live, Pass
from . import changes
from .deferred import Deferred
from .session import session
from .windows import only_moves_are_running, redraw, tool_is_running

_TICK = 0.02
_STILL = 0.25  # seconds without a change before the final pass


class _Driver:
    live: Live | None = None
    changed_at = 0.0


def turn(on: bool) -> None:
    if _Driver.live:
        _Driver.live.reset()
    _Driver.live = Live(changes.cache) if on else None
    if not on and bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    scene_changed()


def is_working() -> bool:
    return bpy.app.timers.is_registered(_tick)


def is_tracing() -> bool:
    return bool(_Driver.live and _Driver.live.running is Pass.FINAL)


def scene_changed() -> None:
    if _Driver.live:
        _Driver.live.scene_changed()
        _Driver.changed_at = time.monotonic()
        if not is_working():
            bpy.app.timers.register(_tick)


def after_undo() -> None:
    """An undo step of Edit Mode holds the mesh's colours, but not the records that go with them."""
    if _Driver.live:
        _Driver.live.reset([obj for obj in layer_objects() if obj.mode == "EDIT"])
        scene_changed()


def _tick() -> float | None:
    context, live = bpy.context, _Driver.live
    manager = context.window_manager
    if live is None or not manager.windows:
        return None
    playing = any(window.screen.is_animation_playing for window in manager.windows)
    busy = session.running or manager.is_interface_locked or playing
    if busy or not only_moves_are_running(context):
        return _STILL
    still = time.monotonic() - _Driver.changed_at > _STILL and not tool_is_running(context)
    before = live.running
    with context.temp_override(window=context.window or manager.windows[0]), changes.unnoticed():
        more = live.step(still=still)
    if not more or (before is Pass.FINAL) != (live.running is Pass.FINAL):
        Deferred.scene_changed()
        redraw("UI")
    return _TICK if more else None
