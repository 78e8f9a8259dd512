"""Which corners of a mesh an exporter writes as one vertex."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ....model.geometry import Floats, Indices
from . import meshes

_NORMAL_DIGITS = 4  # as many as Blender's glTF exporter compares


def file_vertices(mesh: bpy.types.Mesh, paints: Sequence[Floats]) -> Indices:
    """A number for each corner, shared where vertex, material, normal, UVs and `paints` are."""
    sizes = meshes.column(mesh.polygons, "loop_total", np.int32)
    slots = meshes.column(mesh.polygons, "material_index", np.int32).repeat(sizes)
    uvs = (meshes.column(each.uv, "vector", np.float32, 2) for each in mesh.uv_layers)
    normals = meshes.corner_normals(mesh).round(_NORMAL_DIGITS)
    # Adding 0 turns -0 into 0, whose bytes differ.
    numbers = np.column_stack([normals, *uvs, *paints]).astype(np.float32) + np.float32(0)
    indices = np.column_stack([meshes.corner_vertices(mesh), slots]).astype(np.uint32)
    keys = np.ascontiguousarray(np.hstack([indices, numbers.view(np.uint32)]))
    rows = keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1].astype(np.uint32)
