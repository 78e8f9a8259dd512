"""Takes the baked copies out of a scene."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from ...select import copies
from ...simulations import caches_kept
from . import edits, objects, switch

_KEPT_NAME = "Edited Copies"
ORPHAN_NOTE = "its source is gone, but it was edited, so it stays"


def remove_orphans(scene: bpy.types.Scene, candidates: Iterable[bpy.types.Object]) -> list[str]:
    """Delete the copies whose sources are gone. Edited ones stay, and are named."""
    present = set(scene.objects)
    orphans = [copy for copy in candidates if present.isdisjoint(copies.sources_of(copy))]
    kept = edits.edited(orphans)
    for copy in kept:
        objects.release(copy)
    objects.remove(list(set(orphans).difference(kept)))
    return [copy.name for copy in kept]


def remove_copies(scene: bpy.types.Scene) -> bpy.types.Collection | None:
    """Show the layout as it was. Returns the hidden collection of the user's work, if any stays."""
    switch.leave_modes(scene.objects)
    collection, existing = copies.collection_of(scene), copies.copies_in(scene)
    assert collection
    edited = set(edits.edited(existing))
    with caches_kept():
        switch.show_hidden(scene)
        objects.remove([copy for copy in existing if copy not in edited])
        for copy in edited:
            for holder in copy.users_collection:
                holder.objects.unlink(copy)
            collection.objects.link(copy)
        for obj in (*edited, *collection.all_objects):
            objects.release(obj)
        if not collection.objects and not collection.children:
            bpy.data.collections.remove(collection)
            return None
        del collection[copies.COLLECTION]
        collection.name = _KEPT_NAME
        collection.hide_viewport = collection.hide_render = True
        return collection
