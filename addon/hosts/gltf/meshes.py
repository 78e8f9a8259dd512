"""A glTF mesh's primitives as one mesh for the core, and its values as each primitive's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...model import geometry
from ...model.geometry import Doubles, Floats, Indices, Mesh
from . import skinning
from .document import Document, reading
from .materials import Material, Materials
from .primitives import Primitive, has_triangles


class Meshes:
    """Reads each mesh once, and once more for each other pose or set of morph weights."""

    def __init__(self, document: Document, transparency: bool) -> None:
        self._document = document
        self._materials = Materials(document, transparency)
        self._primitives: dict[int, list[Primitive]] = {}
        self._shapes: dict[tuple[int, tuple[float, ...], bytes], Mesh] = {}

    def shape(
        self, index: int, weights: Sequence[float] | None = None, joints: Doubles | None = None
    ) -> Mesh:
        with reading(f"mesh {index}"), np.errstate(all="ignore"):
            entry = self._document.entry("meshes", index)
            if index not in self._primitives:
                primitives = (
                    Primitive(self._document, each, place)
                    for place, each in enumerate(entry.get("primitives", ()))
                    if has_triangles(each)
                )
                self._primitives[index] = [each for each in primitives if len(each.triangles)]
            key = (
                index,
                tuple(weights or entry.get("weights", ())),
                b"" if joints is None else joints.tobytes(),
            )
            if key not in self._shapes:
                self._shapes[key] = self._joined(self._primitives[index], key[1], joints)
            return self._shapes[key]

    def vertex_values(self, index: int, values: Floats) -> Iterator[tuple[Primitive, Floats]]:
        """From a row for each corner of the shape, one for each used vertex of each primitive."""
        start = 0
        for primitive in self._primitives[index]:
            vertices = _corner_vertices(primitive)
            found = np.empty((len(primitive.used), values.shape[1]), np.float32)
            found[vertices] = values[start : start + len(vertices)]
            start += len(vertices)
            yield primitive, found

    def _joined(
        self, primitives: Sequence[Primitive], weights: tuple[float, ...], joints: Doubles | None
    ) -> Mesh:
        parts = [_part(primitive, weights, joints) for primitive in primitives]
        if not parts:
            nothing = np.zeros((0, 3), np.uint32)
            return Mesh(nothing.astype(np.float32), nothing.ravel(), nothing)
        vertices = np.cumsum([0, *(len(part.positions) for part in parts)], dtype=np.uint32)
        corners = np.cumsum([0, *(len(part.corner_vertices) for part in parts)], dtype=np.uint32)
        materials = [self._materials[each.entry.get("material")] for each in primitives]
        sizes = [len(part.triangles) for part in parts]
        triangle_materials = np.arange(len(parts), dtype=np.uint32).repeat(sizes)
        return Mesh(
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.corner_vertices + vertices[i] for i, part in enumerate(parts)]),
            np.concatenate([part.triangles + corners[i] for i, part in enumerate(parts)]),
            np.concatenate([part.normals for part in parts if part.normals is not None]),
            _materials(primitives, materials, triangle_materials),
        )


def _corner_vertices(primitive: Primitive) -> Indices:
    """Without normals the faces are flat, so each needs corners of its own."""
    if primitive.has("NORMAL"):
        return np.arange(len(primitive.used), dtype=np.uint32)
    return primitive.triangles.ravel()


def _part(primitive: Primitive, weights: tuple[float, ...], joints: Doubles | None) -> Mesh:
    positions = _vectors(primitive, "POSITION", weights)
    moves = None if joints is None else skinning.vertex_matrices(primitive, joints)
    if moves is not None:
        positions = skinning.moved_points(moves, positions)
    vertices = _corner_vertices(primitive)
    if primitive.has("NORMAL"):
        triangles, normals = primitive.triangles, _vectors(primitive, "NORMAL", weights)
        if moves is not None:
            normals = skinning.moved_normals(moves, normals)
    else:
        triangles = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
        a, b, c = positions[primitive.triangles.T].astype(np.float64)
        normals = np.cross(b - a, c - a)
        normals = (normals / np.linalg.norm(normals, axis=1)[:, None]).repeat(3, axis=0)
    return Mesh(_upright(positions), vertices, triangles, _upright(_finite(normals)))


def _upright(vectors: Floats) -> Floats:
    """Rays are laid out along a mesh's own axes, so these are as in Blender, for the same noise."""
    return np.ascontiguousarray(vectors[:, [0, 2, 1]] * np.float32([1, -1, 1]))


def _vectors(primitive: Primitive, name: str, weights: tuple[float, ...]) -> Floats:
    values = primitive.morphed(name, weights)
    if values.shape[1] != 3:
        raise ValueError(f"{name} is no VEC3")
    return values


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0).astype(np.float32, copy=False)


def _materials(
    primitives: Sequence[Primitive], materials: Sequence[Material], triangle_materials: Indices
) -> geometry.Materials:
    slots = tuple(geometry.Material(each.alpha, each.culled) for each in materials)
    textured = any(each.alpha.image is not None for each in materials)
    uvs = np.concatenate([*map(_uvs, primitives, materials)]) if textured else None
    return geometry.Materials(slots, triangle_materials, uvs)


def _uvs(primitive: Primitive, material: Material) -> Floats:
    """A UV set that the primitive lacks is all zeros, as in an engine."""
    uvs = np.zeros((len(primitive.used), 2), np.float32)
    if material.uv_matrix is not None:
        if primitive.has(material.uv_set):
            uvs = primitive.attribute(material.uv_set)
        uvs = _finite(uvs @ material.uv_matrix[:2] + material.uv_matrix[2])
    return uvs[_corner_vertices(primitive)]
