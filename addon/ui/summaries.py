"""What the panel says of the stored bakes. It is worked out when the scene is still."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy

from ..hosts.blender.copies.moves import moved_copies
from ..hosts.blender.stored.bakes import StoredBake, stored_bakes
from ..hosts.blender.stored.checking import check, stale_objects
from ..hosts.blender.stored.freezing import lagging
from ..hosts.blender.stored.inventory import Inventory
from ..model.settings import Settings
from . import changes
from .deferred import Deferred


class Summary(NamedTuple):
    bake: str
    objects: list[str]
    is_stale: bool
    settings: Settings
    distance: float
    is_selected: bool
    is_frozen: bool


class Overview(NamedTuple):
    bakes: Sequence[Summary] = ()
    stale: Sequence[str] = ()
    moved: Sequence[str] = ()  # copies that the artist has moved away from their sources


def _overview(chosen: list[bpy.types.Object], _settings: Settings) -> Overview:
    selected, inventory = set(chosen), Inventory(cache=changes.cache)
    layout = inventory.layout
    checked = check(stored_bakes(layout), inventory)

    def summary(bake: StoredBake, *, is_stale: bool) -> Summary:
        first, objects = bake.members[0], [member.obj for member in bake.members]
        return Summary(
            bake.name,
            sorted(obj.name for obj in objects),
            is_stale,
            bake.settings,
            first.state.distance,
            not selected.isdisjoint(objects),
            first.record.frozen,
        )

    found = [summary(each.bake, is_stale=bool(each.stale or each.newcomers)) for each in checked]
    found += [summary(bake, is_stale=False) for bake in stored_bakes(layout, frozen=True)]
    stale = stale_objects(checked, layout).union(each.obj for each in lagging(inventory))
    return Overview(
        sorted(found, key=lambda each: (each.objects[0], each.settings.attribute)),
        sorted(obj.name for obj in stale),
        sorted(copy.name for copy in moved_copies(layout)),
    )


_listed: Deferred[Overview] = Deferred(_overview, "UI")


def overview(context: bpy.types.Context) -> Overview:
    return _listed.get(context) or Overview()
