"""Reads, bakes and writes one file. Nothing carries over to the next."""

from __future__ import annotations

import argparse
import fnmatch
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...arrays.settings import Settings
from ...rules.naming import is_collision
from ...scene.bake import Bake
from ...scene.report import BakeError, Remark, Report
from ...scene.select.cutters import mere_tools
from ...scene.write.results import GLTF_NOTE
from ..export import export
from ..files import replacing
from ..request import Request
from .console import Console
from .loading import load
from .outcome import Outcome
from .tasks import GLTF, ending

_POLL_SECONDS = 0.01


def bake_file(
    outcome: Outcome,
    values: dict[str, Any],
    options: argparse.Namespace,
    console: Console,
    show: Callable[[str], None],
) -> None:
    """Do the outcome's task, and fill the outcome in step by step."""
    task = outcome.task
    defaults: dict[str, Any] = {"domain": "POINT"} if ending(task.output) == ".ply" else {}
    settings = Settings(**(defaults | values))

    show("reading")
    with outcome.timing("read"):
        outcome.warnings += [Remark((), text) for text in load(task, console)]
    with console.captured():
        everything = list(bpy.context.scene.objects)
        # What an artist hid is a cutter or a draft, which would shade the rest if it were baked.
        from_blender = ending(task.input) == ".blend"
        shown = [each for each in everything if each.visible_get() or not from_blender]
        tools = mere_tools(shown)
        shown = [each for each in shown if each not in tools]
        wanted = _matching(everything, options.objects) if options.objects else shown
        with outcome.timing("bake"):
            report = outcome.report = _bake(wanted, settings, show)
        names = set(report.baked)
        baked = frozenset(each for each in everything if each.name in names)
        kept = {*shown, *baked, *(each for each in everything if is_collision(each.name))}

        outcome.warnings += [Remark(r.objects, f"not baked: {r.text}") for r in report.skipped]
        to_blender = ending(task.output) == ".blend"
        outcome.warnings += [note for note in report.notes if to_blender or note.text != GLTF_NOTE]
        if hidden := tuple(e.name for e in everything if e.type == "MESH" and e not in kept):
            text = "hidden or a cutter, so the bake left it out. To bake it, name it with --objects"
            outcome.warnings.append(Remark(hidden, text))

        show("writing")
        with outcome.timing("write"):
            if to_blender:
                _save(task.output)
            else:
                files = {task.output: [each for each in everything if each in kept]}
                from_gltf = ending(task.input) in GLTF
                request = Request(baked, settings, options.mode, all_influences=from_gltf)
                outcome.warnings += export(files, request)


def _matching(objects: list[Any], patterns: list[str]) -> list[Any]:
    matches = [
        each
        for each in objects
        if any(each.name == text or fnmatch.fnmatchcase(each.name, text) for text in patterns)
    ]
    if not matches:
        raise BakeError(f"No object's name matches {' or '.join(patterns)}")
    return matches


def _bake(objects: list[Any], settings: Settings, show: Callable[[str], None]) -> Report:
    bake = Bake(objects, settings)
    try:
        while not bake.done:
            show(f"baking {bake.progress:.0%}")
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        bake.cancel()
        raise
    return bake.finish(check=False)


def _save(path: Path) -> None:
    # Saved beside the output, since Blender makes the paths inside relative to where it saves.
    with replacing(path) as partial:
        bpy.ops.wm.save_as_mainfile(filepath=str(partial), copy=True)
