"""Keeps the panel's fields that name a collection or a world in step when that is renamed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ..hosts.blender.stored import names
from .session import session


def bind(setting: str, panel: Any, _context: bpy.types.Context) -> None:
    """A name that was just entered means what has that name now."""
    name = getattr(panel, setting)
    session.named.pop((setting, name), None)
    if block := getattr(bpy.data, names.KINDS[setting]).get(name):
        session.named[setting, name] = block.session_uid


def after_load() -> None:
    """A file may have been saved with an old name, which a stored bake has recorded."""
    for panel in _panels():
        for setting, name in names.renamed(panel).items():
            if getattr(panel, setting) not in getattr(bpy.data, names.KINDS[setting]):
                setattr(panel, setting, name)
    follow()


def follow() -> None:
    for panel, setting, name in list(_outdated()):
        setattr(panel, setting, name)


def follow_soon() -> None:
    """For drawing, which may change no data. Blender tells no handler of some renamings."""
    if any(_outdated()) and not bpy.app.timers.is_registered(follow):
        bpy.app.timers.register(follow)


def _panels() -> Iterator[Any]:
    """To read an untouched panel would create it, and Blender's glTF exporter would write that."""
    local = (scene for scene in bpy.data.scenes if not scene.library)
    return (scene.vertex_ao for scene in local if scene.is_property_set("vertex_ao"))


def _outdated() -> Iterator[tuple[Any, str, str]]:
    """Each field with the present name of what it means. One that it has not met yet is noted."""
    for panel in _panels():
        for setting, kind in names.KINDS.items():
            if not (name := getattr(panel, setting)):
                continue
            blocks, uid = getattr(bpy.data, kind), session.named.get((setting, name))
            if block := next((b for b in blocks if b.session_uid == uid), blocks.get(name)):
                session.named[setting, name] = block.session_uid
                if block.name != name:
                    yield panel, setting, block.name
