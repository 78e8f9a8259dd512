"""The command line: `blender --command vertex_ao` and `python -m vertex_ao`."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Sequence

from ...arrays import loader
from . import arguments
from .tasks import plan_tasks


def main(words: Sequence[str], program: str) -> int:
    """Return 0 if every file was baked, 1 if one failed, and 2 for a wrong call."""
    parser = arguments.make_parser(program)
    try:
        options = parser.parse_intermixed_args(words)
        try:
            tasks = plan_tasks(options)
            if "bpy" not in sys.modules and not importlib.util.find_spec("bpy"):
                raise ValueError("install the bpy package, or run `blender --command vertex_ao`")
            settings = arguments.chosen_settings(options)
        except (ValueError, TypeError, OSError) as error:
            parser.error(str(error))
    except SystemExit as stop:  # Blender wants the status returned
        return int(stop.code or 0)
    if problem := loader.problem():
        print(problem, file=sys.stderr)
        return 1

    from .batch import run_batch

    return run_batch(tasks, settings, options)
