"""Builds the mesh with the triangles that a bake has added, and carries its data over."""

from __future__ import annotations

from typing import Any

import bmesh
import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.geometry import Detail
from ..data import attribute_arrays, meshes
from ..data.journal import Journal
from .meshes import is_carried, set_faces, set_normals, take_active_layers

ADDED_EDGES = ".vertex_ao_added"
_NO_EDGE = 2**32 - 1

Numbers = NDArray[np.int64]


class DetailedMesh:
    """A face with any replaced triangle becomes triangles. The others stay as they are."""

    def __init__(self, source: bpy.types.Mesh, detail: Detail) -> None:
        self._source, self._detail = source, detail
        self._old_vertices = meshes.corner_vertices(source)
        triangles = meshes.column(source.loop_triangles, "loops", np.uint32, 3)
        triangle_faces = meshes.column(source.loop_triangle_polygons, "value", np.int32)
        sizes = meshes.column(source.polygons, "loop_total", np.int32)
        kept = np.bincount(triangle_faces[detail.replaced], minlength=len(sizes)) == 0
        rest = ~detail.replaced & ~kept[triangle_faces]
        cut_faces = np.concatenate([triangle_faces[rest], triangle_faces[detail.triangle_sources]])
        self._faces = np.concatenate([np.flatnonzero(kept), cut_faces])
        self._sizes = np.concatenate([sizes[kept], np.full(len(cut_faces), 3)])
        corners = np.flatnonzero(kept.repeat(sizes)), triangles[rest], detail.triangles
        self._corners = np.concatenate([each.ravel() for each in corners])
        # Any corner of a new vertex tells where that lies.
        vertices, first = np.unique(detail.corner_vertices, return_index=True)
        first = first[vertices >= len(source.vertices)]
        self._vertex_sources = self._old_vertices[detail.corner_sources[first]]
        self._vertex_weights = detail.corner_weights[first]

    def at_corners(self, old: NDArray[Any], new: NDArray[Any] | None = None) -> NDArray[Any]:
        """From values for the source's corners. The new corners' are interpolated if not given."""
        if new is None:
            new = _between(old, self._detail.corner_sources, self._detail.corner_weights)
        values: NDArray[Any] = np.concatenate([old, new])[self._corners]
        return values

    def build(self, journal: Journal, *, weighted: bool) -> bpy.types.Mesh:
        """A `weighted` source has vertex groups."""
        source, detail = self._source, self._detail
        mesh = journal.new(source.copy())  # for its materials and properties
        mesh.clear_geometry()
        vertices = self.at_corners(self._old_vertices, detail.corner_vertices)
        ends, corner_edges = self._edges(vertices, np.cumsum(self._sizes) - self._sizes)
        positions = np.concatenate([meshes.positions(source), detail.positions])
        set_faces(mesh, positions, ends, vertices, corner_edges, self._sizes)
        self._carry_attributes(mesh, self._source_edges(ends))
        if weighted:
            unweighted, mesh = mesh, journal.new(source.copy())  # for the names of the groups
            self._carry_weights(unweighted, mesh)
        take_active_layers(mesh, source)
        set_normals(mesh, self.at_corners(meshes.corner_normals(source)))
        return mesh

    def _edges(self, vertices: NDArray[Any], starts: Numbers) -> tuple[Numbers, Numbers]:
        following = np.roll(vertices, -1)
        following[starts + self._sizes - 1] = vertices[starts]
        keys, corner_edges = np.unique(_keys(vertices, following), return_inverse=True)
        old = meshes.edge_vertices(self._source)
        loose = old[np.bincount(meshes.corner_edges(self._source), minlength=len(old)) == 0]
        return np.concatenate([np.column_stack([keys >> 32, keys & _NO_EDGE]), loose]), corner_edges

    def _source_edges(self, ends: Numbers) -> Numbers:
        """The source's edge that each edge is a part of, or -1."""
        own = np.arange(len(self._source.vertices)).repeat(2).reshape(-1, 2)
        spans = np.concatenate([own, self._detail.vertex_edges])[ends].reshape(-1, 4)
        low, high = spans.min(axis=1), spans.max(axis=1)
        along = ((spans == low[:, None]) | (spans == high[:, None])).all(axis=1)
        old = _keys(*meshes.edge_vertices(self._source).T)
        order, keys = np.argsort(old), _keys(low, high)
        found = order[np.searchsorted(old, keys, sorter=order).clip(max=len(old) - 1)]
        return np.where(along & (old[found] == keys), found, -1)

    def _carry_attributes(self, mesh: bpy.types.Mesh, edges: Numbers) -> None:
        for attribute in self._source.attributes:
            if not is_carried(attribute) or attribute.name == ADDED_EDGES:
                continue
            old = attribute_arrays.read(attribute)
            if attribute.domain == "POINT":
                new = _between(old, self._vertex_sources, self._vertex_weights)
                values = np.concatenate([old, new])
            elif attribute.domain == "EDGE":
                values = np.concatenate([old, np.zeros_like(old[:1])])[edges]
            else:
                values = old[self._faces] if attribute.domain == "FACE" else self.at_corners(old)
            made = mesh.attributes.new(attribute.name, attribute.data_type, attribute.domain)
            attribute_arrays.write(made, values)
        attribute_arrays.write(mesh.attributes.new(ADDED_EDGES, "BOOLEAN", "EDGE"), edges < 0)

    def _carry_weights(self, unweighted: bpy.types.Mesh, target: bpy.types.Mesh) -> None:
        old = [
            {each.group: each.weight for each in vertex.groups} for vertex in self._source.vertices
        ]
        mixes = [[(vertex, 1.0)] for vertex in range(len(old))]
        rows = zip(self._vertex_sources.tolist(), self._vertex_weights.tolist(), strict=True)
        mixes += [list(zip(*row, strict=True)) for row in rows]
        draft = bmesh.new()
        draft.from_mesh(unweighted)
        layer = draft.verts.layers.deform.verify()
        for vertex, mix in zip(draft.verts, mixes, strict=True):
            own = vertex[layer]
            for source, share in mix:
                for group, weight in old[source].items() if share else ():
                    own[group] = own.get(group, 0) + share * weight
        draft.to_mesh(target)
        draft.free()


def _keys(first: NDArray[Any], second: NDArray[Any]) -> Numbers:
    keys: Numbers = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def _between(old: NDArray[Any], sources: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    """Numbers that cannot be blended come from the nearest source."""
    nearest: NDArray[Any] = old[sources[np.arange(len(sources)), weights.argmax(axis=1)]]
    if old.dtype.kind == "f":  # from the nearest, so that equal values stay exactly so
        nearest += np.einsum("ij,ij...->i...", weights, old[sources] - nearest[:, None])
    return nearest
