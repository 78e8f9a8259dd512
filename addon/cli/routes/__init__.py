"""Chooses how a file is baked: patched where it keeps its format, or else through Blender.

A route is a module with `bake_file(work)`. Each is imported only when a file takes it, so bpy is
needed only by the files that go through Blender.
"""

from __future__ import annotations

import dataclasses
from importlib import import_module

from ...model.maps import MAPS, maps_of
from ...model.settings import Settings
from ..tasks import GLTF, READABLE, VRM, ending
from ..work import LoadError, Work

_PATCHERS = dict.fromkeys(GLTF, "gltf") | {".fbx": "fbx", ".ply": "ply"}


def _refuse(settings: Settings, kind: str, route: str) -> None:
    """Raise an error for settings that need something which this file or this route lacks."""
    for name in maps_of(settings) if kind in (".ply", ".stl") else ():
        if needed := MAPS[name].needed:
            raise LoadError(
                f"--map {name} needs {needed}, and a {kind} file has none. "
                "Add them in Blender and bake the .blend"
            )
    needs_blender = {
        "--mask names a vertex group": settings.mask,
        "--only-selected needs selected faces": settings.only_selected,
        "--occluders COLLECTION names a collection": settings.occluders == "COLLECTION",
        "--light-collection names a collection": settings.light_collection,
        "--light-world names a world": settings.light_world,
        "--device GPU draws with Blender": (settings.method, settings.device)
        == ("VIEWPOINT", "GPU"),
    }
    for cause, asked in needs_blender.items():
        if asked and route in ("gltf", "ply"):
            raise LoadError(
                f"{cause}, and this file is baked without Blender. "
                "Leave that out, or import the model and bake the .blend"
            )


def _why_no_patch(work: Work, route: str) -> str | None:
    """What the call asks that a patch of this format cannot do, and a conversion can."""
    if work.copies and work.settings.join:
        return "A patch joins no objects"
    if (route == "fbx" and work.copies) or (route == "ply" and work.settings.adds_detail):
        return "A patch of this format adds no geometry"
    if route == "fbx" and work.settings.destination == "UV":
        return "A patch of this format adds no UV map"
    return None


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
    if route == "blender" and ending(work.task.output) == VRM:
        raise LoadError("A conversion cannot write the extensions of a .vrm file. Use --format glb")
    _refuse(work.settings, ending(source), route)
    try:
        import_module(f".{route}", __name__).bake_file(work)
    except ModuleNotFoundError as error:
        if error.name != "bpy":
            raise
        raise LoadError(
            "This needs Blender: install the bpy package, or run `blender --command vertex_ao`"
        ) from error
