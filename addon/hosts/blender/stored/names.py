"""The collections and worlds that settings name, which a stored bake finds after a renaming."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ....model.settings import DECLARATIONS, LIGHT_SET, Settings
from ..data import id_properties
from ..data.journal import Changes

_FORMER_NAMES = "vertex_ao_names"  # on a data-block: its names in the bakes that have used it
KINDS = {
    "occluder_collection": "collections",
    "light_collection": "collections",
    "light_world": "worlds",
}


def remember(settings: Settings, changes: Changes) -> None:
    for setting, name, blocks in _named(settings):
        if (block := blocks.get(name)) and not block.library:
            before = dict(id_properties.read(block, _FORMER_NAMES) or {})
            changes.callback(id_properties.write, block, _FORMER_NAMES, before or None)
            id_properties.write(block, _FORMER_NAMES, before | {name: True})
            # Blender saves only what has a user, and a scene shows one light set at a time.
            if setting in LIGHT_SET:
                changes.set(block, "use_fake_user", True)


def renamed(settings: Settings) -> dict[str, str]:
    """By setting, the present name of what was used, even if another has taken its old one."""
    return {
        setting: block.name
        for setting, name, blocks in _named(settings)
        if not (name in blocks and _was_called(blocks[name], name))
        for block in blocks
        if _was_called(block, name)
    }


def _was_called(block: bpy.types.ID, name: str) -> bool:
    return name in (id_properties.read(block, _FORMER_NAMES) or ())


def _named(settings: Settings) -> Iterator[tuple[str, str, Any]]:
    for setting, kind in KINDS.items():
        if (name := getattr(settings, setting)) and DECLARATIONS[setting].applies(settings):
            yield setting, name, getattr(bpy.data, kind)
