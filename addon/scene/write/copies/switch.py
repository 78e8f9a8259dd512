"""Shows either the layout or its baked copies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy

from ...select import copies
from ...select.copies import HIDDEN
from ...simulations import caches_kept, is_simulated
from ...view_layer import layer_objects

_FLAGS = ("hide_viewport", "hide_render")


@caches_kept()
def show_layout(scene: bpy.types.Scene) -> None:
    show_hidden(scene)
    collection = copies.collection_of(scene)
    inside = set(collection.all_objects) if collection else set()
    _hide(obj for obj in copies.copies_in(scene) if obj not in inside)
    _disable(collection, True)


@caches_kept()
def show_copies(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Returns the sources that could be hidden only in the viewport, and so still render."""
    show_hidden(scene)
    _disable(copies.collection_of(scene), False)
    sources = copies.all_sources(copies.copies_in(scene))
    sources.intersection_update(scene.objects)
    repeaters = {obj for obj in sources if obj.instance_type in {"VERTS", "FACES"}}
    sources.update(obj for obj in scene.objects if obj.parent in repeaters)  # what they repeat
    # A disabled object vanishes from instances of it too, and a library does not keep the change.
    needed = _still_instanced(sources)
    awkward = needed | {obj for obj in sources if obj.library}
    excluded = _exclude_collections(scene, awkward, sources)
    _hide(sources - needed - excluded)
    for obj in needed - excluded:
        obj[HIDDEN] = {"eye": True}
        _close_eye(scene, obj, True)
    return list(needed - excluded)


@contextmanager
def layout_shown(wanted: bool = True) -> Iterator[None]:
    """Have the layout evaluated, and leave the selection and the side that shows as they were."""
    scene = bpy.context.scene
    if not wanted or not copies.are_shown(scene):
        yield
        return
    selected = {obj.session_uid for obj in bpy.context.view_layer.objects.selected}
    with caches_kept():
        show_layout(scene)
        try:
            yield
        finally:
            show_copies(scene)
            bpy.context.view_layer.update()
            for obj in layer_objects():
                if obj.session_uid in selected:
                    obj.select_set(True)


def leave_modes(hidden: Iterable[bpy.types.Object]) -> None:
    """Blender cannot take an object out of its mode once that is disabled."""
    if any(obj.mode != "OBJECT" for obj in hidden) and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")


def _disable(collection: bpy.types.Collection | None, disabled: bool) -> None:
    if collection:
        collection.hide_viewport = collection.hide_render = disabled


def _hide(objects: Iterable[bpy.types.Object]) -> None:
    for obj in objects:
        obj[HIDDEN] = {flag: getattr(obj, flag) for flag in _FLAGS}
        obj.hide_render = True
        # Blender drops a disabled object from its simulations, and forgets their frames.
        if not is_simulated(obj):
            obj.hide_viewport = True
        elif obj.visible_get():
            obj[HIDDEN]["eye"] = True
            _close_eye(bpy.context.scene, obj, True)


def show_hidden(scene: bpy.types.Scene) -> None:
    """Undo the hiding of objects on either side, and leave the copies' collection as it is."""
    excluded = set()
    for obj in [obj for obj in scene.objects if HIDDEN in obj]:
        before = obj[HIDDEN]
        for flag in _FLAGS:
            if flag in before:
                setattr(obj, flag, bool(before[flag]))
        if "eye" in before:
            _close_eye(scene, obj, False)
        del obj[HIDDEN]
    if collection := copies.collection_of(scene):
        excluded = set(collection[copies.COLLECTION].pop("excluded", ()))
    for layer in _layer_collections(scene):
        if layer.collection in excluded:
            layer.exclude = False


def _close_eye(scene: bpy.types.Scene, obj: bpy.types.Object, closed: bool) -> None:
    for view_layer in scene.view_layers:
        if obj.name in view_layer.objects:
            obj.hide_set(closed, view_layer=view_layer)


def _still_instanced(sources: set[bpy.types.Object]) -> set[bpy.types.Object]:
    """The sources that are in a collection which an object without copies repeats."""
    used = [each for each in bpy.data.collections if not sources.isdisjoint(each.all_objects)]
    used = [each for each in used if each.users > 1]
    if not used:
        return set()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    repeated = {
        each.object.original
        for each in depsgraph.object_instances
        if each.is_instance and each.parent.original not in sources
    }
    return repeated.intersection(sources, (obj for each in used for obj in each.all_objects))


def _exclude_collections(
    scene: bpy.types.Scene, awkward: set[bpy.types.Object], sources: set[bpy.types.Object]
) -> set[bpy.types.Object]:
    """Exclude the collections that hold such objects and only sources. Returns what that hid."""
    holder = copies.collection_of(scene)
    if not awkward or not holder:
        return set()
    layers = [
        layer
        for layer in _layer_collections(scene)
        if not layer.exclude
        and not awkward.isdisjoint(layer.collection.objects)
        and sources.issuperset(layer.collection.all_objects)
    ]
    for layer in layers:
        layer.exclude = True
    if layers:
        holder[copies.COLLECTION]["excluded"] = list({layer.collection for layer in layers})
    bpy.context.view_layer.update()
    excluded = awkward.difference(layer_objects())
    for obj in excluded:
        obj[HIDDEN] = {}
    return excluded


def _layer_collections(scene: bpy.types.Scene) -> list[bpy.types.LayerCollection]:
    found = [child for each in scene.view_layers for child in each.layer_collection.children]
    for layer in found:
        found += layer.children
    return found
