"""Changes to the scene that last only while it is evaluated for a bake."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import bpy

from ....model.roles import ALWAYS_CASTS
from ..data.journal import Changes
from ..data.poses import rest
from ..data.roles import role_of
from ..data.simulations import caches_kept
from ..layout import copies
from ..layout.repeats import repeated_collections
from ..select.plan import may_instance
from .shapes import is_plain


@contextmanager
def staged(objects: Sequence[bpy.types.Object], pose: str) -> Iterator[list[str]]:
    """Have Blender evaluate these objects in full, hidden or not, in `pose` and with no outlines.

    Yields the names of the objects that had an outline.
    """
    with Changes() as changes:
        hidden = [obj for obj in objects if not obj.visible_get() and not is_plain(obj)]
        reveal(hidden, changes)
        if any(map(may_instance, hidden)):
            _enable_repeated(changes)
        rest(pose, changes)
        outlined = []
        for obj in objects:
            for modifier in outline_modifiers(obj):
                changes.set(modifier, "show_viewport", False)
                outlined.append(obj.name)
        yield outlined


def is_staged(obj: bpy.types.Object, pose: str) -> bool:
    """Whether a bake may see this object otherwise than the viewport shows it."""
    if is_plain(obj):
        return False
    if not obj.visible_get() or outline_modifiers(obj):
        return True
    may_follow = obj.parent or obj.modifiers or obj.constraints or obj.instance_type != "NONE"
    return bool(may_follow and pose != "CURRENT" and bpy.data.armatures)


@contextmanager
def staged_if_needed(objects: Iterable[bpy.types.Object], pose: str) -> Iterator[None]:
    """Like `staged`, but the scene is not evaluated again if it has these objects as they are."""
    with ExitStack() as stack:
        if changed := [obj for obj in objects if is_staged(obj, pose)]:
            stack.enter_context(caches_kept())
            stack.enter_context(staged(changed, pose))
        yield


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


def reveal(hidden: Sequence[bpy.types.Object], changes: Changes) -> None:
    """A disabled or excluded object evaluates without its modifiers, or not at all."""
    if not hidden:
        return
    stage = bpy.data.collections.new("Vertex AO")
    changes.callback(bpy.data.collections.remove, stage)
    for obj in hidden:
        stage.objects.link(obj)
    changes.set_flags({obj: (False, obj.hide_render) for obj in hidden})
    bpy.context.scene.collection.children.link(stage)
    # The eye icon hides only what an object instances, and is slow to toggle in a large scene.
    for obj in hidden:
        if obj.type != "MESH" or obj.modifiers or obj.instance_type != "NONE":
            changes.set_eye(obj, False, bpy.context.view_layer)


def _enable_repeated(changes: Changes) -> None:
    """An instancer with copies lacks those of its members that are concealed for their own."""
    scene = bpy.context.scene
    members = {obj for each in repeated_collections() for obj in each.objects}
    members.update(o for o in scene.objects if o.parent and o.parent.instance_type != "NONE")
    marks = copies.marks_of(members, copies.holder_of(scene))
    disabled = (obj for obj in members if not marks.get(obj, {}).get("hide_viewport", True))
    changes.set_flags({obj: (False, obj.hide_render) for obj in disabled})
