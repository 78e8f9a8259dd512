"""Lets the copy of a character move as its source does, by its armatures and its shape keys."""

from __future__ import annotations

from collections.abc import Mapping

import bmesh
import bpy

from ....model.geometry import Floats
from ..data import id_properties, meshes, records, shape_keys
from ..data.journal import Changes, Journal
from ..data.poses import armatures_of
from ..data.simulations import caches_kept
from ..read.staging import staged
from .meshes import applied, take_materials


def has_rig(source: bpy.types.Object) -> bool:
    return source.type == "MESH" and bool(source.data.shape_keys or armatures_of(source))


def is_animated(source: bpy.types.Object) -> bool:
    movers = (source.data.shape_keys, *armatures_of(source))
    return any(each and each.animation_data for each in movers)


def unposed(
    journal: Journal, posed: Mapping[bpy.types.Object, bpy.types.Mesh]
) -> dict[bpy.types.Object, bpy.types.Mesh]:
    """The sources' meshes at rest, with their shape keys, and with the other modifiers applied.

    A source is left out if those modifiers do not give it the same corners in every shape.
    """
    with caches_kept(), staged(list(posed), "REST"), Changes() as changes:
        keyed = {source: shape_keys.blocks(source.data) for source in posed}
        for source in (each for each in posed if keyed[each]):
            changes.set(source, "show_only_shape_key", True)
            changes.keep(source, "active_shape_key_index")
            for block in keyed[source]:
                changes.set(block, "mute", False)
                changes.set(block, "vertex_group", "")
        found, shapes = _shapes(journal, posed, {s: len(blocks) for s, blocks in keyed.items()})
    return {
        s: _with_keys(journal, mesh, s, shapes[s]) if keyed[s] else mesh
        for s, mesh in found.items()
    }


def _shapes(
    journal: Journal,
    posed: Mapping[bpy.types.Object, bpy.types.Mesh],
    counts: Mapping[bpy.types.Object, int],
) -> tuple[dict[bpy.types.Object, bpy.types.Mesh], dict[bpy.types.Object, list[Floats]]]:
    """Each source's mesh in its basis, and its positions in each of its keys."""
    found = {}
    shapes: dict[bpy.types.Object, list[Floats]] = {source: [] for source in posed}
    for index in range(max(1, *counts.values())):
        shown = [source for source in shapes if index < max(counts[source], 1)]
        for source in (each for each in shown if counts[each]):
            source.active_shape_key_index = index
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for source in shown:
            evaluated = source.evaluated_get(depsgraph)
            if not meshes.has_same_corners(evaluated.data, posed[source]):
                del shapes[source]
                continue
            shapes[source].append(meshes.positions(evaluated.data))
            if index == 0:
                found[source] = applied(journal, evaluated)
    return {source: found[source] for source in shapes}, shapes


def _with_keys(
    journal: Journal, basis: bpy.types.Mesh, source: bpy.types.Object, shapes: list[Floats]
) -> bpy.types.Mesh:
    """Only a duplicate of the source's mesh has the drivers and the animation of its keys."""
    mesh, draft = journal.new(source.data.copy()), bmesh.new()
    draft.from_mesh(basis)
    draft.to_mesh(mesh)
    draft.free()
    for name in set(mesh.keys()) - set(basis.keys()):
        del mesh[name]
    id_properties.write(mesh, records.PROPERTY, None)
    take_materials(mesh, basis)
    shape_keys.write(mesh, shapes)
    return mesh
