"""Whom each object shades, once it is known which are baked and which may cast."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..arrays.geometry import Casts
from ..arrays.settings import Settings
from .naming import Object, lod_families
from .roles import ALWAYS_CASTS


class Visibility(NamedTuple):
    """Whose rays hit an object and all that it instances, in the terms of `Placement`."""

    casts: Casts
    family: int = 0


def visibilities(
    baked: Sequence[Object], casting: Iterable[Object], settings: Settings
) -> dict[Object, Visibility]:
    """Every object that takes part, the baked ones first."""
    # A collection stands in for the baked objects outside it, even for their own shade.
    alone = Casts.NOBODY if settings.occluders == "COLLECTION" else Casts.OWNER
    found = {obj: Visibility(alone) for obj in baked}
    found.update(dict.fromkeys(casting, Visibility(Casts.EVERYBODY)))
    members = [obj for obj, visibility in found.items() if visibility.casts != Casts.NOBODY]
    written = set(baked)
    for number, family in enumerate(lod_families(members), start=1):
        lesser = lesser_levels([obj for obj in family if found[obj].casts == Casts.EVERYBODY])
        for obj in family:
            found[obj] = Visibility(Casts.OWNER if obj in lesser else found[obj].casts, number)
        for obj in lesser - written:
            del found[obj]
    return found


def lesser_levels(family: Sequence[Object]) -> set[Object]:
    """The levels of detail that shade no other object."""
    return {obj for obj in family[1:] if obj.role not in ALWAYS_CASTS}
