"""Bulk reads of a Blender mesh. Each uses the one property and type that Blender copies fast."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.geometry import Floats, Indices, Mesh

Flags = NDArray[np.bool_]

ADDED_EDGES = ".vertex_ao_added"  # an attribute of every mesh that has been given detail
CONVERTIBLE = frozenset({"CURVE", "FONT", "SURFACE", "META"})  # have faces, and no attributes


def column(collection: Any, name: str, dtype: type, width: int = 1) -> NDArray[Any]:
    flat: NDArray[Any] = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, flat)
    return flat.reshape(-1, width) if width > 1 else flat


def positions(mesh: bpy.types.Mesh) -> Floats:
    if not mesh.vertices:
        return np.empty((0, 3), np.float32)
    return column(mesh.attributes["position"].data, "vector", np.float32, 3)


def corner_vertices(mesh: bpy.types.Mesh) -> Indices:
    if not mesh.loops:
        return np.empty(0, np.uint32)
    return column(mesh.attributes[".corner_vert"].data, "value", np.int32).view(np.uint32)


def corner_edges(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    return column(mesh.attributes[".corner_edge"].data, "value", np.int32)


def corner_faces(mesh: bpy.types.Mesh) -> NDArray[np.intp]:
    sizes = np.diff(column(mesh.polygons, "loop_start", np.int32), append=len(mesh.loops))
    return np.arange(len(sizes)).repeat(sizes)


def face_starts(mesh: bpy.types.Mesh) -> Indices:
    """Each face's first corner, and then the number of corners."""
    return np.append(column(mesh.polygons, "loop_start", np.uint32), np.uint32(len(mesh.loops)))


def corner_normals(mesh: bpy.types.Mesh) -> Floats:
    if mesh.normals_domain == "POINT":  # Blender would keep a second copy for the corners
        return column(mesh.vertex_normals, "vector", np.float32, 3).take(corner_vertices(mesh), 0)
    return column(mesh.corner_normals, "vector", np.float32, 3)


def edge_vertices(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    return column(mesh.attributes[".edge_verts"].data, "value", np.int32, 2)


def face_slots(mesh: bpy.types.Mesh, slot_count: int) -> Indices:
    """The material slot of each face. One past the last slot is drawn with that."""
    if (slots := mesh.attributes.get("material_index")) is None:
        return np.zeros(len(mesh.polygons), np.uint32)
    return column(slots.data, "value", np.int32).clip(0, slot_count - 1).astype(np.uint32)


def triangle_slots(mesh: bpy.types.Mesh) -> NDArray[np.int32]:
    """The material slot of each triangle."""
    slots = mesh.attributes.get("material_index")
    if slots is None:
        return np.zeros(len(mesh.loop_triangles), np.int32)
    faces = column(mesh.loop_triangle_polygons, "value", np.int32)
    return column(slots.data, "value", np.int32)[faces]


def selected_corners(mesh: bpy.types.Mesh) -> Flags:
    """Which corners belong to a selected face."""
    return column(mesh.polygons, "select", np.bool_)[corner_faces(mesh)]


def read(mesh: bpy.types.Mesh, *, with_normals: bool) -> Mesh:
    return Mesh(
        positions(mesh),
        corner_vertices(mesh),
        column(mesh.loop_triangles, "loops", np.uint32, 3),
        corner_normals(mesh) if with_normals else None,
    )


def vertex_means(values: Floats, vertices: Indices, count: int) -> Floats:
    """Average the values, or the rows, of each vertex's corners. A loose vertex gets 1."""
    if values.ndim == 2:
        return np.stack([vertex_means(each, vertices, count) for each in values.T], axis=1)
    corners = np.bincount(vertices, minlength=count)
    sums = np.bincount(vertices, values, minlength=count)
    return np.divide(sums, corners, out=np.ones(count), where=corners > 0).astype(np.float32)


def in_domain(values: Floats, mesh: bpy.types.Mesh, given: str, wanted: str) -> Floats:
    """Move values between the domains of a colour attribute, POINT and CORNER."""
    if given == wanted:
        return values
    vertices = corner_vertices(mesh)
    if wanted == "CORNER":
        return values[vertices]
    return vertex_means(values, vertices, len(mesh.vertices))


def evaluated_copy(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bpy.types.Mesh:
    """A new mesh in the file, with the object's modifiers applied."""
    return bpy.data.meshes.new_from_object(
        obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )


def has_same_corners(first: bpy.types.Mesh, second: bpy.types.Mesh) -> bool:
    same = np.array_equal(corner_vertices(first), corner_vertices(second))
    return same and len(first.vertices) == len(second.vertices)
