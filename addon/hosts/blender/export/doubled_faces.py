"""Saves the faces that `Mesh.validate` would delete, which the glTF exporter calls on every mesh.

Those are faces that have the same vertices as another, as the two sides of a cloak or a leaf
do, and faces that use a vertex twice. With separate vertices they are valid.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bmesh
import bpy
import numpy as np

from ...request import ExportError
from ..data import attribute_arrays
from ..data.meshes import Flags, corner_normals

_INDEX = "vertex_ao_face_index"
_NORMAL = "vertex_ao_normal"


def validate_keeping_faces(meshes: Sequence[Any], owners: Sequence[Any]) -> None:
    trials: list[Any] = []
    try:
        for mesh, owner in zip(meshes, owners, strict=True):
            trials.append(mesh.copy())
            _validate(mesh, _invalid_faces(trials[-1]), owner.name)
    finally:
        bpy.data.batch_remove(trials)


def _validate(mesh: Any, invalid: Flags, owner_name: str) -> None:
    corners = len(mesh.loops)
    if invalid.any():
        attribute_arrays.add(mesh, _NORMAL, "FLOAT_VECTOR", "CORNER", corner_normals(mesh))
        _duplicate(mesh, invalid)
    mesh.validate(clean_customdata=False)
    if len(mesh.loops) != corners:
        raise ExportError(f'"{owner_name}" has damaged faces. Repair them with Mesh > Clean Up')
    if invalid.any():
        # A face that is parted from its neighbours would no longer be shaded as smooth.
        normals = attribute_arrays.read(mesh.attributes[_NORMAL])
        mesh.attributes.remove(mesh.attributes[_NORMAL])
        mesh.normals_split_custom_set(normals)


def _invalid_faces(trial: Any) -> Flags:
    invalid = np.ones(len(trial.polygons), np.bool_)
    attribute_arrays.add(trial, _INDEX, "INT", "FACE", np.arange(len(invalid)))
    trial.validate(clean_customdata=False)
    if trial.polygons:
        invalid[attribute_arrays.read(trial.attributes[_INDEX])] = False
    return invalid


def _duplicate(mesh: Any, faces: Flags) -> None:
    """With their weights, shape keys and attributes. The originals stay, for `validate`."""
    geometry = bmesh.new()
    geometry.from_mesh(mesh)
    geometry.faces.ensure_lookup_table()
    for face in [geometry.faces[index] for index in np.flatnonzero(faces).tolist()]:
        vertices = [geometry.verts.new(corner.vert.co, corner.vert) for corner in face.loops]
        for new, old in zip(geometry.faces.new(vertices, face).loops, face.loops, strict=True):
            new.copy_from(old)
    geometry.to_mesh(mesh)
    geometry.free()
