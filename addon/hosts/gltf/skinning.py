"""Moves a primitive's vertices with the joints that they are bound to."""

from __future__ import annotations

import numpy as np

from ...model.geometry import Doubles, Floats
from .primitives import Primitive


def vertex_matrices(primitive: Primitive, joints: Doubles) -> Floats:
    """The weighted mean of the joints' matrices, as (used vertices, 3, 4).

    A vertex with no weight stays where it is.
    """
    table = joints[:, :3].astype(np.float32)
    sums = np.zeros((len(primitive.used), 3, 4), np.float32)
    totals = np.zeros(len(primitive.used), np.float32)
    for number in range(primitive.influence_sets):
        indices = primitive.rows(f"JOINTS_{number}").astype(np.intp)
        for index, weight in zip(
            indices.T, primitive.attribute(f"WEIGHTS_{number}").T, strict=True
        ):
            sums += table.take(index, axis=0, mode="clip") * weight[:, None, None]
            totals += weight
    unbound = totals <= 0
    sums[unbound], totals[unbound] = np.eye(3, 4), 1
    return sums / totals[:, None, None]


def moved_points(matrices: Floats, points: Floats) -> Floats:
    return np.einsum("vij,vj->vi", matrices[:, :, :3], points) + matrices[:, :, 3]


def moved_normals(matrices: Floats, normals: Floats) -> Floats:
    """By the cofactors, which keep a normal square to a stretched surface."""
    rows = matrices[:, :, :3]
    cofactors = np.cross(np.roll(rows, -1, axis=1), np.roll(rows, -2, axis=1))
    return np.einsum("vij,vj->vi", cofactors, normals)
