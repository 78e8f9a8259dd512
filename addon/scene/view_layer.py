"""The objects of the view layer, read safely."""

from __future__ import annotations

import bpy


def layer_objects() -> list[bpy.types.Object]:
    """Never loop over Blender's own list.

    It lags behind a change to the collections until a call such as `visible_get` rebuilds it, which
    frees what the loop stands on. Asking for the active object rebuilds it, and evaluates nothing.
    """
    objects = bpy.context.view_layer.objects
    _ = objects.active
    return list(objects)
