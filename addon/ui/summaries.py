"""What the panel says of the stored bakes. It is worked out when the scene is still."""

from __future__ import annotations

from typing import NamedTuple

import bpy

from ..arrays.settings import Settings
from ..scene.stored.bakes import stored_bakes
from ..scene.stored.inventory import Inventory
from ..scene.stored.surroundings import check
from . import changes
from .deferred import Deferred


class Summary(NamedTuple):
    bake: str
    objects: list[str]
    stale: list[str]
    settings: Settings
    distance: float
    is_selected: bool


def _summaries(chosen: list[bpy.types.Object], _settings: Settings) -> list[Summary]:
    selected = set(chosen)
    found = [
        Summary(
            each.bake.name,
            sorted(member.obj.name for member in each.bake.members),
            sorted(member.obj.name for member in each.stale),
            each.bake.settings,
            each.bake.members[0].state.distance,
            any(member.obj in selected for member in each.bake.members),
        )
        for each in check(stored_bakes(bpy.context.scene), Inventory(changes.cache))
    ]
    return sorted(found, key=lambda each: (each.objects[0], each.settings.attribute))


_listed: Deferred[list[Summary]] = Deferred(_summaries, "UI")


def summaries(context: bpy.types.Context) -> list[Summary]:
    return _listed.get(context) or []


def stale_names(context: bpy.types.Context) -> list[str]:
    return sorted({name for each in summaries(context) for name in each.stale})
