"""The command line: `vertex-ao`, `blender --command vertex_ao` and `python -m vertex_ao`."""

from __future__ import annotations

from collections.abc import Sequence

from . import arguments
from .batch import run_batch
from .tasks import plan_tasks


def main(words: Sequence[str], program: str) -> int:
    """Return 0 if every file was baked, 1 if one failed, and 2 for a wrong call."""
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
    return run_batch(tasks, settings, options)
