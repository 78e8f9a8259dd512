"""Who takes part in a bake, and whom each shades.

A bake and the check for what is out of date both ask this, so they cannot disagree.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import bpy

from ....baking import casting
from ....baking.casting import Visibility
from ....model.maps import needs_lamps
from ....model.settings import Settings
from ..data.roles import why_never_baked
from ..layout.described import SceneObject
from ..layout.pairing import View
from . import occluders

Visibilities = dict[bpy.types.Object, Visibility]


class Members(NamedTuple):
    """What an instancer's members do. It is the same for all instancers of the same objects."""

    wanted: set[bpy.types.Object]  # these are baked, if the instancer gets copies
    unrendered: set[bpy.types.Object]
    visibilities: Visibilities  # if the instancer shades everybody itself


class Cast:
    """`selected` cast under the occluders SELECTED. Raises BakeError for a missing collection."""

    def __init__(
        self, view: View, selected: Sequence[bpy.types.Object], settings: Settings
    ) -> None:
        self.view, self._settings, self.needs_lamps = view, settings, needs_lamps(settings)
        self.casters = occluders.casters(view, selected, settings)
        self._withheld = occluders.Withheld(view, lit=self.needs_lamps)
        self._members: dict[object, Members] = {}

    def visibilities(self, baked: Sequence[bpy.types.Object]) -> Visibilities:
        """Every object that takes part, the baked ones first."""
        return _visibilities(baked, self.casters, self._settings)

    def members(
        self, instancer: bpy.types.Object, members: Iterable[bpy.types.Object], *, copied: bool
    ) -> Members:
        members = frozenset(members) - {instancer}
        key = occluders.instanced_collection(instancer), members, copied
        if key not in self._members:
            unrendered, ordered = (
                self._withheld.inside(instancer),
                sorted(members, key=attrgetter("name")),
            )
            wanted = [
                each
                for each in (ordered if copied else ())
                if occluders.is_seen(each, unrendered) and not why_never_baked(each)
            ]
            casters = occluders.casting_members(ordered, unrendered, lit=self.needs_lamps)
            visibilities = _visibilities(wanted, casters, Settings())
            self._members[key] = Members(set(wanted), unrendered, visibilities)
        return self._members[key]


def _visibilities(
    baked: Sequence[bpy.types.Object], casters: Sequence[bpy.types.Object], settings: Settings
) -> Visibilities:
    found = casting.visibilities([*map(SceneObject, baked)], map(SceneObject, casters), settings)
    return {each.obj: visibility for each, visibility in found.items()}
