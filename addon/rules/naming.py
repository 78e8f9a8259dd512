"""Game engines' naming conventions: collision hulls and levels of detail."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from ..arrays.geometry import Doubles
from .nearest import PointTree

_COLLISION = re.compile(r"^(UCX|UBX|USP|UCP)_|-(conv)?colonly(\.\d+)?$", re.IGNORECASE)
_LEVEL = re.compile(r"(?P<model>.*)_LOD(?P<level>\d{1,9})(?P<copy>\.\d+)?", re.IGNORECASE)
_SAME_PLACE = 0.25  # levels whose centres are this close, in diagonals, stand in one place


class Described(Protocol):
    """All that the rules ask of an object, whether it is Blender's or a file's."""

    @property
    def name(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def box(self) -> Doubles:
        """Two opposite corners, in world space."""


Object = TypeVar("Object", bound=Described)


def is_collision(name: str) -> bool:
    return _COLLISION.search(name) is not None


class _Level(Generic[Object]):
    def __init__(self, obj: Object, copy: str | None) -> None:
        self.obj = obj
        self.copy = copy  # Blender's ".001"
        one, other = obj.box
        self.centre, self.diagonal = (one + other) / 2, math.dist(one, other)

    def stands_on(self, other: _Level[Object]) -> bool:
        return math.dist(self.centre, other.centre) <= _SAME_PLACE * other.diagonal


def lod_families(objects: Iterable[Object]) -> list[list[Object]]:
    """Group the levels of each model, most detailed first. A lone level is no family."""
    models: dict[str, dict[int, list[_Level[Object]]]] = defaultdict(lambda: defaultdict(list))
    for obj in objects:
        if match := _LEVEL.fullmatch(obj.name):
            models[match["model"].casefold()][int(match["level"])].append(
                _Level(obj, match["copy"])
            )
    found = []
    for levels in models.values():
        families: list[list[_Level[Object]]] = []
        for number in sorted(levels):
            families += [[level] for level in _adopt(families, levels[number])]
        found += [[level.obj for level in family] for family in families if len(family) > 1]
    return found


def _adopt(
    families: Sequence[list[_Level[Object]]], levels: list[_Level[Object]]
) -> list[_Level[Object]]:
    """Give each family one of these equal levels at most, and return those left over.

    Duplicating a model leaves several objects for each level. Their ".001" endings usually pair
    them up, but drift apart as copies are deleted, so where they stand counts for more.
    """
    free = dict(enumerate(families))
    by_copy = {family[0].copy: index for index, family in free.items()}
    tree = PointTree(np.array([family[0].centre for family in families]))

    def namesake(level: _Level[Object]) -> int:
        return by_copy.get(level.copy, -1)

    def nearest(level: _Level[Object]) -> int:
        return tree.nearest(level.centre)[1]

    def pair(choose: Callable[[_Level[Object]], int], in_place: bool) -> list[_Level[Object]]:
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
