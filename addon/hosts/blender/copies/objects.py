"""Gives a copy its name, its place in the hierarchy, and the properties of what it stands for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....model import roles
from ....model.geometry import Doubles
from ..data import id_properties, records
from ..data.journal import Journal, detached
from ..data.poses import armature_modifiers
from ..data.roles import role_of
from ..layout import contents, copies, edits
from ..layout.copies import COPY, HIDDEN, SUFFIX
from ..layout.pairing import Layout, world_matrix
from ..read.staging import outline_modifiers
from ..stored.looks import FOLLOWED

# Engines read these endings, and Blender adds the number.
_ENDING = re.compile(r"(_LOD\d+|-(conv)?col(only)?)?(\.\d+)?$", re.IGNORECASE)
_LONGEST_STEM = 40  # letters, which leaves room for the endings


def name_for(model: str) -> str:
    """Wall.001 gives Wall_AO.001, and Rock_LOD1 gives Rock_AO_LOD1."""
    ending = _ENDING.search(model)
    assert ending
    return f"{model[: ending.start()][:_LONGEST_STEM]}{SUFFIX}{ending[0]}"


def new_copy(
    journal: Journal, name: str, data: bpy.types.ID | None, source: bpy.types.Object | None
) -> Any:
    """Pass the source only for the copy that takes its own place."""
    if not (source and source.animation_data and source.type == ("MESH" if data else "EMPTY")):
        return journal.new(bpy.data.objects.new(name_for(name), data))
    copy = journal.new(source.copy())  # the one way to get its drivers and its NLA tracks
    copy.name, copy.instance_type = name_for(name), "NONE"
    setattr(copy, "data" if data else "instance_collection", data)
    copy.hide_viewport = False
    copy.pop(HIDDEN, None)
    copy.modifiers.clear()
    records.set_states(copy, {})
    for slot in copy.material_slots:
        slot.link = "DATA"
    return copy


def can_follow(copy: bpy.types.Object, source: bpy.types.Object) -> bool:
    """Whether a copy can be reused. Only a new one can take over other drivers or NLA tracks."""
    present, wanted = (
        contents.of_struct(obj.animation_data, {}, ("drivers", "nla_tracks"))
        if obj.animation_data and copy.type == source.type
        else {}
        for obj in (copy, source)
    )
    return present == wanted


def take_properties(
    journal: Journal, copy: bpy.types.Object, model: bpy.types.Object, source: bpy.types.Object
) -> None:
    """`model` is the source, or what that repeats, which casts only as far as the source does."""
    present, wanted = contents.custom_properties(copy), contents.custom_properties(model)
    for name in present | wanted:
        if detached(present.get(name)) != detached(wanted.get(name)):
            journal.set_custom(copy, name, wanted.get(name))
    for name in FOLLOWED:
        is_off = name.startswith("visible_") and not getattr(source, name)
        journal.set(copy, name, False if is_off else getattr(model, name))
    role = role_of(model)
    if role_of(source) == "BAKE_ONLY" and not roles.why_not_baked(model.name, role):
        role = "BAKE_ONLY"
    if role != role_of(copy):
        before = id_properties.read(copy, roles.PROPERTY)
        journal.callback(id_properties.write, copy, roles.PROPERTY, before)
        number = next(each.number for each in roles.ROLES if each.name == role)
        id_properties.write(copy, roles.PROPERTY, number)


def take_place(
    journal: Journal,
    copy: bpy.types.Object,
    source: bpy.types.Object,
    parent: bpy.types.Object | None,
    *,
    rigged: bool,
) -> None:
    """Move as the source does. `parent` is the copy of its parent, if there is one."""
    _set_parent(
        journal, copy, parent if parent and source.parent_type == "OBJECT" else source.parent
    )
    if source.parent:
        kind = source.parent_type
        is_in_mesh = kind == "LATTICE" or (kind == "ARMATURE" and not rigged)
        journal.set(copy, "parent_type", "OBJECT" if is_in_mesh else kind)
        _assign(journal, copy, source, ("parent_bone", "parent_vertices", "matrix_parent_inverse"))
    _assign(journal, copy, source, edits.TRANSFORM)
    _take_action(journal, copy, source)
    if source.rigid_body and not source.rigid_body.kinematic and source.rigid_body.type == "ACTIVE":
        _set_matrix(journal, copy, "matrix_world", source.matrix_world)


def take_stacks(
    journal: Journal, copy: bpy.types.Object, source: bpy.types.Object, *, rigged: bool
) -> None:
    """Give a copy the constraints, the armatures and the outline modifiers of its source."""
    modifiers = armature_modifiers(source) if rigged else []
    modifiers += outline_modifiers(source) if copy.type == "MESH" else []
    if not (modifiers or source.constraints or copy.modifiers or copy.constraints):
        return
    if copy not in journal.made:
        before = journal.new(copy.copy())
        journal.discard([before])
        journal.callback(_set_stacks, copy, list(before.constraints), list(before.modifiers))
    _set_stacks(copy, list(source.constraints), modifiers)


def hang(
    journal: Journal,
    copy: bpy.types.Object,
    matrix: Doubles,
    parent: bpy.types.Object | None,
    above: Doubles,
) -> None:
    """Put a copy at `matrix` in the world, under a parent that is at `above`."""
    if parent and np.linalg.det(above) == 0:
        parent = None
    local = np.linalg.solve(above, matrix) if parent else matrix
    _set_parent(journal, copy, parent)
    _set_matrix(journal, copy, "matrix_basis", Matrix(local))
    basis, inverse = np.array(copy.matrix_basis), np.eye(4)
    if parent and not np.allclose(basis, local, atol=1e-5 * np.abs(local[:3, :3]).max()):
        # Location, rotation and scale cannot hold a shear, and the parent inverse can.
        inverse = local @ np.linalg.pinv(basis)
    journal.set(copy, "matrix_parent_inverse", Matrix(inverse))


def discard(journal: Journal, doomed: Collection[bpy.types.Object]) -> None:
    """Have the journal delete copies in the end.

    What the artist has hung from one stays in place, and hangs from its source if it can.
    """
    gone = set(doomed)
    if not gone:
        return
    children = [obj for obj in bpy.data.objects if obj.parent in gone and obj not in gone]
    with edits.not_counted_on(filter(copies.is_copy, children), journal):
        for obj in children:
            old, inverse = obj.parent, obj.matrix_parent_inverse.copy()
            sources = [] if copies.is_copy(obj) or copies.key_of(old) else copies.sources_of(old)
            if source := next((each for each in sources if each.users_scene), None):
                _set_parent(journal, obj, source)
                offset = world_matrix(source).inverted_safe() @ world_matrix(old)
                obj.matrix_parent_inverse = offset @ inverse
            else:
                matrix = world_matrix(obj)
                _set_parent(journal, obj, None)
                _set_matrix(journal, obj, "matrix_world", matrix)
    journal.discard([*gone, *(obj.data for obj in gone if obj.type == "MESH")])


def unlink(journal: Journal, objects: Collection[bpy.types.Object]) -> None:
    """Take the objects out of every collection."""
    wanted = set(objects)
    scenes = (scene.collection for scene in bpy.data.scenes)
    for collection in (*bpy.data.collections, *scenes) if wanted else ():
        for obj in [obj for obj in collection.objects if obj in wanted]:
            journal.unlink(collection.objects, obj)


def remove(journal: Journal, doomed: Collection[bpy.types.Object]) -> None:
    """Like `discard`, where the scene is looked at again before the journal ends."""
    discard(journal, doomed)
    unlink(journal, doomed)


def release(journal: Journal, layout: Layout) -> None:
    """Make the layout's strangers ordinary objects, which show on both sides."""
    if not layout.strangers:
        return
    holder, root = layout.holder, layout.scene.collection
    others = [each for each in root.children_recursive if each != holder]
    housed = {obj for each in (root, *others) for obj in each.objects}
    inside = set(holder.objects) if holder else ()
    for obj in layout.strangers:
        journal.set_custom(obj, COPY, None)
        if holder and obj in inside:
            if obj not in housed:
                journal.link(root.objects, obj)
            journal.unlink(holder.objects, obj)
            del layout.in_holder[obj]


def _take_action(journal: Journal, copy: bpy.types.Object, source: bpy.types.Object) -> None:
    if source.animation_data and not copy.animation_data:
        copy.animation_data_create()
        journal.callback(copy.animation_data_clear)
    if animation := copy.animation_data:
        has_slots = bpy.app.version >= (4, 4)
        if has_slots and animation.action:
            journal.callback(setattr, animation, "action_slot", animation.action_slot)
        journal.set(animation, "action", source.animation_data and source.animation_data.action)
        if has_slots and animation.action:
            animation.action_slot = source.animation_data.action_slot


def _set_stacks(
    obj: bpy.types.Object,
    constraints: Sequence[bpy.types.Constraint],
    modifiers: Sequence[bpy.types.Modifier],
) -> None:
    obj.constraints.clear()
    obj.modifiers.clear()
    for constraint in constraints:
        obj.constraints.copy(constraint)
    for modifier in modifiers:
        made = obj.modifiers.new(modifier.name, modifier.type)
        for name in (each.identifier for each in made.bl_rna.properties if not each.is_readonly):
            setattr(made, name, getattr(modifier, name))


def _set_parent(journal: Journal, obj: bpy.types.Object, parent: bpy.types.Object | None) -> None:
    """Blender resets the parent inverse and the type along with it."""
    if obj.parent != parent:
        journal.keep(obj, "matrix_parent_inverse", "parent_bone", "parent_type")
        journal.set(obj, "parent", parent)


def _set_matrix(journal: Journal, obj: bpy.types.Object, name: str, matrix: Matrix) -> None:
    """A matrix does not give back the very numbers that it was made from."""
    if obj not in journal.made:
        journal.keep(obj, *edits.TRANSFORM)
    setattr(obj, name, matrix)


def _assign(journal: Journal, target: Any, model: Any, names: Iterable[str]) -> None:
    for name in names:
        journal.set(target, name, getattr(model, name))
