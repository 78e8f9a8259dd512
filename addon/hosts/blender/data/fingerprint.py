"""Tell whether an object still has the geometry that was baked."""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from . import meshes


class Fingerprint(NamedTuple):
    mesh_uid: int
    geometry: int  # a checksum of the mesh, and of the shape that its modifiers give it
    matrix: bytes


def checksum(*arrays: NDArray[Any]) -> int:
    total = 0
    for array in arrays:
        total = zlib.crc32(np.ascontiguousarray(array).data, total)
    return total


def fingerprint(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Fingerprint:
    """Take it in Object Mode: in the others, the mesh lags behind what the artist sees."""
    mesh = obj.data
    arrays = [meshes.positions(mesh), meshes.corner_vertices(mesh)]
    if obj.modifiers or mesh.shape_keys:
        arrays.append(meshes.positions(obj.evaluated_get(depsgraph).data))
    # Blender does not keep `matrix_world` current on a disabled object.
    matrix = obj.matrix_world if obj.visible_get() else obj.matrix_basis
    return Fingerprint(mesh.session_uid, checksum(*arrays), np.array(matrix).tobytes())
