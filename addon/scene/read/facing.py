"""Which way a mesh faces, from the sign of the volume that it encloses."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays.geometry import Doubles, Mesh
from .meshes import Flags

_GLANCE = 200  # triangles that clear most meshes of suspicion
_CLOSE_LOOK = 20_000  # triangles that settle it, however dense the mesh
_CLEARLY_INWARD = -0.3


class _Facing(NamedTuple):
    outward: float  # 1 if every triangle faces away from their common centre, -1 if toward it
    openness: float  # 0 for a closed surface, 1 for a flat sheet


def may_face_inward(mesh: Mesh, part: Flags) -> bool:
    """False only where these triangles are flat or clearly face outward.

    Many small pieces far apart enclose so little that their open edges can tip the sign.
    """
    outward, openness = _facing(mesh, part)
    return outward < (0.1 if openness < 0.5 else _CLEARLY_INWARD)


def faces_inward(mesh: Mesh, part: Flags) -> bool:
    """Whether these triangles, closed or not, clearly face inward."""
    return _facing(mesh, part).outward < _CLEARLY_INWARD


def looks_inside_out(mesh: Mesh) -> bool:
    """Closed and clearly facing inward, which a bowl or the corner of a room is not."""
    glance = _sample(mesh, slice(None), _GLANCE)
    volumes = np.linalg.det(glance - glance[:, 0].mean(axis=0))
    if volumes.sum() >= _CLEARLY_INWARD / 2 * np.abs(volumes).sum():
        return False  # the usual case, in few numpy calls since it runs for every object
    outward, openness = _facing(mesh, slice(None))
    return outward < _CLEARLY_INWARD and openness < 0.1


def _sample(mesh: Mesh, part: Flags | slice, enough: int) -> Doubles:
    """The corner positions of evenly spaced triangles, (triangles, 3, 3)."""
    triangles = mesh.triangles[part]
    step = (len(triangles) // enough) | 1  # odd, so that it sees both halves of quads
    return mesh.positions.take(mesh.corner_vertices.take(triangles[::step]), axis=0).astype(float)


def _facing(mesh: Mesh, part: Flags | slice) -> _Facing:
    a, b, c = _sample(mesh, part, _CLOSE_LOOK).transpose(1, 0, 2)
    normals, centres = np.cross(b - a, c - a), (a + b + c) / 3
    areas = np.sqrt(np.einsum("ij,ij->i", normals, normals))
    area = areas.sum()
    if area == 0:
        return _Facing(0, 1)
    volumes = np.einsum("ij,ij->i", normals, centres - areas @ centres / area)
    # A flat sheet encloses nothing: the second term keeps its rounding errors from counting.
    scale = np.abs(volumes).sum() + 1e-4 * area**1.5
    return _Facing(volumes.sum() / scale, np.linalg.norm(normals.sum(axis=0)) / area)
