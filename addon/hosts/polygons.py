"""Triangles and normals for faces of any size. Each takes the position at every corner, face
after face, and the number of corners of each face."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..model.geometry import Doubles, Indices

Sizes = NDArray[np.int64]


def polygon_normals(points: Doubles, sizes: Sizes) -> Doubles:
    """A unit normal for each face; zero where it has no area."""
    starts = np.cumsum(sizes) - sizes
    spokes = points - points[starts].repeat(sizes, axis=0)
    # A face's last spoke meets the next face's first, which is zero and so adds nothing.
    areas = np.add.reduceat(np.cross(spokes, np.roll(spokes, -1, axis=0)), starts)
    lengths = np.linalg.norm(areas, axis=1, keepdims=True)
    return np.divide(areas, lengths, out=np.zeros_like(areas), where=lengths > 0)


def triangulate(points: Doubles, sizes: Sizes, normals: Doubles) -> Indices:
    """(triangles, 3) corners. They cover each face exactly, a concave one too."""
    starts = np.cumsum(sizes) - sizes
    triangles = []
    for size in np.unique(sizes):
        faces = sizes == size
        triangles += _clip_ears(points, starts[faces, None] + np.arange(size), normals[faces])
    return np.concatenate(triangles).astype(np.uint32)


def _clip_ears(points: Doubles, rings: Sizes, normals: Doubles) -> list[Sizes]:
    """Cut a triangle off all these faces at once, again and again. A convex rest becomes a fan."""
    triangles = []
    while len(rings) and (size := rings.shape[1]) > 3:
        here = points[rings]
        bends = _side(np.roll(here, 1, axis=1), here, np.roll(here, -1, axis=1), normals)
        convex = (bends >= 0).all(axis=1)
        fan = np.stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], 1)
        triangles.append(rings[convex][:, fan].reshape(-1, 3))
        rings, normals = rings[~convex], normals[~convex]
        ears = _find_ears(here[~convex], bends[~convex], normals)
        triangles.append(np.take_along_axis(rings, (ears[:, None] + (-1, 0, 1)) % size, axis=1))
        # Going on from two corners past the ear avoids long fans of slivers.
        rings = np.take_along_axis(rings, (ears[:, None] + np.roll(range(1, size), -1)) % size, 1)
    return [*triangles, rings.reshape(-1, 3)]


def _find_ears(points: Doubles, bends: Doubles, normals: Doubles) -> Sizes:
    """In each face, a convex corner whose triangle holds no other. A face that crosses itself may
    have none, and gives its most convex corner."""
    ears = bends.argmax(axis=1)
    searching = np.ones(len(points), np.bool_)
    size = points.shape[1]
    for corner in np.flatnonzero((bends > 0).any(axis=0)):
        faces = np.flatnonzero(searching & (bends[:, corner] > 0))
        others = points[faces]
        ear = [others[:, (corner + step) % size, None] for step in (-1, 0, 1)]
        inside = np.ones(others.shape[:2], np.bool_)
        for start, end in zip(ear, [*ear[1:], ear[0]], strict=True):
            inside &= (_side(start, end, others, normals[faces]) >= 0) & (others != start).any(2)
        found = faces[~inside.any(axis=1)]
        ears[found], searching[found] = corner, False
        if not searching.any():
            break
    return ears


def _side(start: Doubles, end: Doubles, point: Doubles, normals: Doubles) -> Doubles:
    """Above 0 where `point` lies to the left of the line, seen from the face's front."""
    return np.einsum("fcx,fx->fc", np.cross(end - start, point - start), normals)
