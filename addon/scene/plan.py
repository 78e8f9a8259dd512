"""Decide which objects are baked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import bpy

from ..arrays.settings import Settings


def chosen(objects: Iterable[bpy.types.Object], settings: Settings) -> list[bpy.types.Object]:
    """The objects, of any type, and their visible descendants if `children` is on; once each."""
    found = dict.fromkeys(objects)
    if not settings.children:
        return list(found)
    children = defaultdict(list)  # `Object.children` would scan the whole file for each object
    for obj in bpy.context.view_layer.objects:
        if obj.parent:
            children[obj.parent].append(obj)
    parents = list(found)
    while parents:
        brood = children.pop(parents.pop(), [])
        found.update(dict.fromkeys(child for child in brood if child.visible_get()))
        parents += brood
    return list(found)
