"""The progress bar of a running bake, in the panel and in the status bar."""

from __future__ import annotations

import time

import bpy

from ..session import RunningBake, session
from ..windows import redraw, tool_is_running

_FIRST_ESTIMATE = 0.03  # before this much progress, the time left would be a wild guess


def progress_text(progress: float, seconds: float) -> str:
    if progress < _FIRST_ESTIMATE:
        return f"{progress:.0%}"
    left = seconds * (1 - progress) / progress
    amount = f"{int(left) + 1} s" if left < 90 else f"{left / 60:.0f} min"
    return f"{progress:.0%}, {amount} left"


def status(running: RunningBake) -> str:
    if running.bake is None:
        return "Reading images, Esc cancels"
    return progress_text(running.bake.progress, time.monotonic() - running.started)


def draw_progress(layout: bpy.types.UILayout, running: RunningBake, title: str = "") -> None:
    row = layout.row(align=True)
    row.progress(factor=running.bake.progress if running.bake else 0, text=title + status(running))
    row.operator("object.cancel_vertex_ao", text="", icon="X")


def redraw_progress(context: bpy.types.Context) -> None:
    redraw("UI")
    # Python cannot reach the status bar's region. This redraws it, and would wipe a tool's hints.
    if context.workspace and not tool_is_running(context):
        context.workspace.status_text_set(None)


def _draw_in_status_bar(header: bpy.types.Header, _context: bpy.types.Context) -> None:
    if session.running:
        row = header.layout.row()
        row.ui_units_x = 12
        draw_progress(row, session.running, "Vertex AO: ")


def register() -> None:
    bpy.types.STATUSBAR_HT_header.append(_draw_in_status_bar)


def unregister() -> None:
    bpy.types.STATUSBAR_HT_header.remove(_draw_in_status_bar)
