"""Bake to Copy: bake onto duplicates that have their modifiers applied."""

from __future__ import annotations

from collections.abc import Sequence

import bpy

from ..bake import Bake
from ..read import meshes
from ..read.fingerprint import fingerprint
from ..read.gather import Target
from ..read.staging import outline_modifiers, staged
from ..report import Report
from ..simulations import caches_kept


class BakeToCopy(Bake):
    """The originals stay untouched. The copies are made by `finish`, and its report names them."""

    _in_place = False

    def finish(self, *, check: bool = True) -> Report:
        """After any failure, no copy is left."""
        self._made: list[bpy.types.ID] = []
        try:
            return super().finish(check=check)
        except BaseException:
            with caches_kept():
                bpy.data.batch_remove(self._made)
            raise

    def _destinations(
        self, found: dict[Target, bpy.types.Object]
    ) -> tuple[Sequence[bpy.types.Object], Sequence[int]]:
        copies = _applied_copies(list(found.values()), self._settings.pose, self._made)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        return copies, [fingerprint(copy, depsgraph).geometry for copy in copies]


def _applied_copies(
    originals: Sequence[bpy.types.Object], pose: str, made: list[bpy.types.ID]
) -> list[bpy.types.Object]:
    """Each new mesh and object goes into `made` as soon as it exists."""
    copies = {}
    with staged(originals, pose):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        applied = []
        for obj in originals:
            applied.append(meshes.evaluated_copy(obj, depsgraph))
            made.append(applied[-1])
    for obj, mesh in zip(originals, applied, strict=True):
        copies[obj] = obj.copy()
        made.append(copies[obj])
        _apply(copies[obj], mesh)
    collections = _collections_of(bpy.context.view_layer.layer_collection)
    for original, copy in copies.items():
        collections.get(original, bpy.context.scene.collection).objects.link(copy)
        if copy.parent in copies and copy.parent_type == "OBJECT":
            inverse = copy.matrix_parent_inverse.copy()  # which setting the parent clears
            copy.parent = copies[copy.parent]
            copy.matrix_parent_inverse = inverse
    return list(copies.values())


def _apply(copy: bpy.types.Object, mesh: bpy.types.Mesh) -> None:
    """An outline takes no part in the bake, so its modifier stays live on the copy."""
    outlines = {modifier.name for modifier in outline_modifiers(copy)}
    for modifier in list(copy.modifiers):
        if modifier.name not in outlines:
            copy.modifiers.remove(modifier)
    copy.data = mesh
    if copy.parent_type in {"ARMATURE", "LATTICE"}:
        copy.parent_type = "OBJECT"  # the deformation is in the mesh now


def _collections_of(
    layer: bpy.types.LayerCollection,
) -> dict[bpy.types.Object, bpy.types.Collection]:
    """For each object, one of its collections that can take a new one."""
    collection = layer.collection
    if collection.library or collection.override_library:
        return {}
    collections = {} if layer.exclude else dict.fromkeys(collection.objects, collection)
    for child in layer.children:
        collections.update(_collections_of(child))
    return collections
