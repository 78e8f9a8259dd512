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
from ..hosts.blender.write.retone import stored_tones
from ..model.settings import Settings
from . import changes, tone
from .deferred import Deferred


class Summary(NamedTuple):
    bake: str
    objects: list[str]
    is_stale: bool
    settings: Settings
    is_frozen: bool
    suits_panel: bool  # it has the panel's map, attribute and channel
    is_shown: bool  # the tone sliders change it


class Overview(NamedTuple):
    bakes: Sequence[Summary] = ()
    stale: Sequence[str] = ()
    moved: Sequence[str] = ()  # copies that the artist has moved away from their sources


def _overview(_chosen: list[bpy.types.Object], settings: Settings) -> Overview:
    scene, inventory = bpy.context.scene, Inventory(cache=changes.cache)
    suiting = {record.bake for record in stored_tones(settings, scene.objects).values()}
    shown = {record.bake for record in tone.shown(scene).values()}
    layout = inventory.layout
    checked = check(stored_bakes(layout), inventory)

    def summary(bake: StoredBake, *, is_stale: bool) -> Summary:
        return Summary(
            bake.name,
            sorted(member.obj.name for member in bake.members),
            is_stale,
            bake.settings,
            bake.members[0].record.frozen,
            bake.name in suiting,
            bake.name in shown,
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
