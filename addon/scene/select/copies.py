"""What the file records of baked copies and of the layout that they stand for.

The records are custom properties, so they need no add-on and follow renaming and undo.
"""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from .plan import CONVERTIBLE

COPY = "vertex_ao_copy"  # on a copy: its sources, its key, and the state that the bake left it in
HIDDEN = "vertex_ao_hidden"  # on what is hidden in favour of the other side: how to show it again
COLLECTION = "vertex_ao_copies"  # on the collection of the copies
KEY_SEPARATOR = "\x1f"  # between the keys of one source's parts in a joined copy


def sources_of(copy: bpy.types.Object) -> list[bpy.types.Object]:
    """The object of the layout that a copy stands for, or the many of a joined copy."""
    return [obj for obj in copy[COPY]["sources"] if obj] if COPY in copy else []


def all_sources(copies: Iterable[bpy.types.Object]) -> set[bpy.types.Object]:
    return {source for copy in copies for source in sources_of(copy)}


def key_of(copy: bpy.types.Object) -> str:
    """The `Part.key` of what it shows of its source, or the material of a joined copy."""
    return str(copy[COPY]["key"])


def shown_by(copy: bpy.types.Object) -> list[tuple[bpy.types.Object, str]]:
    """The parts of the layout that a copy stands for: each one's source, and its key."""
    record = copy[COPY]
    keys = record["parts"] if is_joined(copy) else [key_of(copy)] * len(record["sources"])
    pairs = zip(record["sources"], keys, strict=True)
    return [(source, key) for source, own in pairs if source for key in own.split(KEY_SEPARATOR)]


def is_joined(copy: bpy.types.Object) -> bool:
    return "parts" in copy[COPY]


def copies_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """The scene's baked copies. A duplicate that the user made of one is the user's own."""
    found: dict[str, bpy.types.Object] = {}
    for obj in scene.objects:
        if COPY in obj and not obj.library:
            record = obj[COPY]
            if record.get("name") == obj.name or record["id"] not in found:
                found[record["id"]] = obj
    return list(found.values())


def collection_of(scene: bpy.types.Scene) -> bpy.types.Collection | None:
    inside = scene.collection.children_recursive
    return next((each for each in inside if COLLECTION in each and not each.library), None)


def are_shown(scene: bpy.types.Scene) -> bool:
    """Whether the copies stand in for the layout now."""
    collection = collection_of(scene)
    return bool(collection and not collection.hide_viewport)


def set_aside(scene: bpy.types.Scene) -> set[bpy.types.Object]:
    """The side that does not show. It neither casts nor exports, whatever its role."""
    collection = collection_of(scene)
    found = {obj for obj in scene.objects if HIDDEN in obj}
    return found.union(collection.all_objects) if collection and collection.hide_viewport else found


def in_layout(
    objects: Iterable[bpy.types.Object], copies: Iterable[bpy.types.Object]
) -> list[bpy.types.Object]:
    """The objects, with sources in the place of copies, and all that is joined with one of them."""
    sources = {copy: sources_of(copy) for copy in copies}
    found = dict.fromkeys(each for obj in objects for each in sources.get(obj, [obj]))
    for together in sources.values():
        if any(source in found for source in together):
            found.update(dict.fromkeys(together))
    gone = set().union(*sources.values()).difference(bpy.context.scene.objects, objects)
    return [obj for obj in found if obj not in gone]


def kinds(scene: bpy.types.Scene) -> dict[bpy.types.ID, list[bpy.types.Object]]:
    """The visible objects, by their mesh, by what they instance, and by their collection."""
    found: dict[bpy.types.ID, list[bpy.types.Object]] = {}
    for obj in scene.objects:
        if (kind := obj.instance_collection or obj.data) and _is_in_layout(obj):
            found.setdefault(kind, []).append(obj)
    for collection in scene.collection.children_recursive:
        found.setdefault(collection, []).extend(filter(_is_in_layout, collection.objects))
    return found


def _is_in_layout(obj: bpy.types.Object) -> bool:
    has_faces = obj.type == "MESH" or obj.type in CONVERTIBLE or obj.instance_collection
    return bool(has_faces and COPY not in obj and obj.visible_get())


def newcomers(
    scene: bpy.types.Scene, sources: set[bpy.types.Object], chosen: set[bpy.types.Object]
) -> list[bpy.types.Object]:
    """Objects added since the last bake, to a chosen kind of which every object had a copy."""
    collection = collection_of(scene)
    complete = collection[COLLECTION].get("complete", ()) if collection else ()
    members = kinds(scene) if complete else {}
    groups = (members.get(kind, []) for kind in complete)
    again = sources & chosen
    touched = (group for group in groups if not again.isdisjoint(group))
    return [obj for group in touched for obj in group if obj not in sources]
