"""Builds the mesh with the triangles that a bake has added, and carries its data over."""

from __future__ import annotations

from typing import Any

import bmesh
import bpy
import numpy as np
from numpy.typing import NDArray

from ....baking import detail as arrays
from ....model.geometry import NO_VERTEX, Detail, Mesh
from ..data import attribute_arrays, meshes, shape_keys
from ..data.journal import Journal
from ..data.meshes import ADDED_EDGES
from .meshes import is_carried, set_faces, set_normals, take_active_layers

Numbers = NDArray[np.int64]


class DetailedMesh:
    """A face with any replaced triangle becomes triangles. The others stay as they are."""

    def __init__(self, source: bpy.types.Mesh, baked: Mesh, detail: Detail) -> None:
        """`baked` has the corners of `source`, though perhaps in another pose."""
        self._source, self._baked, self._detail = source, baked, detail
        triangles = baked.triangles
        triangle_faces = meshes.column(source.loop_triangle_polygons, "value", np.int32)
        sizes = meshes.column(source.polygons, "loop_total", np.int32)
        kept = np.bincount(triangle_faces[detail.replaced], minlength=len(sizes)) == 0
        rest = ~detail.replaced & ~kept[triangle_faces]
        cut_faces = np.concatenate([triangle_faces[rest], triangle_faces[detail.triangle_sources]])
        self._faces = np.concatenate([np.flatnonzero(kept), cut_faces])
        self._sizes = np.concatenate([sizes[kept], np.full(len(cut_faces), 3)])
        corners = np.flatnonzero(kept.repeat(sizes)), triangles[rest], detail.triangles
        self._corners = np.concatenate([each.ravel() for each in corners])

    def at_corners(self, old: NDArray[Any], new: NDArray[Any] | None = None) -> NDArray[Any]:
        """Values for the built mesh's corners. Those of new ones are interpolated if not given."""
        every = arrays.at_corners(self._detail, old) if new is None else np.concatenate([old, new])
        return every[self._corners]

    def build(self, journal: Journal, *, weighted: bool, deforms: bool) -> bpy.types.Mesh:
        """A `weighted` source has vertex groups."""
        source, detail = self._source, self._detail
        mesh = journal.new(source.copy())  # for its materials and properties
        mesh.clear_geometry()
        vertices = self.at_corners(self._baked.corner_vertices, detail.corner_vertices)
        ends, corner_edges = self._edges(vertices, np.cumsum(self._sizes) - self._sizes)
        positions = self._moved(meshes.positions(source))
        set_faces(mesh, positions, ends, vertices, corner_edges, self._sizes)
        self._carry_attributes(mesh, self._source_edges(ends))
        if weighted or source.shape_keys:
            bare, mesh = mesh, journal.new(source.copy())  # for its groups and its shape keys
            self._carry_weights(bare, mesh)
            shape_keys.write(mesh, list(map(self._moved, shape_keys.read(source))))
        take_active_layers(mesh, source)
        set_normals(mesh, self.at_corners(meshes.corner_normals(source)), deforms=deforms)
        return mesh

    def _at_vertices(self, old: NDArray[Any]) -> NDArray[Any]:
        return arrays.at_vertices(self._detail, self._baked, old)

    def _moved(self, positions: NDArray[Any]) -> NDArray[Any]:
        """All vertices in another pose. What has not moved stays exactly where the core put it."""
        moves = self._at_vertices(positions - self._baked.positions)[len(positions) :]
        return np.concatenate([positions, self._detail.positions + moves])

    def _edges(self, vertices: NDArray[Any], starts: Numbers) -> tuple[Numbers, Numbers]:
        following = np.roll(vertices, -1)
        following[starts + self._sizes - 1] = vertices[starts]
        keys, corner_edges = np.unique(_keys(vertices, following), return_inverse=True)
        old = meshes.edge_vertices(self._source)
        loose = old[np.bincount(meshes.corner_edges(self._source), minlength=len(old)) == 0]
        return np.concatenate(
            [np.column_stack([keys >> 32, keys & NO_VERTEX]), loose]
        ), corner_edges

    def _source_edges(self, ends: Numbers) -> Numbers:
        """The source's edge that each edge is a part of, or -1."""
        low, high = arrays.edges_under(self._detail, self._baked, ends).T
        old = _keys(*meshes.edge_vertices(self._source).T)
        order, keys = np.argsort(old), _keys(low, high)
        found = order[np.searchsorted(old, keys, sorter=order).clip(max=len(old) - 1)]
        return np.where(old[found] == keys, found, -1)

    def _carry_attributes(self, mesh: bpy.types.Mesh, edges: Numbers) -> None:
        for attribute in self._source.attributes:
            if not is_carried(attribute) or attribute.name == ADDED_EDGES:
                continue
            old = attribute_arrays.read(attribute)
            if attribute.domain == "POINT":
                values = self._at_vertices(old)
            elif attribute.domain == "EDGE":
                values = np.concatenate([old, np.zeros_like(old[:1])])[edges]
            else:
                values = old[self._faces] if attribute.domain == "FACE" else self.at_corners(old)
            attribute_arrays.add(
                mesh, attribute.name, attribute.data_type, attribute.domain, values
            )
        attribute_arrays.add(mesh, ADDED_EDGES, "BOOLEAN", "EDGE", edges < 0)

    def _carry_weights(self, unweighted: bpy.types.Mesh, target: bpy.types.Mesh) -> None:
        old = [
            {each.group: each.weight for each in vertex.groups} for vertex in self._source.vertices
        ]
        mixes = [[(vertex, 1.0)] for vertex in range(len(old))]
        rows = zip(
            *(a.tolist() for a in arrays.vertex_sources(self._detail, self._baked)), strict=True
        )
        mixes += [list(zip(*row, strict=True)) for row in rows]
        draft = bmesh.new()
        draft.from_mesh(unweighted)
        layer = draft.verts.layers.deform.verify()
        for vertex, mix in zip(draft.verts, mixes, strict=True):
            weights = vertex[layer]
            for source, fraction in mix:
                for group, weight in old[source].items() if fraction else ():
                    weights[group] = weights.get(group, 0) + fraction * weight
        draft.to_mesh(target)
        draft.free()


def _keys(first: NDArray[Any], second: NDArray[Any]) -> Numbers:
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
