"""`blender --command vertex_ao`."""

from __future__ import annotations

from typing import Any

import bpy

_handles: list[Any] = []


def _run(words: list[str]) -> int:
    from ..cli import main

    return main(words, "blender --command vertex_ao")


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("vertex_ao", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
