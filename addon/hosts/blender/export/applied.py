"""Copies of meshes with their modifiers applied, but still in rest pose and with shape keys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bmesh
import bpy

from ...request import ExportError
from ..data.meshes import evaluated_copy, positions
from .changes import ExportChanges


def modifiers(owner: Any, or_render: bool = False) -> list[Any]:
    """The modifiers to apply. An armature is not one of them: the file holds it as a skin."""
    return [
        each
        for each in owner.modifiers
        if each.type != "ARMATURE" and (each.show_viewport or (or_render and each.show_render))
    ]


def copy_meshes(owners: Sequence[Any], copies: list[Any]) -> None:
    """Add a mesh to `copies` for each object. They are the caller's to remove, after errors too."""
    with ExportChanges() as changes:
        for owner in filter(modifiers, owners):
            for each in owner.modifiers:
                if each.type == "ARMATURE":
                    changes.set(each, "show_viewport", False)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for owner in owners:
            if modifiers(owner) and not owner.data.shape_keys:
                copies.append(evaluated_copy(owner, depsgraph))
                copies[-1].id_properties_ensure().update(dict(owner.data.items()))
            else:
                copies.append(owner.data.copy())
                if modifiers(owner):
                    _apply_under_shape_keys(owner, copies[-1], depsgraph)


def _apply_under_shape_keys(owner: Any, mesh: Any, depsgraph: Any) -> None:
    """Run each shape through the modifiers. `mesh` keeps its keys, and so their animation."""
    for index, key in enumerate(mesh.shape_keys.key_blocks):
        with ExportChanges() as changes:
            changes.set(owner, "show_only_shape_key", True)
            changes.set(owner, "active_shape_key_index", index)
            changes.set(owner.data.shape_keys.key_blocks[index], "mute", False)
            depsgraph.update()
            shape = evaluated_copy(owner, depsgraph)
            changes.callback(bpy.data.meshes.remove, shape)
            if index == 0:
                _replace_geometry(mesh, shape)
            if len(shape.vertices) != len(mesh.vertices):
                raise ExportError(
                    f'The modifiers of "{owner.name}" give shape key "{key.name}" another number '
                    "of vertices than the basis, which no file can hold. Disable or apply them"
                )
            key.data.foreach_set("co", positions(shape).ravel())


def _replace_geometry(mesh: Any, source: Any) -> None:
    geometry = bmesh.new()
    geometry.from_mesh(source)
    for material in source.materials[len(mesh.materials) :]:
        mesh.materials.append(material)
    geometry.to_mesh(mesh)
    geometry.free()
