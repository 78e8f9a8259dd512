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
from ...scene.bake import Bake
from ...scene.report import BakeError, Remark, Report
from ..export import export
from ..files import replacing
from ..request import Request
from .console import Console
from .loading import load
from .outcome import Outcome
from .tasks import ending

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
        objects = list(bpy.context.scene.objects)
        with outcome.timing("bake"):
            report = outcome.report = _bake(_to_bake(objects, options.objects), settings, show)
        outcome.warnings += [Remark(r.objects, f"not baked: {r.text}") for r in report.skipped]
        outcome.warnings += report.notes

        show("writing")
        with outcome.timing("write"):
            if ending(task.output) == ".blend":
                _save(task.output.resolve())
                return
            names = set(report.baked)
            baked = frozenset(each for each in objects if each.name in names)
            files = {task.output: objects}
            outcome.warnings += export(files, Request(baked, settings, options.mode))


def _to_bake(objects: list[Any], patterns: list[str] | None) -> list[Any]:
    if patterns is None:
        return objects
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
