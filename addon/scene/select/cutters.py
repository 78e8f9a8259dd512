"""The objects that Boolean modifiers cut with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import bpy
import numpy as np

from ..report import Remarks
from ..write import attributes
from .roles import role_of


def cutters_of(obj: bpy.types.Object) -> Iterator[bpy.types.Object]:
    for modifier in obj.modifiers:
        if modifier.type != "BOOLEAN":
            continue
        if modifier.operand_type == "OBJECT":
            operands = [modifier.object] if modifier.object else []
        else:
            operands = modifier.collection.all_objects if modifier.collection else []
        yield from (each for each in operands if each.type == "MESH" and each != obj)


def mere_tools(objects: Iterable[bpy.types.Object]) -> set[bpy.types.Object]:
    """Those that are only there to cut: cutters that are drawn as wire, or are not rendered."""
    unseen = {obj for obj in objects if obj.display_type in {"WIRE", "BOUNDS"} or obj.hide_render}
    unseen = {obj for obj in unseen if role_of(obj) == "AUTO"}
    if not unseen:
        return set()
    return unseen.intersection(
        each for obj in bpy.context.scene.objects for each in cutters_of(obj)
    )


def whiten(obj: bpy.types.Object, name: str, notes: Remarks) -> None:
    """A cut takes its colours from the cutter, and is black if that lacks the attribute."""
    for cutter in cutters_of(obj):
        mesh = cutter.data
        if name in mesh.color_attributes or mesh.is_editmode:
            continue
        if attributes.why_read_only(mesh) or attributes.why_name_refused(cutter, name):
            continue
        model = obj.data.color_attributes[name]
        attributes.create(mesh, name, model.data_type, model.domain)
        count = len(mesh.color_attributes[name].data)
        attributes.write(mesh, name, np.ones((count, 4), np.float32))
        notes.add("a Boolean cutter, given a white attribute so that no cut is black", cutter.name)
