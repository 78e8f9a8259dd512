"""Finds the levels of detail of each model, by their names or by the group that holds them."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ..model.geometry import Doubles
from .nearest import PointTree

# Blender's importers drop the type of an FBX node. Exporters for Unreal keep it in this property.
GROUP_PROPERTY, GROUP_TYPE = "fbx_type", "LodGroup"

_LEVEL = re.compile(
    r"((?P<model>.*)_)?LOD[_ ]?(?P<level>\d{1,9})(?P<copy>\.\d+)?", re.IGNORECASE | re.DOTALL
)
_GROUP = re.compile(r"(^|[_:])LOD_?Group", re.IGNORECASE)
_SAME_PLACE = 0.25  # levels whose centres are this close, in diagonals, stand in one place


class Described(Protocol):
    """All that the rules ask of an object, whether it is Blender's or a file's."""

    @property
    def name(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def parent(self) -> Described | None: ...
    @property
    def is_lod_group(self) -> bool:
        """Whether its `GROUP_PROPERTY` says so."""

    @property
    def face_count(self) -> int: ...
    @property
    def box(self) -> Doubles:
        """Two opposite corners, in world space."""


Object = TypeVar("Object", bound=Described)


def lod_families(objects: Iterable[Object]) -> list[list[list[Object]]]:
    """Each model's levels, most detailed first, as their parts. A lone level is no family."""
    groups = _Groups()
    grouped: dict[object, dict[_Branch, list[Object]]] = defaultdict(lambda: defaultdict(list))
    named: dict[str, dict[int, list[_Level[Object]]]] = defaultdict(lambda: defaultdict(list))
    for obj in objects:
        branch, match = groups.branch(obj), _LEVEL.fullmatch(obj.name)
        if branch and (branch.declared or not match):
            grouped[branch.group][branch].append(obj)
        elif match:
            model = (match["model"] or "").casefold()
            named[model][int(match["level"])].append(_Level(obj, match["copy"]))
    families = [_ranked(levels) for levels in grouped.values()]
    families += [family for levels in named.values() for family in _paired(levels)]
    return [family for family in families if len(family) > 1]


class _Branch(NamedTuple):
    """One level in a hierarchy."""

    group: object
    number: int
    top: Described | None = None  # tells apart the levels that have no number
    declared: bool = False  # it is in an LOD group, and not merely named as a level


class _Groups:
    """A level is a child of an LOD group, or an object named as a level, with all below it."""

    def __init__(self) -> None:
        self._branches: dict[Described | None, _Branch | None] = {None: None}

    def branch(self, obj: Described) -> _Branch | None:
        parent = obj.parent
        if parent is None:
            return None
        line: list[Described] = []
        above: Described | None = parent
        while above not in self._branches:
            assert above is not None
            line.append(above)
            above = above.parent
        for each in reversed(line):
            self._branches[each] = self._branch_of(each)
        return self._branch_of(obj)

    def _branch_of(self, obj: Described) -> _Branch | None:
        parent, match = obj.parent, _LEVEL.fullmatch(obj.name)
        if parent and (parent.is_lod_group or _GROUP.search(parent.name)):
            number = int(match["level"]) if match else 0
            return _Branch(parent, number, None if match else obj, declared=True)
        inherited = self._branches[parent]
        if match and not (inherited and inherited.declared):
            return _Branch((parent, (match["model"] or "").casefold()), int(match["level"]))
        return inherited


def _ranked(levels: dict[_Branch, list[Object]]) -> list[list[Object]]:
    def coarseness(branch: _Branch) -> tuple[int, int]:
        return branch.number, -sum(obj.face_count for obj in levels[branch])

    return [levels[branch] for branch in sorted(levels, key=coarseness)]


class _Level(Generic[Object]):
    def __init__(self, obj: Object, copy: str | None) -> None:
        self.obj = obj
        self.copy = copy  # Blender's ".001"

    @cached_property
    def _corners(self) -> list[list[float]]:
        return list(self.obj.box.tolist())

    @cached_property
    def centre(self) -> list[float]:
        return [(one + other) / 2 for one, other in zip(*self._corners, strict=True)]

    def stands_on(self, other: _Level[Object]) -> bool:
        return math.dist(self.centre, other.centre) <= _SAME_PLACE * math.dist(*other._corners)


def _paired(levels: dict[int, list[_Level[Object]]]) -> list[list[list[Object]]]:
    """The families among all the objects that are named as levels of one model."""
    families: list[list[_Level[Object]]] = []
    for number in sorted(levels):
        families += [[level] for level in _adopt(families, levels[number])]
    return [[[level.obj] for level in family] for family in families]


def _adopt(
    families: list[list[_Level[Object]]], levels: list[_Level[Object]]
) -> list[_Level[Object]]:
    """Give each family one of these equal levels at most, and return those left over.

    Duplicating a model leaves several objects for each level. Their ".001" endings usually pair
    them up, but drift apart as copies are deleted, so where they stand counts for more.
    """
    if not families:
        return levels
    if len(families) == len(levels) == 1:
        families[0] += levels
        return []
    free = dict(enumerate(families))
    by_copy = {family[0].copy: index for index, family in free.items()}
    tree = PointTree(np.array([family[0].centre for family in families]))

    def same_copy_number(level: _Level[Object]) -> int:
        return by_copy.get(level.copy, -1)

    def nearest(level: _Level[Object]) -> int:
        return tree.nearest(np.array(level.centre))[1]

    def pair(choose: Callable[[_Level[Object]], int], in_place: bool) -> list[_Level[Object]]:
        left = []
        for level in levels:
            index = choose(level)
            if index in free and (not in_place or level.stands_on(free[index][0])):
                free.pop(index).append(level)
            else:
                left.append(level)
        return left

    levels = pair(same_copy_number, in_place=True)
    levels = pair(nearest, in_place=True)
    levels = pair(same_copy_number, in_place=False)
    return pair(nearest, in_place=False)
