"""Tells the artist's changes to the scene from those that the add-on makes while it works."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..hosts.blender.stored.inventory import Cache

cache = Cache()  # of the objects that have not changed since they were read
_working: list[None] = []


def are_ours() -> bool:
    return bool(_working)


@contextmanager
def unnoticed() -> Iterator[None]:
    """For work that evaluates the scene again, and leaves every shape as it was."""
    bpy.context.view_layer.update()  # what is pending is the artist's
    _working.append(None)
    try:
        yield
    finally:
        bpy.context.view_layer.update()
        _working.pop()


def note(depsgraph: bpy.types.Depsgraph) -> None:
    if not (cache.entries or cache.edited):
        return
    if depsgraph.id_type_updated("MATERIAL") or depsgraph.id_type_updated("IMAGE"):
        cache.clear()
    if depsgraph.id_type_updated("COLLECTION"):
        cache.forget_instancers()
    changed = (each.id for each in depsgraph.updates if isinstance(each.id, bpy.types.Object))
    cache.forget(*(obj.original.session_uid for obj in changed))
