"""Takes the baked copies out of a scene."""

from __future__ import annotations

import bpy

from ..data import records
from ..data.journal import FLAGS, Journal, all_or_nothing
from ..data.simulations import caches_kept
from ..layout.copies import COLLECTION, COPY
from ..layout.pairing import Layout
from . import objects, switch
from .concealing import Concealer

_KEPT_NAME = "Edited Copies"


def remove_copies() -> bpy.types.Collection | None:
    """Show the layout as it was. Returns the hidden collection of what was edited, if any."""
    layout = switch.settled_layout()
    switch.leave_modes(layout.objects)
    with caches_kept(), all_or_nothing() as journal:
        edited = [copy for copy in layout.sources_of if layout.is_edited(copy)]
        unedited = layout.sources_of.keys() - edited
        concealer = Concealer(journal, layout, spares_unhidden=False)
        concealer.exclude((), ())
        concealer.conceal({})
        objects.discard(journal, unedited)
        for source in (*layout.copies_of, *layout.dropped):
            records.forget_copies(source, journal)
        for copy in edited:
            journal.set_custom(copy, COPY, None)
            records.keep_as_is(copy, journal)
            records.set_states(copy, {})  # so that no Update bakes what is out of sight for good
        kept = _set_apart(journal, layout, edited)
    return kept


def _set_apart(
    journal: Journal, layout: Layout, edited: list[bpy.types.Object]
) -> bpy.types.Collection | None:
    """The holder becomes the collection of what stays."""
    kept = layout.holder
    if kept is None and edited:
        kept = journal.new(bpy.data.collections.new(_KEPT_NAME))
        journal.link(layout.scene.collection.children, kept)
    if kept is None:
        return None
    if not kept.users:
        journal.link(layout.scene.collection.children, kept)
    objects.unlink(journal, edited)
    for copy in edited:
        journal.link(kept.objects, copy)
    journal.set_custom(kept, COLLECTION, None)
    if journal.discarded.issuperset(kept.objects) and not kept.children:
        journal.discard([kept])
        return None
    journal.set(kept, "name", _KEPT_NAME)
    for flag in FLAGS:
        journal.set(kept, flag, True)
    return kept
