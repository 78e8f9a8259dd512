"""A PLY file's surface, as the core takes it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...baking.objects import FileObject
from ...model.geometry import Mesh
from .. import FormatError
from ..polygons import polygon_normals, triangulate
from .body import Places
from .file import PlyFile

VERTEX = "vertex"
_INDEX_NAMES = ("vertex_indices", "vertex_index")


def read_object(file: PlyFile, name: str) -> tuple[FileObject, Places]:
    """The object, and the file's vertex at each of its corners."""
    corners, sizes = read_faces(file)
    used = np.bincount(corners, minlength=file.elements[VERTEX].count) > 0
    corner_vertices = (np.cumsum(used) - 1)[corners].astype(np.uint32)
    points = _vectors(file, ("x", "y", "z"))[used]
    if not (np.abs(points) < 1e30).all():
        raise FormatError("It has coordinates that are NaN, infinite or past 1e30")
    # Centred in double precision, so that a survey far from the origin keeps its detail.
    matrix = np.eye(4)
    matrix[:3, 3] = (points.min(axis=0) + points.max(axis=0)) / 2
    points -= matrix[:3, 3]

    at_corners = points[corner_vertices]
    flat = polygon_normals(at_corners, sizes)
    normals = flat.astype(np.float32).repeat(sizes, axis=0)
    if {"nx", "ny", "nz"} <= file.elements[VERTEX].properties.keys():
        given = _vectors(file, ("nx", "ny", "nz"))
        lengths = np.linalg.norm(given, axis=1)
        sound = (np.isfinite(lengths) & (lengths > 0))[corners]
        normals[sound] = given[corners[sound]] / lengths[corners[sound], None]
    triangles = triangulate(at_corners, sizes, flat)
    mesh = Mesh(points.astype(np.float32), corner_vertices, triangles, normals)
    return FileObject(name, mesh, matrix[None], source=name), corners


def read_faces(file: PlyFile) -> tuple[Places, Places]:
    """The vertex at each corner, and the number of corners of each face: three or more."""
    vertex = file.elements.get(VERTEX)
    if not vertex or not {"x", "y", "z"} <= vertex.properties.keys():
        raise FormatError("It has no vertices with x, y and z")
    corners, sizes = _indices(file, "face")
    strips = _strip_triangles(*_indices(file, "tristrips"))
    corners = np.concatenate([corners[np.repeat(sizes >= 3, sizes)], strips.ravel()])
    sizes = np.concatenate([sizes[sizes >= 3], np.full(len(strips), 3)])
    if not len(sizes):
        raise FormatError("It holds points or lines, and no faces to shade them")
    if (wrong := ~((corners >= 0) & (corners < vertex.count))).any():
        raise FormatError(f"A face names vertex {corners[wrong][0]:.0f} of {vertex.count}")
    return corners.astype(np.int64), sizes


def _indices(file: PlyFile, element: str) -> tuple[NDArray[Any], Places]:
    properties = file.elements[element].properties if element in file.elements else {}
    name = next((each for each in _INDEX_NAMES if each in properties), None)
    return file.lists(element, name) if name else (np.empty(0, np.int64), np.empty(0, np.int64))


def _strip_triangles(indices: NDArray[Any], sizes: Places) -> NDArray[Any]:
    """A strip ends with its row, or at -1. Every second triangle in it runs the other way."""
    indices = np.insert(indices.astype(np.int64), np.cumsum(sizes) - sizes, -1)
    places = np.arange(len(indices))
    since_break = places - np.maximum.accumulate(np.where(indices == -1, places, 0))
    last = places[since_break >= 3]
    odd = since_break[last] % 2 == 0
    a, b, c = indices[last - 2 + odd], indices[last - 1 - odd], indices[last]
    return np.stack([a, b, c], axis=1)[(a != b) & (b != c) & (a != c)]


def _vectors(file: PlyFile, names: tuple[str, str, str]) -> NDArray[np.float64]:
    return np.stack([file.values(VERTEX, name).astype(np.float64) for name in names], axis=1)
