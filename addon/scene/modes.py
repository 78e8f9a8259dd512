"""Leave the artist's mode for as long as it takes to read or write meshes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy


@contextmanager
def object_mode(objects: Iterable[bpy.types.Object], *, undoable: bool = False) -> Iterator[None]:
    """Hold Object Mode if another mode has any of these objects' meshes.

    With `undoable`, the undo step that the calling operator pushes afterwards covers what was
    written here.
    """
    active = bpy.context.view_layer.objects.active
    mode = active.mode if active else "OBJECT"
    if mode == "OBJECT" or not any(o.data.is_editmode or o.data == active.data for o in objects):
        yield
        return
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        bpy.ops.object.mode_set(mode=mode)
