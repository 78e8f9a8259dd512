"""Chooses how a file is baked: patched where it keeps its format, or else through Blender.

A route is a module with `bake_file(work)`. Each is imported only when a file takes it, so bpy is
needed only by the files that go through Blender.
"""

from __future__ import annotations

import dataclasses
from importlib import import_module

from ..tasks import READABLE, ending
from ..work import LoadError, Work

_PATCHERS = {".glb": "gltf", ".gltf": "gltf", ".fbx": "fbx", ".ply": "ply"}


def _why_no_patch(work: Work, route: str) -> str | None:
    settings = work.settings
    if work.copies and (route == "fbx" or settings.join or settings.detail != "NONE"):
        return "A patch adds no geometry"
    return "A patch reads no lamps" if settings.map == "LIGHT" and route != "fbx" else None


def bake_file(work: Work) -> None:
    """Read, bake and write one file. Nothing carries over to the next."""
    source = work.task.input
    if ending(source) not in READABLE:
        raise LoadError(f"The name must end in {', '.join(READABLE)}")
    if not source.is_file():
        raise LoadError("There is no such file")
    if not source.stat().st_size:
        raise LoadError("The file is empty")

    route = _PATCHERS.get(ending(source))
    if route is None or route != _PATCHERS.get(ending(work.task.output)):
        route = "blender"
    elif cause := _why_no_patch(work, route):
        if work.task.in_place:
            raise LoadError(
                f"{cause}, so this needs a conversion, which can lose data. "
                "Give --output in place of --in-place"
            )
        route = "blender"
    elif work.copies:
        work.settings = dataclasses.replace(work.settings, shared="SPLIT")
    try:
        import_module(f".{route}", __name__).bake_file(work)
    except ModuleNotFoundError as error:
        if error.name != "bpy":
            raise
        raise LoadError(
            "This needs Blender: install the bpy package, or run `blender --command vertex_ao`"
        ) from error
