"""What shows in a view layer, if the add-on had concealed nothing."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping

import bpy

from ..data.journal import Flags
from ..data.view_layer import synced
from . import copies
from .copies import Mark


def layer_key(layer: bpy.types.ViewLayer) -> str:
    return f"{layer.id_data.name}/{layer.name}"


def by_layer(stored: object) -> dict[str, bool]:
    """A recorded switch of each view layer. In a layer that is not named, the switch was off."""
    return json.loads(stored) if isinstance(stored, bytes) else {}


def exclusions(holder: bpy.types.Collection | None) -> dict[bpy.types.Collection, dict[str, bool]]:
    """The collections that conceal a layout, and the layers in which the artist excluded each."""
    record = holder[copies.COLLECTION] if holder else {}
    excluded = list(record.get("excluded", ()))
    before = list(record.get("excluded_before", ())) or [None] * len(excluded)
    return {each: by_layer(text) for each, text in zip(excluded, before, strict=True) if each}


def layer_collections(layer: bpy.types.ViewLayer) -> Iterator[bpy.types.LayerCollection]:
    found = list(synced(layer).layer_collection.children)
    for each in found:
        found += each.children
        yield each


class Switches:
    def __init__(
        self, marks: Mapping[bpy.types.Object, Mark], holder: bpy.types.Collection | None
    ) -> None:
        self._marks, self._exclusions = marks, exclusions(holder)

    def flags(self, obj: bpy.types.Object) -> Flags:
        """A switch that the artist has turned off by hand stays off."""
        mark = self._marks.get(obj, {})
        return (
            obj.hide_viewport and bool(mark.get("hide_viewport", True)),
            obj.hide_render and bool(mark.get("hide_render", True)),
        )

    def is_eye_closed(self, obj: bpy.types.Object, layer: bpy.types.ViewLayer) -> bool:
        if not obj.hide_get(view_layer=layer):
            return False
        mark, key = self._marks.get(obj, {}), layer_key(layer)
        # Release 0.2.0 closed it in all layers, and so does a layer that is duplicated or renamed.
        is_ours = "eye" in mark and (
            key in by_layer(mark.get("closed")) or key not in by_layer(mark["eye"])
        )
        return not is_ours or by_layer(mark["eye"]).get(key, False)

    def is_enabled(self, obj: bpy.types.Object, layer: bpy.types.ViewLayer) -> bool:
        """Whether it would show if its collections did."""
        return not self.flags(obj)[0] and not self.is_eye_closed(obj, layer)

    def in_shown_collections(self, layer: bpy.types.ViewLayer) -> set[bpy.types.Object]:
        return self._members(
            layer, lambda each: each.hide_viewport or each.collection.hide_viewport
        )

    def in_rendered_collections(self, layer: bpy.types.ViewLayer) -> set[bpy.types.Object]:
        return self._members(layer, lambda each: each.collection.hide_render)

    def in_included_collections(self, layer: bpy.types.ViewLayer) -> set[bpy.types.Object]:
        return self._members(layer, lambda _: False)

    def _members(
        self, layer: bpy.types.ViewLayer, is_off: Callable[[bpy.types.LayerCollection], bool]
    ) -> set[bpy.types.Object]:
        found, key = set(), layer_key(layer)
        pending = [(synced(layer).layer_collection, False)]
        for each, concealed in pending:
            if is_off(each):
                continue
            if (before := self._exclusions.get(each.collection)) is not None:
                concealed = not before.get(key, False)
            if concealed or not each.exclude:
                found.update(each.collection.objects)
            pending += [(child, concealed) for child in each.children]
        return found
