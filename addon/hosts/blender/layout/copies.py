"""What the file records of baked copies and of the layout that they stand for.

The records are custom properties, so they need no add-on and follow renaming and undo.

A copy records its `sources` and how many `siblings` each has, and the `key` of its part or the
number of `parts` in a join. It has the `join`, `pose` and `look` that it was made with, a checksum
of the mesh that its detail was `cut_from`, and the collections that it was put `beside`. Its
`name`, `contents` and `links` are as the add-on left them, in the version `blender`.

The holder records all `sources`, the switches of the `linked` ones, the collections that were
`excluded` and `excluded_before`, the kinds of object that are `complete`, and whether the copies
are `beside` their sources.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import bpy

from ....model.settings import Settings
from ..data import records

COPY = "vertex_ao_copy"  # on a copy: its sources, its key, and the state that the bake left it in
HIDDEN = "vertex_ao_hidden"  # on what is concealed for the other side: how to show it again
COLLECTION = "vertex_ao_copies"  # on the holder, which is the collection of all the copies
SUFFIX = "_AO"

Mark = Mapping[str, Any]  # the artist's own value of each switch that conceals an object


def is_copy(obj: bpy.types.Object) -> bool:
    """A copy from a library is an ordinary object here, since only its own file can update it."""
    return COPY in obj and not is_linked(obj)


def is_linked(block: bpy.types.ID) -> bool:
    """Whether the file would lose a custom property that is set on it."""
    return bool(block.library or block.override_library)


def sources_of(copy: bpy.types.Object) -> list[bpy.types.Object]:
    """The object of the layout that a copy stands for, or the many of a joined copy."""
    return [obj for obj in copy[COPY]["sources"] if obj] if COPY in copy else []


def bakes_shown(obj: bpy.types.Object, attribute: str) -> list[Settings]:
    """The stored bakes in an attribute: the object's own, or those that a copy has taken over."""
    holders = (each for each in (obj, *sources_of(obj)[:1]) if each.type == "MESH")
    return next(filter(None, (records.bakes_in(each.data, attribute) for each in holders)), [])


def all_sources(copies: Iterable[bpy.types.Object]) -> set[bpy.types.Object]:
    return {source for copy in copies for source in sources_of(copy)}


def key_of(copy: bpy.types.Object) -> str:
    """The `Part.key` of what it shows of its source, or the material of a joined copy."""
    return str(copy[COPY]["key"])


def is_joined(copy: bpy.types.Object) -> bool:
    return "parts" in copy[COPY]


def name_in_layout(obj: bpy.types.Object) -> str:
    """A copy's name without its suffix, so that it is a level of detail of the same model."""
    before, _, after = obj.name.rpartition(SUFFIX) if COPY in obj else ("", "", obj.name)
    return str(before + after)


def holder_of(scene: bpy.types.Scene) -> bpy.types.Collection | None:
    """The scene's own, or else that of another scene which has made copies of this one's layout."""
    holders = [c for c in bpy.data.collections if COLLECTION in c and not is_linked(c)]
    inside = set(scene.collection.children_recursive) if holders else ()
    if linked := next((each for each in holders if each in inside), None):
        return linked
    objects = set(scene.objects) if holders else set()
    return next((c for c in holders if not objects.isdisjoint(all_sources(c.all_objects))), None)


def side_shown(scene: bpy.types.Scene) -> bool | None:
    """Whether the copies show in place of the layout. None if the scene has no copies."""
    if holder := holder_of(scene):
        return bool(holder[COLLECTION].get("beside") or not holder.hide_viewport)
    # The artist may have deleted the holder and kept the copies, or appended some.
    sources = all_sources(filter(is_copy, scene.objects))
    return any(HIDDEN in source for source in sources) if sources else None


def listed(holder: bpy.types.Collection | None, field: str) -> list[Any]:
    """One of the holder's lists, without the data-blocks that are gone."""
    return [each for each in holder[COLLECTION].get(field, ()) if each] if holder else []


def originals(
    candidates: Iterable[bpy.types.Object],
) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """The copies with their sources. A duplicate that the artist made of one is left out."""
    found: dict[Hashable, tuple[bpy.types.Object, list[bpy.types.Object]]] = {}
    for obj in candidates:
        record = obj[COPY]
        sources = [each for each in record["sources"] if each]
        identity = (record["key"], *sources) if sources else obj
        if identity not in found or _seniority(obj) > _seniority(found[identity][0]):
            found[identity] = obj, sources
    return dict(found.values())


def marks_of(
    objects: Iterable[bpy.types.Object], holder: bpy.types.Collection | None
) -> dict[bpy.types.Object, Mark]:
    """How to show each concealed object again. The holder keeps that for the linked ones."""
    found = {obj: obj[HIDDEN].to_dict() for obj in objects if HIDDEN in obj}
    linked = (dict(each.to_dict()) for each in listed(holder, "linked"))
    return found | {obj: mark for mark in linked if (obj := mark.pop("object"))}


def _seniority(copy: bpy.types.Object) -> tuple[bool, int]:
    return copy[COPY].get("name") == copy.name, -copy.session_uid
