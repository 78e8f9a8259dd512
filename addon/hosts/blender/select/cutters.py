"""The objects that Boolean modifiers cut with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import bpy

from ..data.roles import role_of


def cutters_of(obj: bpy.types.Object) -> Iterator[bpy.types.Object]:
    for modifier in obj.modifiers:
        if modifier.type != "BOOLEAN":
            continue
        if modifier.operand_type == "OBJECT":
            operands = [modifier.object] if modifier.object else []
        else:
            operands = modifier.collection.all_objects if modifier.collection else []
        yield from (each for each in operands if each.type == "MESH" and each != obj)


def without_tools(objects: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """Leave out what is only there to cut: cutters that are drawn as wire or not rendered."""
    unseen = {obj for obj in objects if obj.display_type in {"WIRE", "BOUNDS"} or obj.hide_render}
    unseen = {obj for obj in unseen if role_of(obj) == "AUTO"}
    cutters = (each for obj in bpy.context.scene.objects for each in cutters_of(obj))
    tools = unseen and unseen.intersection(cutters)
    return [obj for obj in objects if obj not in tools]
