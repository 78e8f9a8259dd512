"""From the bake to the engine: verified export and the command line."""

from __future__ import annotations

import os
import sys
from typing import Any

_commands: list[Any] = []


# The imports wait until here, so that the command line can answer --help without bpy.
def register() -> None:
    import bpy

    from . import export_operator

    export_operator.register()
    _commands.append(bpy.utils.register_cli_command("vertex_ao", _run_command))


def unregister() -> None:
    import bpy

    from . import export_operator

    bpy.utils.unregister_cli_command(_commands.pop())
    export_operator.unregister()


def _run_command(words: list[str]) -> int:
    from .command import main

    status = main(words, "blender --command vertex_ao")
    # Blender exits next, and would then print the importers' chatter that C has buffered.
    sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
