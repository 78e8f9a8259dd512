"""Whom each object shades, once it is known which are baked and which may cast."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from ..model.geometry import Casts, Doubles, Mesh, Placement
from ..model.maps import occluders_of
from ..model.roles import ALWAYS_CASTS
from ..model.settings import Settings
from .levels import Object, lod_families


class Visibility(NamedTuple):
    """Whose rays hit an object and all that it instances, in the terms of `Placement`."""

    casts: Casts
    family: int = 0
    level: int = 0  # objects with the same level above 0 are parts of it, and so one owner


class Placer:
    """Makes the placements of one scene, and numbers their owners and their shared results."""

    def __init__(self) -> None:
        self._owners: dict[Hashable, int] = {}
        self._results: dict[Hashable, int] = {None: 0}

    def place(
        self,
        mesh: Mesh,
        matrix: Doubles,
        visibility: Visibility,
        *,
        owner: Hashable,
        role: str,
        result: Hashable = None,
        **fields: Any,
    ) -> Placement:
        """Baked placements with the same `result`, other than None, get the same values."""
        return Placement(
            mesh,
            matrix,
            casts=visibility.casts,
            owner=self._owners.setdefault(visibility.level or owner, len(self._owners)),
            family=visibility.family,
            always_casts=role in ALWAYS_CASTS,
            result_id=self._results.setdefault(result, len(self._results)),
            **fields,
        )


def visibilities(
    baked: Sequence[Object], casting: Iterable[Object], settings: Settings
) -> dict[Object, Visibility]:
    """Every object that takes part, the baked ones first."""
    # A collection stands in for the baked objects outside it, even for their own shade.
    alone = Casts.NOBODY if occluders_of(settings) == "COLLECTION" else Casts.OWNER
    found = {obj: Visibility(alone) for obj in baked}
    found.update(dict.fromkeys(casting, Visibility(Casts.EVERYBODY)))
    members = [obj for obj, visibility in found.items() if visibility.casts != Casts.NOBODY]
    written, levels = set(baked), itertools.count(1)
    for number, family in enumerate(lod_families(members), start=1):
        casting_parts = [
            [o for o in parts if found[o].casts == Casts.EVERYBODY] for parts in family
        ]
        lesser = lesser_levels(casting_parts)
        for parts, together in zip(family, casting_parts, strict=True):
            level, is_written = next(levels), not written.isdisjoint(together)
            found.update({obj: Visibility(Casts.OWNER, number) for obj in parts})
            for obj in together:
                if obj not in lesser:
                    found[obj] = Visibility(Casts.EVERYBODY, number, level)
                elif is_written:
                    found[obj] = Visibility(Casts.OWNER, number, level)
                else:
                    del found[obj]
    return found


def lesser_levels(family: Iterable[Sequence[Object]]) -> set[Object]:
    """The parts of the levels of detail that shade no other model."""
    levels = [parts for parts in family if parts]
    return {obj for parts in levels[1:] for obj in parts if obj.role not in ALWAYS_CASTS}
