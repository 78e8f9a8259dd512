"""The command line: `vertex-ao`, `blender --command vertex_ao` and `python -m vertex_ao`."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from .worker import Worker


def main(words: Sequence[str], program: str, *, starts_early: bool = False) -> int:
    """Return 0 if every file was baked, 1 if one failed, and 2 for a wrong call.

    On a small file, importing takes most of the time. A worker that `starts_early` does its own
    imports while this process does the same.
    """
    with contextlib.closing(Worker()) as worker:
        if starts_early:
            worker.launch()
        return _run(words, program, worker)


def _run(words: Sequence[str], program: str, worker: Worker) -> int:
    from . import arguments
    from .batch import run_batch
    from .tasks import plan_tasks

    parser = arguments.make_parser(program)
    try:
        options = parser.parse_intermixed_args(words)
        try:
            tasks = plan_tasks(options)
            settings = arguments.chosen_settings(options)
        except (ValueError, TypeError, OSError) as error:
            parser.error(str(error))
    except SystemExit as stop:  # Blender wants the status returned
        return int(stop.code or 0)
    return run_batch(tasks, settings, options, worker)
