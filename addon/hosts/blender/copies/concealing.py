"""Hides objects for the sake of the other side, and records how to show them again."""

from __future__ import annotations

import functools
import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import bpy

from ..data.journal import FLAGS, Flags, Journal
from ..data.view_layer import layer_objects
from ..layout import copies
from ..layout.copies import COLLECTION, HIDDEN, Mark
from ..layout.pairing import Layout
from ..layout.visibility import by_layer, exclusions, layer_collections, layer_key


class Concealment(NamedTuple):
    """The switches that hide an object. One in an excluded collection needs none."""

    viewport: bool = False
    render: bool = False
    eyes: frozenset[str] = frozenset()  # the keys of the view layers in which its eye is closed


DISABLED = Concealment(viewport=True, render=True)


def view_layers() -> list[bpy.types.ViewLayer]:
    return [layer for scene in bpy.data.scenes if not scene.library for layer in scene.view_layers]


class Concealer:
    """With `spares_unhidden`, what the artist has shown again by hand stays as it is."""

    def __init__(self, journal: Journal, layout: Layout, *, spares_unhidden: bool) -> None:
        self._journal, self._layout, self._spares_unhidden = journal, layout, spares_unhidden

    def exclude(
        self, awkward: Collection[bpy.types.Object], sources: Collection[bpy.types.Object]
    ) -> set[bpy.types.Object]:
        """Exclude just the collections that hold such objects and nothing but sources.

        Returns the awkward objects that no view layer reaches then.
        """
        holder, before = self._layout.holder, exclusions(self._layout.holder)
        if not holder or not (awkward or before):
            return set()
        after: dict[bpy.types.Collection, dict[str, bool]] = {}
        reached = set()
        for layer in view_layers():
            key, below = layer_key(layer), set()
            reached.update(layer.layer_collection.collection.objects)
            for each in layer_collections(layer):
                collection, by_layer_key = each.collection, before.get(each.collection)
                if collection in below:  # Blender excludes and includes it with its parent
                    continue
                if not any(obj in awkward for obj in collection.objects) or not all(
                    obj in sources for obj in collection.all_objects
                ):
                    if by_layer_key is not None:
                        self._journal.set(
                            each, "exclude", each.exclude and by_layer_key.get(key, False)
                        )
                    reached.update(() if each.exclude else collection.objects)
                    continue
                below.update(collection.children_recursive)
                by_artist = each.exclude and (by_layer_key is None or by_layer_key.get(key, False))
                after.setdefault(collection, {})[key] = by_artist
                if not (self._spares_unhidden and by_layer_key and key in by_layer_key):
                    self._journal.set(each, "exclude", True)
        if after != before:
            texts = [json.dumps(by_layer_key).encode() for by_layer_key in after.values()]
            self._journal.set_field(holder, COLLECTION, "excluded", list(after) or None)
            self._journal.set_field(holder, COLLECTION, "excluded_before", texts or None)
        return set(awkward) - reached

    def conceal(self, wanted: Mapping[bpy.types.Object, Concealment]) -> None:
        """Hide these objects in these ways, and show all others that were concealed."""
        layout, journal = self._layout, self._journal
        marks = dict(layout.marks)
        changed = [obj for obj in marks if obj not in wanted]
        changed += [obj for obj, how in wanted.items() if not self._stays(obj, how)]
        flags: dict[bpy.types.Object, Flags] = {}
        for obj in changed:
            how, artists_flags = wanted.get(obj, Concealment()), layout.visibility.flags(obj)
            flags[obj] = artists_flags[0] or how.viewport, artists_flags[1] or how.render
            mark: dict[str, Any] = {
                f: v for f, v, on in zip(FLAGS, artists_flags, how, strict=False) if on
            }
            marks[obj] = mark | self._set_eyes(obj, how.eyes)
            if obj not in wanted:
                del marks[obj]
            if not copies.is_linked(obj):
                journal.set_custom(obj, HIDDEN, marks.get(obj))
        journal.set_flags(flags)
        if layout.holder and any(map(copies.is_linked, changed)):
            linked = [{"object": o, **mark} for o, mark in marks.items() if copies.is_linked(o)]
            journal.set_field(layout.holder, COLLECTION, "linked", linked or None)

    def _stays(self, obj: bpy.types.Object, how: Concealment) -> bool:
        if (mark := self._layout.marks.get(obj)) is None:
            return False
        is_cleared = any(flag in mark and not getattr(obj, flag) for flag in FLAGS)
        was = _concealment_of(mark)
        # A library's object comes back enabled whenever the file is opened.
        if (is_cleared and not obj.library) or (was.eyes and was == how and self._shows(obj, was)):
            return self._spares_unhidden
        return was == how and not is_cleared

    def _shows(self, obj: bpy.types.Object, how: Concealment) -> bool:
        is_source = obj not in self._layout.sources_of
        return is_source and layer_key(bpy.context.view_layer) in how.eyes and not obj.hide_get()

    @functools.cached_property
    def _layers(self) -> dict[bpy.types.ViewLayer, set[bpy.types.Object]]:
        return {layer: set(layer_objects(layer)) for layer in view_layers()}

    def _set_eyes(self, obj: bpy.types.Object, closed: frozenset[str]) -> dict[str, bytes]:
        """Returns the fields of its mark."""
        if not closed and "eye" not in self._layout.marks.get(obj, ()):
            return {}
        before = {}
        for layer, members in self._layers.items():
            if obj in members:
                key = layer_key(layer)
                before[key] = self._layout.visibility.is_eye_closed(obj, layer)
                self._journal.set_eye(obj, before[key] or key in closed, layer)
        texts = {"eye": before, "closed": dict.fromkeys(sorted(closed), True)} if closed else {}
        return {name: json.dumps(value).encode() for name, value in texts.items()}


def _concealment_of(mark: Mark) -> Concealment:
    return Concealment(
        "hide_viewport" in mark, "hide_render" in mark, frozenset(by_layer(mark.get("closed")))
    )
