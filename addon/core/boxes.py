"""Axis-aligned boxes in bulk. Each is a row of six: the lowest corner, then the highest."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model.geometry import Doubles, Mesh
from .loader import core

Checksums = NDArray[np.uint64]

NO_BOXES = np.empty((0, 6))


def union(boxes: Doubles) -> Doubles:
    """The box round them, as one row. It has no row if they have none."""
    if len(boxes) < 2:
        return boxes
    return np.hstack([boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)])[None]


def transformed(boxes: Doubles, matrices: Doubles) -> Doubles:
    """The box round each box under its (4, 4) matrix. What is not finite counts as 0."""
    with np.errstate(all="ignore"):
        ends = matrices[:, None, :3, :3] * boxes.reshape(-1, 2, 1, 3)
        low, high = ends.min(axis=1).sum(axis=2), ends.max(axis=1).sum(axis=2)
        moved = np.hstack([low + matrices[:, :3, 3], high + matrices[:, :3, 3]])
    return np.nan_to_num(moved, posinf=0, neginf=0)


def sums_within(
    boxes: Doubles, terms: Checksums, queries: Doubles, distances: ArrayLike
) -> Checksums:
    """For each query, the sum of the terms of the boxes within its distance. It wraps round."""
    each = np.broadcast_to(np.asarray(distances, np.float64), len(queries))
    return core().sum_within_reach(boxes, terms, queries, each)


def any_within(boxes: Doubles, queries: Doubles, distances: ArrayLike) -> NDArray[np.bool_]:
    """For each query, whether one of the boxes is within its distance."""
    return sums_within(boxes, np.ones(len(boxes), np.uint64), queries, distances) > 0


def near_triangles(
    mesh: Mesh, matrix: Doubles, boxes: Doubles, distance: float
) -> NDArray[np.bool_]:
    """For each triangle, whether its box in world space is within `distance` of one of these."""
    return core().near_triangles(mesh, matrix, boxes, distance)
