"""Game engines' naming conventions: collision hulls and levels of detail."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import bpy
from mathutils import Vector
from mathutils.kdtree import KDTree

_COLLISION = re.compile(r"^(UCX|UBX|USP|UCP)_|-(conv)?colonly(\.\d+)?$", re.IGNORECASE)
_LEVEL = re.compile(r"(?P<model>.*)_LOD(?P<level>\d+)(?P<copy>\.\d+)?", re.IGNORECASE)
_SAME_PLACE = 0.25  # levels whose centres are this close, in diagonals, stand in one place


def is_collision(obj: bpy.types.Object) -> bool:
    return _COLLISION.search(obj.name) is not None


class _Level:
    def __init__(self, obj: bpy.types.Object, copy: str | None) -> None:
        self.obj = obj
        self.copy = copy  # Blender's ".001"

    @cached_property
    def box(self) -> tuple[Vector, Vector]:
        """Two opposite corners, in world space."""
        low, high = (self.obj.matrix_world @ Vector(self.obj.bound_box[i]) for i in (0, 6))
        return low, high

    @property
    def centre(self) -> Vector:
        return (self.box[0] + self.box[1]) / 2

    def stands_on(self, other: _Level) -> bool:
        diagonal = (other.box[1] - other.box[0]).length
        return bool((self.centre - other.centre).length <= _SAME_PLACE * diagonal)


def lod_families(objects: Iterable[bpy.types.Object]) -> list[list[bpy.types.Object]]:
    """Group the levels of each model, most detailed first. A lone level is no family."""
    models: dict[str, dict[int, list[_Level]]] = defaultdict(lambda: defaultdict(list))
    for obj in objects:
        if match := _LEVEL.fullmatch(obj.name):
            models[match["model"].casefold()][int(match["level"])].append(
                _Level(obj, match["copy"])
            )
    found = []
    for levels in models.values():
        families: list[list[_Level]] = []
        for number in sorted(levels):
            families += [[level] for level in _adopt(families, levels[number])]
        found += [[level.obj for level in family] for family in families if len(family) > 1]
    return found


def _adopt(families: Sequence[list[_Level]], levels: list[_Level]) -> list[_Level]:
    """Give each family one of these equal levels at most, and return those left over.

    Duplicating a model leaves several objects for each level. Their ".001" endings usually pair
    them up, but drift apart as copies are deleted, so where they stand counts for more.
    """
    free = dict(enumerate(families))
    by_copy = {family[0].copy: index for index, family in free.items()}
    tree = KDTree(len(families))
    for index, family in free.items():
        tree.insert(family[0].centre, index)
    tree.balance()

    def namesake(level: _Level) -> int | None:
        return by_copy.get(level.copy)

    def nearest(level: _Level) -> int | None:
        return tree.find(level.centre)[1]

    def pair(choose: Callable[[_Level], int | None], in_place: bool) -> list[_Level]:
        left = []
        for level in levels:
            index = choose(level)
            if index in free and (not in_place or level.stands_on(free[index][0])):
                free.pop(index).append(level)
            else:
                left.append(level)
        return left

    levels = pair(namesake, in_place=True)
    levels = pair(nearest, in_place=True)
    levels = pair(namesake, in_place=False)
    return pair(nearest, in_place=False)
