"""What the panel says of the stored bakes. It is worked out when the scene is still."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy

from ..hosts.blender.copies.moves import moved_copies
from ..hosts.blender.stored.bakes import stored_bakes
from ..hosts.blender.stored.checking import check, stale_objects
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


class Overview(NamedTuple):
    bakes: Sequence[Summary] = ()
    stale: Sequence[str] = ()
    moved: Sequence[str] = ()  # copies that the artist has moved away from their sources


def _overview(chosen: list[bpy.types.Object], _settings: Settings) -> Overview:
    selected, inventory = set(chosen), Inventory(cache=changes.cache)
    layout = inventory.layout
    checked = check(stored_bakes(layout), inventory)
    found = [
        Summary(
            each.bake.name,
            sorted(member.obj.name for member in each.bake.members),
            bool(each.stale or each.newcomers),
            each.bake.settings,
            each.bake.members[0].state.distance,
            any(member.obj in selected for member in each.bake.members),
        )
        for each in checked
    ]
    return Overview(
        sorted(found, key=lambda each: (each.objects[0], each.settings.attribute)),
        sorted(obj.name for obj in stale_objects(checked, layout)),
        sorted(copy.name for copy in moved_copies(layout)),
    )


_listed: Deferred[Overview] = Deferred(_overview, "UI")


def overview(context: bpy.types.Context) -> Overview:
    return _listed.get(context) or Overview()
