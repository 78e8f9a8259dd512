"""Keeps one side of a layout showing, whatever the artist does with Blender's own tools."""

from __future__ import annotations

from collections.abc import Hashable

import bpy

from ..hosts.blender.copies import switch
from ..hosts.blender.data.journal import Changes
from ..hosts.blender.layout import copies
from ..hosts.blender.stored.upgrade import stamp_old_copies

_seen: list[Hashable] = []  # the outline of the file when the sides were last settled


def forget() -> None:
    _seen.clear()


def after_load() -> None:
    """A library's objects come back enabled, and an earlier release placed its copies otherwise."""
    forget()
    if bpy.context.scene and not bpy.context.scene.library:
        stamp_old_copies()
        _settle()


def after_edit(depsgraph: bpy.types.Depsgraph) -> None:
    """Moves and edits are far more frequent than changes to what is where, and cost nothing."""
    is_current = depsgraph.view_layer == bpy.context.view_layer
    if is_current and (depsgraph.id_type_updated("COLLECTION") or _seen != [_outline()]):
        _settle()


def _settle() -> None:
    scene = bpy.context.scene
    if bpy.context.mode != "OBJECT" or scene.library:
        return
    _seen[:] = [_outline()]
    if Changes.are_pending():
        return
    is_marked = (copies.COPY in obj or copies.HIDDEN in obj for obj in scene.objects)
    if copies.holder_of(scene) or any(is_marked):
        switch.settle()


def _outline() -> Hashable:
    counts = [(len(each.view_layers), len(each.collection.objects)) for each in bpy.data.scenes]
    return bpy.context.scene.session_uid, len(bpy.data.objects), len(bpy.data.collections), *counts
