"""Changes to the scene that last only while it is evaluated for a bake."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import bpy

from ...rules.roles import ALWAYS_CASTS
from ..select.roles import role_of
from .poses import rest


@contextmanager
def staged(objects: Sequence[bpy.types.Object], pose: str) -> Iterator[list[str]]:
    """Have Blender evaluate these objects in full, hidden or not, in `pose` and with no outlines.

    Yields the names of the objects that had an outline.
    """
    with ExitStack() as undo:
        reveal([obj for obj in objects if not obj.visible_get()], undo)
        rest(pose, undo)
        outlined = []
        for obj in objects:
            for modifier in outline_modifiers(obj):
                modifier.show_viewport = False
                undo.callback(setattr, modifier, "show_viewport", True)
                outlined.append(obj.name)
        yield outlined


def is_staged(obj: bpy.types.Object, pose: str) -> bool:
    """Whether a bake may see this object otherwise than the viewport shows it."""
    if not obj.visible_get() or outline_modifiers(obj):
        return True
    may_follow = obj.parent or obj.modifiers or obj.constraints or obj.instance_type != "NONE"
    return bool(may_follow and pose != "CURRENT" and bpy.data.armatures)


def outline_modifiers(obj: bpy.types.Object) -> list[bpy.types.Modifier]:
    """Solidify with flipped normals always makes an inside-out hull; culled, it is an outline."""
    return [
        modifier
        for modifier in obj.modifiers
        if modifier.type == "SOLIDIFY"
        and modifier.show_viewport
        and modifier.use_flip_normals
        and _is_culled(obj.material_slots, modifier.material_offset)
        and role_of(obj) not in ALWAYS_CASTS
    ]


def _is_culled(slots: Sequence[bpy.types.MaterialSlot], offset: int) -> bool:
    shifted = (slots[min(max(slot + offset, 0), len(slots) - 1)] for slot in range(len(slots)))
    return any(slot.material and slot.material.use_backface_culling for slot in shifted)


def reveal(hidden: Sequence[bpy.types.Object], undo: ExitStack) -> None:
    """A disabled or excluded object evaluates without its modifiers, or not at all."""
    if not hidden:
        return
    stage = bpy.data.collections.new("Vertex AO")
    undo.callback(bpy.data.collections.remove, stage)
    for obj in hidden:
        stage.objects.link(obj)
        if obj.hide_viewport:
            obj.hide_viewport = False
            undo.callback(setattr, obj, "hide_viewport", True)
    bpy.context.scene.collection.children.link(stage)
    # The eye icon hides only what an object instances, and is slow to toggle in a large scene.
    instancers = [o for o in hidden if o.type != "MESH" or o.modifiers or o.instance_type != "NONE"]
    for obj in [obj for obj in instancers if obj.hide_get()]:
        obj.hide_set(False)
        undo.callback(obj.hide_set, True)
