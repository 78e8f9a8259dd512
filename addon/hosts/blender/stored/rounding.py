"""Keeps a bake into a UV map from outdating itself under a subdivision.

Blender picks its patches by the seams of all UV maps, so new UVs move the last bits of the surface.
"""

from __future__ import annotations

from collections.abc import Container

import bpy

from ....model.settings import Settings
from ..data import records
from ..data.journal import Changes
from .bakes import stored_bakes
from .checking import check
from .inventory import Inventory


def moves_surface(obj: bpy.types.Object, settings: Settings) -> bool:
    smooths = (getattr(each, "uv_smooth", "NONE") != "NONE" for each in obj.modifiers)
    return settings.destination == "UV" and any(smooths)


def take_as_baked(stamps: Container[str], changes: Changes) -> None:
    """Give the members that were written under these stamps the digests of the present scene."""
    inventory = Inventory()
    for checked in check(stored_bakes(inventory.layout), inventory):
        for obj, record, state, *_ in checked.bake.members:
            if state.stamp in stamps:
                current = state._replace(digest=checked.digests[obj])
                records.add_states(obj, {record.bake: current}, changes)
