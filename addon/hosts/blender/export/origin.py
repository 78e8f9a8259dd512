"""Moves a file's objects so that one of them stands at the origin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from .changes import ExportChanges


def move_to_origin(head: Any, objects: Sequence[Any], changes: ExportChanges) -> None:
    """Moves them by their delta location, which animation leaves alone. Rotation and scale stay."""
    bpy.context.view_layer.update()  # after the last file's move
    shift, inside = -head.matrix_world.translation, set(objects)
    for each in objects:
        if inside.isdisjoint(_ancestors(each)):
            above = each.matrix_world.to_3x3() @ each.matrix_basis.to_3x3().inverted_safe()
            changes.keep(each, "delta_location")
            each.delta_location += above.inverted_safe() @ shift
    bpy.context.view_layer.update()


def _ancestors(obj: Any) -> list[Any]:
    return [obj.parent, *_ancestors(obj.parent)] if obj.parent else []
