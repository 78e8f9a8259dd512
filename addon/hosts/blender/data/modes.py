"""Leave the artist's mode for as long as it takes to read or write meshes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import bpy

from .simulations import caches_kept
from .view_layer import layer_objects


@contextmanager
def object_mode(objects: Iterable[bpy.types.Object], *, undoable: bool = False) -> Iterator[None]:
    """Hold Object Mode if another mode has any of these objects' meshes, and keep simulations.

    With `undoable`, the undo step that the calling operator pushes afterwards covers what was
    written here.
    """
    wanted = {obj.data for obj in objects}
    busy = [obj for obj in layer_objects() if obj.mode != "OBJECT" and obj.type == "MESH"]
    edited = [obj for obj in busy if obj.mode == "EDIT"]  # these enter and leave as one
    groups = [edited, *([obj] for obj in busy if obj.mode != "EDIT")]
    groups = [group for group in groups if any(obj.data in wanted for obj in group)]
    modes = [group[0].mode for group in groups]
    if undoable and "SCULPT" in modes:
        # Sculpt Mode's own steps hold no colours, so undo needs a full one to go back to.
        bpy.ops.ed.undo_push(message="Before Vertex AO")
    with caches_kept(), ExitStack() as stack:
        for group, mode in zip(groups, modes, strict=True):
            _switch(group, "OBJECT")
            stack.callback(_switch, group, mode)
        yield
        if undoable and "EDIT" in modes:
            # An Edit Mode step holds only the edited meshes. A new data-block makes Blender
            # save the rest of the file in a hidden step along with it.
            bpy.data.meshes.remove(bpy.data.meshes.new("Vertex AO"))


def is_edited_here(obj: bpy.types.Object) -> bool:
    """Whether this view layer has the object's mesh in Edit Mode, so that we can take it out."""
    if obj.mode == "EDIT" and obj.visible_get():
        return True
    return any(o.mode == "EDIT" and o.data == obj.data for o in layer_objects())


def _switch(group: Sequence[bpy.types.Object], mode: str) -> None:
    """Put just these objects in a mode. Blender's operator acts on the selection instead."""
    in_scene = bpy.context.view_layer.objects
    active = in_scene.active
    toggled = set(in_scene.selected) ^ set(group) if mode == "EDIT" else set()
    for obj in toggled:
        obj.select_set(not obj.select_get())
    in_scene.active = active if active in group else group[0]
    try:
        bpy.ops.object.mode_set(mode=mode)
    finally:
        in_scene.active = active
        for obj in toggled:
            obj.select_set(not obj.select_get())
