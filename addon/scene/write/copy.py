"""Bake to Copy: bake onto duplicates that have their modifiers applied."""

from __future__ import annotations

from collections.abc import Sequence

import bpy

from ..bake import Bake
from ..read.fingerprint import fingerprint
from ..read.gather import Target
from ..read.staging import outline_modifiers, staged


class BakeToCopy(Bake):
    """The originals stay untouched. The copies are made by `finish`, and its report names them."""

    _in_place = False

    def _destinations(
        self, found: dict[Target, bpy.types.Object]
    ) -> tuple[Sequence[bpy.types.Object], Sequence[int]]:
        copies = _applied_copies(list(found.values()))
        depsgraph = bpy.context.evaluated_depsgraph_get()
        return copies, [fingerprint(copy, depsgraph).geometry for copy in copies]


def _applied_copies(originals: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    with staged(originals):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        applied = [
            bpy.data.meshes.new_from_object(
                obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
            )
            for obj in originals
        ]
    copies = {obj: _copy(obj, mesh) for obj, mesh in zip(originals, applied, strict=True)}
    homes = _homes(bpy.context.view_layer.layer_collection)
    for original, copy in copies.items():
        homes.get(original, bpy.context.scene.collection).objects.link(copy)
        if copy.parent in copies and copy.parent_type == "OBJECT":
            inverse = copy.matrix_parent_inverse.copy()  # which setting the parent clears
            copy.parent = copies[copy.parent]
            copy.matrix_parent_inverse = inverse
    return list(copies.values())


def _copy(original: bpy.types.Object, mesh: bpy.types.Mesh) -> bpy.types.Object:
    """An outline takes no part in the bake, so its modifier stays live on the copy."""
    outlines = {modifier.name for modifier in outline_modifiers(original)}
    copy = original.copy()
    for modifier in list(copy.modifiers):
        if modifier.name not in outlines:
            copy.modifiers.remove(modifier)
    copy.data = mesh
    if copy.parent_type in {"ARMATURE", "LATTICE"}:
        copy.parent_type = "OBJECT"  # the deformation is in the mesh now
    return copy


def _homes(layer: bpy.types.LayerCollection) -> dict[bpy.types.Object, bpy.types.Collection]:
    """For each object, one of its collections that can take a new one."""
    collection = layer.collection
    if collection.library or collection.override_library:
        return {}
    homes = {} if layer.exclude else dict.fromkeys(collection.objects, collection)
    for child in layer.children:
        homes.update(_homes(child))
    return homes
