"""A separate scene for the glTF exporter.

That exporter visits every object of the scene, and every child of each, whatever is selected. In
the user's scene, a file for each object would take time with the square of their number.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy

from .changes import ExportChanges


@contextmanager
def showing(scene: Any, objects: Sequence[Any]) -> Iterator[None]:
    """Have an isolated scene hold these objects, selected, and their ancestors."""
    layer = scene.view_layers[0]
    needed: dict[Any, None] = {}  # a dict, since the file follows this order
    wanted, pending = set(objects), list(objects)
    for each in pending:
        if each and each not in needed:
            needed[each] = None
            pending.append(each.parent)
    with ExportChanges() as changes, bpy.context.temp_override(scene=scene, view_layer=layer):
        for each in needed:
            changes.link(scene.collection.objects, each)
        layer.update()
        for each in needed:
            each.select_set(each in wanted, view_layer=layer)
        yield


def isolate(files: Collection[Sequence[Any]], changes: ExportChanges) -> Any:
    """Put the window on an empty scene with the settings, properties and name of the user's."""
    for each in (each for objects in files for each in objects):
        changes.set(each, "hide_select", False)
    if len(files) > 1:
        _copy_outside_parents(files, changes)
    window, original = bpy.context.window, bpy.context.scene
    _keep_view_cameras(window, changes)
    changes.callback(setattr, window, "view_layer", window.view_layer)
    shown = window.scene
    bpy.ops.scene.new(type="EMPTY")
    scene = window.scene
    changes.callback(bpy.data.scenes.remove, scene)
    changes.callback(setattr, window, "scene", shown)
    if not original.library:
        name = original.name
        changes.set(original, "name", f"Vertex AO {original.session_uid}")
        changes.set(scene, "name", name)
    return scene


def _keep_view_cameras(window: Any, changes: ExportChanges) -> None:
    """In a scene with no camera, a viewport forgets its local one and leaves the camera view."""
    for view in (area.spaces.active for area in window.screen.areas if area.type == "VIEW_3D"):
        for region in (view.region_3d, *view.region_quadviews):
            changes.keep(region, "view_perspective")
        changes.keep(view, "camera")


def _copy_outside_parents(files: Collection[Sequence[Any]], changes: ExportChanges) -> None:
    """Give each object whose parent is not in its file a copy of it, that has no other child."""
    copies: list[Any] = []
    changes.callback(bpy.data.batch_remove, copies)
    members = Counter(each for objects in files for each in objects)
    for objects in files:
        inside = set(objects)
        for each in (each for each in objects if members[each] == 1):
            child = each
            while child.parent and child.parent not in inside:
                copies.append(child.parent.copy())
                if child == each:
                    changes.callback(_set_parent, child, child.parent)
                _set_parent(child, copies[-1])
                child = copies[-1]


def _set_parent(child: Any, parent: Any) -> None:
    inverse = child.matrix_parent_inverse.copy()  # setting the parent clears it
    child.parent = parent
    child.matrix_parent_inverse = inverse
