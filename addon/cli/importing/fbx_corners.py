"""Imports an FBX file so that each corner in Blender knows which corner of the file it is.

Blender reads a copy with one more colour layer, which holds those numbers. So they hold whatever
the importer renames, reorders or drops.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from ...hosts.blender.data import attributes
from ...hosts.blender.data.meshes import column, corner_normals, corner_vertices
from ...hosts.fbx.geometry import Geometry, color_layer, geometries
from ...hosts.fbx.records import FbxFile
from ..work import Work
from . import load

Numbers = NDArray[np.int64]

_TAGS = "Vertex AO corners"
_BASE = 1024  # a corner's number is split over two channels, since a float holds only 24 bits


class FileCorners(NamedTuple):
    geometry: Geometry
    corners: Numbers  # the geometry's corner for each of the mesh's


def load_with_origins(work: Work, file: FbxFile) -> dict[Any, FileCorners]:
    """Open the file as the current scene, and return where each of its meshes came from."""
    copy = FbxFile(file.to_bytes())
    for number, geometry in enumerate(geometries(copy)):
        tags = np.ones((len(geometry.corner_vertices), 4))
        tags[:, 0] = number
        tags[:, 1], tags[:, 2] = np.divmod(np.arange(len(tags)), _BASE)
        geometry.set_color_layers([color_layer(_TAGS, tags), *geometry.color_layers])
    load(work, copy.to_bytes(), fbx_colors="LINEAR")

    originals, origins = geometries(file), {}
    for mesh in bpy.data.meshes:
        if _TAGS in mesh.color_attributes and mesh.loops:
            found = np.rint(attributes.read(mesh, _TAGS)).astype(np.int64)
            mesh.color_attributes.remove(mesh.color_attributes[_TAGS])
            geometry, corners = originals[found[0, 0]], found[:, 1] * _BASE + found[:, 2]
            if len(corners) < len(geometry.corner_vertices):
                corners = _restore_doubled_faces(mesh, geometry, corners)
            origins[mesh] = FileCorners(geometry, corners)
    return origins


def _restore_doubled_faces(mesh: Any, geometry: Geometry, corners: Numbers) -> Numbers:
    """Importers drop a face that has another's vertices, such as the back of a leaf or a cloak.

    Each comes back as a copy of that other face. Returns `corners` with theirs.
    """
    vertices, faces = geometry.corner_vertices, geometry.corner_faces
    dropped, twins = _twin_corners(vertices, faces, corners)
    if not len(dropped):
        return corners
    starts = np.flatnonzero(np.diff(faces[dropped], prepend=-1))
    sizes = np.diff(starts, append=len(dropped))
    reversed_faces = (twins[starts + 1] - twins[starts]) % sizes != 1
    normals = corner_normals(mesh)
    signs = np.where(reversed_faces, -1, 1).repeat(sizes)[:, None]
    face_starts = column(mesh.polygons, "loop_start", np.int32)
    twin_faces = np.searchsorted(face_starts, twins[starts], side="right") - 1

    def extended(values: NDArray[Any], copied: Numbers) -> NDArray[Any]:
        return np.concatenate([values, values[copied]]).ravel()

    new_vertices = extended(corner_vertices(mesh), twins)
    slots = extended(column(mesh.polygons, "material_index", np.int32), twin_faces)
    uv_maps = [extended(column(each.uv, "vector", np.float32, 2), twins) for each in mesh.uv_layers]
    mesh.loops.add(len(dropped))
    mesh.polygons.add(len(starts))
    mesh.loops.foreach_set("vertex_index", new_vertices)
    mesh.polygons.foreach_set("loop_start", np.append(face_starts, starts + len(corners)))
    mesh.polygons.foreach_set("material_index", slots)
    for layer, uvs in zip(mesh.uv_layers, uv_maps, strict=True):
        layer.uv.foreach_set("vector", uvs)
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    mesh.normals_split_custom_set(np.concatenate([normals, normals[twins] * signs]))
    return np.concatenate([corners, dropped])


def _twin_corners(vertices: Numbers, faces: Numbers, kept: Numbers) -> tuple[Numbers, Numbers]:
    """The corners of dropped faces that have a twin, and for each the twin's index in `kept`."""
    # Sums of random numbers name each set of vertices, in whatever order a face lists them.
    _, compact = np.unique(vertices, return_inverse=True)
    random = np.random.default_rng(0).integers(2**64, size=(2, compact.max() + 1), dtype=np.uint64)
    starts = np.flatnonzero(np.diff(faces, prepend=-1))
    keys = np.add.reduceat(random[0, compact], starts)[faces] + random[1, compact]
    dropped = np.flatnonzero(~np.isin(faces, faces[kept]))
    order = np.argsort(keys[kept])
    twins = order[np.searchsorted(keys[kept], keys[dropped], sorter=order) % len(kept)]
    found = keys[kept[twins]] == keys[dropped]
    return dropped[found], twins[found]
