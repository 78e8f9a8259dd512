"""Gives a copy its name, its place in the hierarchy, and the properties of what it stands for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....arrays.geometry import Doubles
from ....rules import roles
from ... import id_properties
from ...read.staging import outline_modifiers
from ...select.copies import COPY, HIDDEN
from ...select.roles import role_of
from ...stored import records

SUFFIX = "_AO"
# fmt: off
FOLLOWED = (
    "color", "pass_index", "display_type", "empty_display_type", "empty_display_size",
    "visible_camera", "visible_diffuse", "visible_glossy", "visible_transmission",
    "visible_volume_scatter", "visible_shadow", "is_holdout", "is_shadow_catcher",
)
_TRANSFORM = (
    "rotation_mode", "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle",
    "scale", "delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale",
)
# fmt: on
# Engines read these endings, and Blender adds the number.
_ENDING = re.compile(r"(_LOD\d+|-(conv)?col(only)?)?(\.\d+)?$", re.IGNORECASE)
_LONGEST_STEM = 40  # letters, which leaves room for the endings


def name_for(model: str) -> str:
    """Wall.001 gives Wall_AO.001, and Rock_LOD1 gives Rock_AO_LOD1."""
    ending = _ENDING.search(model)
    assert ending
    return f"{model[: ending.start()][:_LONGEST_STEM]}{SUFFIX}{ending[0]}"


def new_copy(name: str, data: bpy.types.ID | None, source: bpy.types.Object | None) -> Any:
    """Pass the source only for the copy that takes its own place."""
    if not (source and source.animation_data and source.type == "MESH" and data):
        return bpy.data.objects.new(name_for(name), data)
    copy = source.copy()  # the one way to get its drivers and its NLA tracks
    copy.name, copy.data, copy.instance_type = name_for(name), data, "NONE"
    copy.hide_viewport = False
    copy.modifiers.clear()
    records.set_states(copy, {})
    for slot in copy.material_slots:
        slot.link = "DATA"
    return copy


def own_properties(obj: bpy.types.ID) -> dict[str, Any]:
    return {name: value for name, value in obj.items() if not name.startswith("vertex_ao")}


def take_properties(copy: bpy.types.Object, model: bpy.types.Object | None) -> None:
    for name in [*own_properties(copy), HIDDEN]:
        copy.pop(name, None)
    if model is None:
        return
    for name, value in own_properties(model).items():
        copy[name] = value
    _assign(copy, model, FOLLOWED)
    if (role := role_of(model)) != role_of(copy):
        number = next(each.number for each in roles.ROLES if each.name == role)
        id_properties.write(copy, roles.PROPERTY, number)


def take_place(
    copy: bpy.types.Object, source: bpy.types.Object, parent: bpy.types.Object | None
) -> None:
    """Move as the source does. `parent` is the copy of its parent, if there is one."""
    copy.parent = parent if parent and source.parent_type == "OBJECT" else source.parent
    if source.parent:
        # What an armature or a lattice deforms is in the mesh now.
        deforms = source.parent_type in {"ARMATURE", "LATTICE"}
        copy.parent_type = "OBJECT" if deforms else source.parent_type
        _assign(copy, source, ("parent_bone", "parent_vertices", "matrix_parent_inverse"))
    _assign(copy, source, _TRANSFORM)
    copy.constraints.clear()
    for constraint in source.constraints:
        copy.constraints.copy(constraint)
    if source.animation_data:
        animation = copy.animation_data_create()
        animation.action = source.animation_data.action
        if bpy.app.version >= (4, 4) and animation.action:
            animation.action_slot = source.animation_data.action_slot
    else:
        copy.animation_data_clear()
    if source.rigid_body and not source.rigid_body.kinematic and source.rigid_body.type == "ACTIVE":
        copy.matrix_world = source.matrix_world


def take_outlines(copy: bpy.types.Object, source: bpy.types.Object) -> None:
    """An outline takes no part in the bake, so its modifier stays live on the copy."""
    if copy.modifiers:
        copy.modifiers.clear()
    for outline in outline_modifiers(source) if copy.type == "MESH" else ():
        names = [each.identifier for each in outline.bl_rna.properties if not each.is_readonly]
        _assign(copy.modifiers.new(outline.name, outline.type), outline, names)


def hang(
    copy: bpy.types.Object, matrix: Doubles, parent: bpy.types.Object | None, above: Doubles
) -> None:
    """Put a copy at `matrix` in the world, under a parent that is at `above`."""
    if parent and np.linalg.det(above) == 0:
        parent = None
    local = np.linalg.solve(above, matrix) if parent else matrix
    copy.parent = parent
    copy.matrix_basis = Matrix(local)
    basis = np.array(copy.matrix_basis)
    if parent and not np.allclose(basis, local, atol=1e-5 * np.abs(local[:3, :3]).max()):
        # Location, rotation and scale cannot hold a shear, and the parent inverse can.
        copy.matrix_parent_inverse = Matrix(local @ np.linalg.pinv(basis))


def remove(doomed: Sequence[bpy.types.Object]) -> None:
    """Delete copies with the meshes that only they use. What hangs from them stays in place."""
    gone = set(doomed)
    for obj in bpy.data.objects if gone else ():
        if obj.parent in gone and obj not in gone:
            matrix = _world_matrix(obj)
            obj.parent, obj.matrix_world = None, matrix
    meshes = {obj.data for obj in doomed if obj.type == "MESH"}
    bpy.data.batch_remove(gone)
    remove_unused(meshes)


def remove_unused(meshes: Iterable[bpy.types.Mesh]) -> None:
    bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])


def release(obj: bpy.types.Object) -> None:
    """Make a copy an ordinary object."""
    obj.pop(COPY, None)


def _world_matrix(obj: bpy.types.Object) -> Matrix:
    """Blender does not keep `matrix_world` current on a disabled object."""
    if obj.parent is None:
        return obj.matrix_basis.copy()
    if obj.parent_type != "OBJECT" or obj.constraints:
        return obj.matrix_world.copy()
    return _world_matrix(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis


def _assign(target: Any, model: Any, names: Iterable[str]) -> None:
    for name in names:
        value = getattr(model, name)
        if isinstance(value, bpy.types.bpy_prop_array):
            if value[:] == getattr(target, name)[:]:
                continue
        elif value == getattr(target, name):
            continue  # each assignment makes Blender notify the whole file
        setattr(target, name, value)
