"""Works through the files. One that fails does not stop the others; a signal does."""

from __future__ import annotations

import argparse
import contextlib
import json
import signal
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...scene.report import BakeError
from ..files import replacing
from ..request import ExportError
from .console import Console
from .loading import LoadError, cause
from .one_file import bake_file
from .outcome import Outcome
from .tasks import Task

_SIGNALLED = 128  # by the shells' custom, plus the signal's number


def run_batch(tasks: list[Task], values: dict[str, Any], options: argparse.Namespace) -> int:
    console = Console(options.verbose)
    outcomes = [Outcome(task) for task in tasks]
    with _stoppable() as signals:
        for number, outcome in enumerate(outcomes, 1):
            _attempt(outcome, values, options, console, f"[{number}/{len(tasks)}]")
            if signals:  # an operator turns the interrupt into an error of its own
                outcome.status, outcome.error = "unfinished", None
                break
            (console.warn if outcome.status == "failed" else console.say)(outcome.summary())
            for warning in outcome.warnings:
                console.warn(f"{outcome.task.input}: warning: {warning}")

    counts = Counter(outcome.status for outcome in outcomes)
    if len(tasks) > 1 or signals:
        console.say(", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
    if options.report:
        try:
            _write_report(options.report, outcomes)
        except OSError as error:
            console.warn(f"The report was not written: {error}")
            return 1
    return _SIGNALLED + signals[0] if signals else int(counts["failed"] > 0)


def _attempt(
    outcome: Outcome,
    values: dict[str, Any],
    options: argparse.Namespace,
    console: Console,
    position: str,
) -> None:
    if options.skip_existing and outcome.task.output.is_file():
        outcome.status = "skipped"
        return

    def show(stage: str) -> None:
        console.progress(f"{position} {outcome.task.input.name}: {stage}")

    try:
        bake_file(outcome, values, options, console, show)
    except (LoadError, BakeError, ExportError, OSError) as error:
        outcome.status, outcome.error = "failed", str(error)
    except Exception as error:
        outcome.status, outcome.error = "failed", cause(error)
        if options.verbose:
            traceback.print_exc()
    else:
        outcome.status = "baked"


@contextlib.contextmanager
def _stoppable() -> Iterator[list[int]]:
    """Let Ctrl+C, or a farm's request to stop, end the block tidily. Yields a list of signals."""
    signals: list[int] = []

    def stop(number: int, _frame: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def _write_report(path: Path, outcomes: list[Outcome]) -> None:
    report = {"blender": bpy.app.version_string, "files": [each.as_json() for each in outcomes]}
    with replacing(path) as partial:
        partial.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
