"""Bakes the scene that is open in Blender, as the call asks."""

from __future__ import annotations

from typing import Any

import bpy

from ...arrays.settings import Settings
from ...rules.naming import is_collision
from ...scene.bake import Bake
from ...scene.report import BakeError, Report
from ...scene.select.cutters import mere_tools
from .tasks import ending
from .work import Work


def bake_scene(work: Work, settings: Settings) -> tuple[Report, list[Any]]:
    """The report, and the objects that belong in an exported file."""
    everything = list(bpy.context.scene.objects)
    # What an artist hid is a cutter or a draft, which would shade the rest if it were baked.
    from_blender = ending(work.task.input) == ".blend"
    shown = [each for each in everything if each.visible_get() or not from_blender]
    tools = mere_tools(shown)
    shown = [each for each in shown if each not in tools]
    wanted = [each for each in everything if work.matches(each.name)] if work.objects else shown
    if work.objects and not wanted:
        raise BakeError(f"No object's name matches {' or '.join(work.objects)}")

    bake = Bake(wanted, settings)
    work.wait(bake)
    report = bake.finish(check=False)

    names = set(report.baked)
    kept = {*shown, *(each for each in everything if each.name in names or is_collision(each.name))}
    if hidden := [each.name for each in everything if each.type == "MESH" and each not in kept]:
        text = "hidden or a cutter, so the bake left it out. To bake it, name it with --objects"
        work.warn(text, *hidden)
    return report, [each for each in everything if each in kept]
