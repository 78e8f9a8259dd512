"""Ambient occlusion for plain arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.job import Job
from ..model.geometry import Doubles, Floats, Indices, Mesh, Placement
from ..model.maps import MAPS, maps_of
from ..model.settings import Settings
from .tone import smoothed, toned


def occlusion(
    positions: ArrayLike, triangles: ArrayLike, normals: ArrayLike | None = None, **settings: Any
) -> Floats:
    """Return one value for each vertex, for AO from 1 (open) to 0 (closed).

    `positions` and `normals` have shape (vertices, 3). `triangles` holds vertex indices, with shape
    (triangles, 3), counter-clockwise from the front. Normals default to smooth, angle-weighted
    ones. A vertex in no triangle is measured round its given normal, and reads 1 without one.

    Bent normals have three columns, and a pack has one for each of its maps.
    """
    checked = Settings(**settings)
    for name in maps_of(checked):
        if needed := MAPS[name].needed:
            raise ValueError(f"the map {name} needs a scene with {needed}, so bake it in Blender")
    points = _vectors("positions", positions)
    faces = _vertex_indices(triangles, len(points))
    directions = None if normals is None else _unit(_vectors("normals", normals)).astype(np.float32)
    if directions is not None and len(directions) != len(points):
        raise ValueError(f"normals must have {len(points)} rows, not {len(directions)}")

    vertices = np.arange(len(points), dtype=np.uint32)
    loose = vertices[np.bincount(faces.ravel(), minlength=len(points)) == 0]
    # The core measures triangles, so a loose vertex gets one without area.
    faces = np.concatenate([faces, np.repeat(loose, 3).reshape(-1, 3)])
    # Centred in double precision, so that a model far from the origin keeps its detail.
    centred = points - points[faces[0, 0]] if len(faces) else points
    if np.abs(centred).max(initial=0) > np.finfo(np.float32).max:
        raise ValueError("positions span more than single precision can hold")
    mesh = Mesh(centred.astype(np.float32), vertices, faces, directions)
    [shading] = Job([Placement(mesh, baked=True)], checked).result()
    values = toned(smoothed(shading.values, mesh, checked), checked)
    return values[:, 0] if values.shape[1] == 1 else values


def _rows_of_three(name: str, values: ArrayLike, kinds: str, wanted: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have shape (n, 3): {error}") from None
    if array.shape == (0,):  # an empty list
        array = array.reshape(0, 3)
    if array.dtype.kind not in kinds and array.size:
        raise TypeError(f"{name} must hold {wanted}, not {array.dtype}")
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"{name} must have shape (n, 3), not {array.shape}")
    return array


def _vectors(name: str, values: ArrayLike) -> Doubles:
    vectors = _rows_of_three(name, values, "fiu", "real numbers").astype(np.float64)
    if not (np.abs(vectors) < 1e100).all():
        raise ValueError(f"{name} holds NaN, infinity or a number past 1e100")
    return vectors


def _vertex_indices(triangles: ArrayLike, vertex_count: int) -> Indices:
    faces = _rows_of_three("triangles", triangles, "iu", "integers")
    wrong = faces[(faces < 0) | (faces >= vertex_count)]
    if wrong.size:
        raise ValueError(f"triangles holds the index {wrong[0]}, with {vertex_count} vertices")
    return faces.astype(np.uint32)


def _unit(vectors: Doubles) -> Doubles:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
