"""Gives each face a rectangle of an image, and finds the spot that each texel stands for."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .....model.geometry import Doubles, Floats, Indices
from .requests import Geometry

_LONGEST = 2048  # texels along a face
_MARGIN = 0.01  # of a texel, which keeps a corner inside its rectangle
_INSIDE = 1e-3  # the least barycentric coordinate, so that no ray slips past an edge
_CHUNK = 1 << 19  # pairs of a triangle and a texel that are compared at once


class Atlas(NamedTuple):
    shape: tuple[int, int]  # the height and the width
    uvs: Floats  # for each corner of the slot's faces
    texels: NDArray[np.intp]  # those in use, as indices into the flat image
    triangles: Indices  # for each of those, the three vertices round its spot
    weights: Floats  # and their barycentric coordinates


def atlas_of(geometry: Geometry, slot: int, texels: int) -> Atlas:
    """It has about this many texels in use, and at least one for each face."""
    mesh = geometry.mesh
    sizes = np.diff(geometry.face_starts.astype(np.intp), append=len(mesh.corner_vertices))
    is_used = geometry.face_slots == slot
    corners, sizes = is_used.repeat(sizes), sizes[is_used]
    vertices = mesh.corner_vertices[corners]
    triangles = (np.cumsum(corners) - 1)[mesh.triangles[corners[mesh.triangles[:, 0]]]]
    flat, extents = _flattened(mesh.positions[vertices].astype(float), sizes)
    density = np.sqrt(texels / max(extents.prod(axis=1).sum(), 1e-30))
    rectangles = np.rint(extents * density).clip(1, _LONGEST).astype(np.intp)
    origins = _packed(rectangles)
    width, height = (origins + rectangles).max(axis=0)
    places = origins.repeat(sizes, 0) + _MARGIN + flat * (rectangles - 2 * _MARGIN).repeat(sizes, 0)
    faces = np.arange(len(sizes)).repeat(sizes)[triangles[:, 0]]
    used, nearest, weights = _spots(places[triangles], origins[faces], rectangles[faces], width)
    uvs = (places / (width, height)).astype(np.float32)
    return Atlas((int(height), int(width)), uvs, used, vertices[triangles[nearest]], weights)


def unit(vectors: Doubles) -> Doubles:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)


def _flattened(points: Doubles, sizes: NDArray[np.intp]) -> tuple[Doubles, Doubles]:
    """Each corner's place from 0 to 1 in the plane of its face, and the size of each face."""
    starts = np.cumsum(sizes) - sizes
    points = points - points[starts].repeat(sizes, 0)
    normals = unit(np.add.reduceat(np.cross(points, np.roll(points, -1, 0)), starts))
    across = unit(np.cross(normals, points[starts + 1] + 1e-6 * points[starts + 2]))
    axes = (axis.repeat(sizes, 0) for axis in (np.cross(across, normals), across))
    flat = np.stack([(points * axis).sum(axis=1) for axis in axes], axis=1)
    flat -= np.minimum.reduceat(flat, starts).repeat(sizes, 0)
    extents = np.maximum.reduceat(flat, starts)
    return flat / np.maximum(extents, 1e-30).repeat(sizes, 0), extents


def _packed(rectangles: NDArray[np.intp]) -> NDArray[np.intp]:
    """The lowest corner of each, in rows of falling height."""
    order = np.argsort(-rectangles[:, 1], kind="stable")
    widths, heights = rectangles[order].T
    length = max(int(np.sqrt(widths @ heights)), widths.max())
    along = np.cumsum(widths) - widths
    _, firsts, rows = np.unique(along // length, return_index=True, return_inverse=True)
    bottoms = np.cumsum(heights[firsts]) - heights[firsts]
    origins = np.empty_like(rectangles)
    origins[order] = np.stack([along - along[firsts][rows], bottoms[rows]], axis=1)
    return origins


def _spots(
    triangles: Doubles, origins: NDArray[np.intp], rectangles: NDArray[np.intp], width: int
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The texels that the triangles touch, and for each the best triangle with its weights."""
    low = np.maximum(triangles.min(axis=1).astype(np.intp), origins)
    spans = np.minimum(triangles.max(axis=1).astype(np.intp) + 1, origins + rectangles) - low
    counts, total = spans.prod(axis=1), width * (low + spans)[:, 1].max()
    # A random spot in each texel, since a regular pattern could beat against a grid.
    jitter = np.random.default_rng(0).random((total, 2), np.float32)
    best, nearest = np.full(total, -np.inf), np.zeros(total, np.intp)
    weights = np.zeros((total, 3), np.float32)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _CHUNK)) + 1
    for start, end in itertools.pairwise([0, *cuts, len(counts)]):
        some = counts[start:end]
        owners = np.arange(start, end).repeat(some)
        steps = np.arange(len(owners)) - (np.cumsum(some) - some).repeat(some)
        cells = low[owners] + np.stack(np.divmod(steps, spans[owners, 0])[::-1], axis=1)
        texels = cells[:, 1] * width + cells[:, 0]
        found, depths = _barycentric(triangles[owners], cells + jitter[texels])
        np.maximum.at(best, texels, depths)
        wins = depths == best[texels]
        nearest[texels[wins]], weights[texels[wins]] = owners[wins], found[wins]
    used = np.flatnonzero(best > -np.inf)
    return used, nearest[used], weights[used]


def _barycentric(triangles: Doubles, points: Doubles) -> tuple[Any, Doubles]:
    """The coordinates of a near spot in each triangle, and how deep inside it the point is."""
    seen = triangles - points[:, None]
    first, second = np.roll(seen, -1, 1), np.roll(seen, -2, 1)
    areas = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    whole = areas.sum(axis=1, keepdims=True)
    areas *= np.sign(whole)
    depths = (areas / (np.linalg.norm(second - first, axis=2) + 1e-30)).min(axis=1)
    weights = np.maximum(areas / (np.abs(whole) + 1e-30), _INSIDE)
    return weights / weights.sum(axis=1, keepdims=True), np.where(whole[:, 0], depths, -1e30)
