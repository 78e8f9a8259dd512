"""Works through the files. One that fails does not stop the others; a signal does."""

from __future__ import annotations

import argparse
import contextlib
import functools
import json
import signal
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..hosts.files import deliver
from .console import Console
from .outcome import Outcome
from .tasks import Task
from .work import Work
from .worker import CannotBake, Worker

_OPTIONS = (
    "mode",
    "objects",
    "ply_colors",
    "unlit",
    "copies",
    "update",
)  # that `Work` has as fields
_SIGNALLED = 128  # by the shells' custom, plus the signal's number


def run_batch(
    tasks: list[Task], given: dict[str, Any], options: argparse.Namespace, worker: Worker
) -> int:
    console = Console()
    outcomes = [Outcome(task) for task in tasks]
    asked = {name: vars(options)[name] for name in _OPTIONS}
    unable = False
    with _stoppable() as signals:
        for index, task in enumerate(tasks):
            show = functools.partial(
                console.progress, f"[{index + 1}/{len(tasks)}] {task.input.name}: "
            )
            if options.skip_existing and task.output.is_file():
                outcomes[index].status = "skipped"
            else:
                try:
                    outcomes[index] = worker.bake(Work(task, given, **asked), show)
                except CannotBake as problem:
                    console.warn(str(problem))
                    unable = True
                    break
            if (log := worker.take_log()) and options.verbose:
                console.warn(log)
            _tell(outcomes[index], console)

    counts = Counter(outcome.status for outcome in outcomes)
    if len(tasks) > 1 or signals:
        console.say(", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
    if options.report:
        try:
            _write_report(options.report, outcomes)
        except OSError as error:
            console.warn(f"The report was not written: {error}")
            return 1
    return _SIGNALLED + signals[0] if signals else int(unable or counts["failed"] > 0)


def _tell(outcome: Outcome, console: Console) -> None:
    (console.warn if outcome.status == "failed" else console.say)(outcome.summary())
    for warning in outcome.warnings:
        console.warn(f"{outcome.task.input}: warning: {warning}")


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
    blender = next((each.blender for each in outcomes if each.blender), None)
    report = {"blender": blender, "files": [each.as_json() for each in outcomes]}
    deliver(path, f"{json.dumps(report, indent=2)}\n".encode())
