"""Links each copy to the collections of its source, for as long as the copies show.

So whatever uses, hides or excludes a collection of the layout does the same with its copies: a view
layer, another scene, or a file that links it. The holder lists them all, and would show them
regardless, so it is enabled only where the layout has no collections.
"""

from __future__ import annotations

from collections import defaultdict

import bpy

from ..data.journal import FLAGS, Journal
from ..layout import copies
from ..layout.copies import COLLECTION, COPY
from ..layout.pairing import Layout
from ..layout.repeats import repeated_collections

Collections = set[bpy.types.Collection]

_SEPARATOR = "\x1f"  # between the names of the collections to which a copy was linked


def place(journal: Journal, layout: Layout, *, copies_show: bool) -> list[bpy.types.Object]:
    """Returns the copies that the artist has put in collections of their own choice."""
    holder = layout.holder
    if holder is None:
        return list(layout.sources_of)
    if not holder.users:  # it was unlinked, and a save would drop it with the copies in it
        journal.link(layout.scene.collection.children, holder)
    homes, holders = _survey()
    roots = {s.collection for s in bpy.data.scenes if holder in s.collection.children_recursive}
    beside = copies_show and any(homes[source] != roots for source in layout.copies_of)
    elsewhere = []
    for copy, sources in layout.sources_of.items():
        if copy not in layout.in_holder:
            elsewhere.append(copy)
            continue
        of_sources, present = set().union(*(homes[source] for source in sources)), holders[copy]
        recorded = copy[COPY].get("beside", "")
        names = recorded.split(_SEPARATOR)
        chosen = {each for each in present if each not in of_sources and each.name not in names}
        wanted = of_sources if beside else set()
        for collection in wanted - present:
            journal.link(collection.objects, copy)
        for collection in present - wanted - chosen:
            journal.unlink(collection.objects, copy)
        if (text := _SEPARATOR.join(sorted(each.name for each in wanted))) != recorded:
            journal.set_field(copy, COPY, "beside", text or None)
        elsewhere += [copy] if chosen else []
    for obj in layout.in_holder if beside else ():
        if COPY not in obj and not holders[obj]:  # the artist put it there, and must still see it
            journal.link(layout.scene.collection.objects, obj)
    if beside != bool(holder[COLLECTION].get("beside")):
        journal.set_field(holder, COLLECTION, "beside", beside or None)
    for flag in FLAGS:
        journal.set(holder, flag, beside or not copies_show)
    return elsewhere


def _survey() -> tuple[dict[bpy.types.Object, Collections], dict[bpy.types.Object, Collections]]:
    """Where the copies of each object belong, and the collections that hold each object.

    A collection that cannot take a member, or that something repeats, leaves that to its parent.
    """
    repeated = repeated_collections()
    homes, holders = defaultdict(set), defaultdict(set)
    pending = [(each.collection, each.collection) for each in bpy.data.scenes if not each.library]
    seen = set(pending)
    for collection, home in pending:
        for obj in collection.objects:
            homes[obj].add(home)
            holders[obj].add(collection)
        for child in (each for each in collection.children if COLLECTION not in each):
            is_closed = child in repeated or copies.is_linked(child)
            if (step := (child, home if is_closed else child)) not in seen:
                seen.add(step)
                pending.append(step)
    return homes, holders
