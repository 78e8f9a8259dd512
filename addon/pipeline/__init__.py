"""From the bake to the engine: verified export and the command line."""

from __future__ import annotations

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

    return main(words, "blender --command vertex_ao")
