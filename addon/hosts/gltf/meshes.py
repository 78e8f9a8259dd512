"""A glTF mesh's primitives as one mesh for the core, and its values as each primitive's."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ...model.geometry import Doubles, Floats, Materials, Mesh
from ...model.maps import colorings_of
from ...model.settings import Settings
from . import skinning
from .colorings import ColoringReader
from .document import Document, reading
from .materials import MaterialReader
from .primitives import Primitive, has_triangles


class Meshes:
    """Reads each mesh once, and once more for each other pose or set of morph weights."""

    def __init__(self, document: Document, settings: Settings) -> None:
        self._document = document
        self._materials = MaterialReader(document, settings.transparency)
        self._colorings = ColoringReader(document, settings) if colorings_of(settings) else None
        self._primitives: dict[Hashable, list[Primitive]] = {}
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

    def primitives(self, index: Hashable) -> list[Primitive]:
        """Those with triangles, of a mesh whose shape has been read."""
        return self._primitives[index]

    def vertex_values(self, index: Hashable, values: Floats) -> Iterator[tuple[Primitive, Floats]]:
        """From a row for each corner of the shape, one for each used vertex of each primitive."""
        start = 0
        for primitive in self._primitives[index]:
            vertices = primitive.corner_vertices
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
        materials, uvs = zip(*map(self._materials.of, primitives), strict=True)
        has_image = any(each.alpha.image is not None for each in materials)
        slots = np.arange(len(parts), dtype=np.uint32).repeat([len(p.triangles) for p in parts])
        mesh = Mesh(
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.corner_vertices + vertices[i] for i, part in enumerate(parts)]),
            np.concatenate([part.triangles + corners[i] for i, part in enumerate(parts)]),
            np.concatenate([part.normals for part in parts if part.normals is not None]),
            Materials(materials, slots, np.concatenate(uvs) if has_image else None),
        )
        return self._colorings.colored(mesh, primitives, slots) if self._colorings else mesh


def _part(primitive: Primitive, weights: tuple[float, ...], joints: Doubles | None) -> Mesh:
    positions = _vectors(primitive, "POSITION", weights)
    moves = None if joints is None else skinning.vertex_matrices(primitive, joints)
    if moves is not None:
        positions = skinning.moved_points(moves, positions)
    vertices = primitive.corner_vertices
    if primitive.has("NORMAL"):
        triangles, normals = primitive.triangles, _vectors(primitive, "NORMAL", weights)
        if moves is not None:
            normals = skinning.moved_normals(moves, normals)
    else:
        triangles = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
        a, b, c = positions[primitive.triangles.T].astype(np.float64)
        normals = np.cross(b - a, c - a)
        normals = (normals / np.linalg.norm(normals, axis=1)[:, None]).repeat(3, axis=0)
    return Mesh(
        _upright(positions),
        vertices,
        triangles,
        _upright(np.nan_to_num(normals, posinf=0, neginf=0).astype(np.float32)),
    )


def _upright(vectors: Floats) -> Floats:
    """Rays follow a mesh's local axes, so Blender's axes give the same noise as in Blender."""
    return np.ascontiguousarray(vectors[:, [0, 2, 1]] * np.float32([1, -1, 1]))


def _vectors(primitive: Primitive, name: str, weights: tuple[float, ...]) -> Floats:
    values = primitive.morphed(name, weights)
    if values.shape[1] != 3:
        raise ValueError(f"{name} is no VEC3")
    return values
