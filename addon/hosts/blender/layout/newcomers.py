"""Finds the objects that were added to a layout, and that should get copies like the rest."""

from __future__ import annotations

from collections import defaultdict

import bpy

from ..data import records
from ..data.meshes import CONVERTIBLE
from . import copies
from .pairing import Layout


def kinds(layout: Layout) -> dict[bpy.types.ID, list[bpy.types.Object]]:
    """The objects that a bake would take, by their mesh, what they instance, and collection."""
    wanted = [obj for obj in layout.objects if obj in layout.copies_of or _is_wanted(obj, layout)]
    found = defaultdict(list)
    for obj in wanted:
        if kind := obj.instance_collection or obj.data:
            found[kind].append(obj)
    members = set(wanted)
    for collection in layout.scene.collection.children_recursive:
        found[collection] += [obj for obj in collection.objects if obj in members]
    return found


def complete_kinds(layout: Layout) -> list[bpy.types.ID]:
    """The meshes and collections of which every user or member has a copy."""
    copied = layout.copies_of.keys() | layout.dropped
    return [
        kind for kind, members in kinds(layout).items() if members and copied.issuperset(members)
    ]


def newcomers(layout: Layout) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """The objects that an Update gives their first copy, each with the sources that it is like.

    A newcomer is a duplicate of a source, or has joined a kind of which every object had a copy.
    """
    if not layout.copies_of:
        return {}
    paired = layout.copies_of.keys() | layout.sources_of.keys() | layout.dropped
    others = [o for o in layout.objects if o not in paired and _is_wanted(o, layout)]
    found: dict[bpy.types.Object, list[bpy.types.Object]] = {}
    # What is baked in place stays so, unless it came from a source with that bake.
    unbaked = {obj for obj in others if not records.is_baked(obj)}
    complete = copies.listed(layout.holder, "complete") if unbaked else []
    members = kinds(layout) if complete else {}
    for group in (members.get(kind, []) for kind in complete):
        if sources := [obj for obj in group if obj in layout.copies_of]:
            found |= dict.fromkeys(unbaked.intersection(group), sources)
    if duplicates := {obj: names for obj in others if (names := records.copied_in(obj))}:
        by_bake = defaultdict(list)
        for source in layout.copies_of:
            for bake in records.copied_in(source):
                by_bake[bake].append(source)
        for obj, bakes in duplicates.items():
            if sources := next((by_bake[bake] for bake in reversed(bakes) if bake in by_bake), []):
                found[obj] = sources
    return {obj: found[obj] for obj in others if obj in found}


def _is_wanted(obj: bpy.types.Object, layout: Layout) -> bool:
    has_faces = obj.type == "MESH" or obj.type in CONVERTIBLE or obj.instance_collection
    if not has_faces or copies.COPY in obj or obj in layout.in_holder:
        return False
    return layout.is_visible(obj) and layout.is_bakeable(obj)
