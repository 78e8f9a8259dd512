"""The objects of the view layer, read safely."""

from __future__ import annotations

import bpy


def synced(layer: bpy.types.ViewLayer) -> bpy.types.ViewLayer:
    """A view layer lags behind a change to the collections until some call rebuilds it.

    Asking for the active object does that, and evaluates nothing.
    """
    _ = layer.objects.active
    return layer


def layer_objects(layer: bpy.types.ViewLayer | None = None) -> list[bpy.types.Object]:
    """Never loop over Blender's own list: a call such as `visible_get` can rebuild and free it."""
    return list(synced(layer or bpy.context.view_layer).objects)
