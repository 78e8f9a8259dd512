"""Gives each triangle its material's alpha, and each corner its place in that alpha's image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....arrays.geometry import Floats, Indices, Opacity
from .cache import MaterialCache, Reading
from .signals import Coordinates


def opacity_of(mesh: Any, materials: Sequence[Any], cache: MaterialCache) -> Opacity | None:
    """The opacity of `mesh.loop_triangles` under these slots' materials. None if all are opaque."""
    readings = [cache.reading(material) for material in materials]
    if all(reading.opaque for reading in readings):
        return None
    face_slots = _face_slots(mesh, len(readings))
    used = np.flatnonzero(np.bincount(face_slots))
    if all(readings[slot].opaque for slot in used):
        return None
    face_sizes = np.empty(len(face_slots), np.int32)
    mesh.polygons.foreach_get("loop_total", face_sizes)
    return Opacity(
        alphas=tuple(reading.alpha for reading in readings),
        triangle_alphas=np.repeat(face_slots, face_sizes - 2),
        uvs=_uvs(mesh, readings, np.repeat(face_slots, face_sizes)),
    )


def _face_slots(mesh: Any, slot_count: int) -> Indices:
    slots = np.zeros(len(mesh.polygons), np.int32)
    if attribute := mesh.attributes.get("material_index"):
        attribute.data.foreach_get("value", slots)
    return slots.clip(0, slot_count - 1).astype(np.uint32)


def _uvs(mesh: Any, readings: Sequence[Reading], corner_slots: Indices) -> Floats | None:
    users: dict[Coordinates, list[int]] = {}
    for slot, reading in enumerate(readings):
        if reading.at:
            users.setdefault(reading.at, []).append(slot)
    if not users:
        return None
    uv_maps = {name: _uv_map(mesh, name) for name in {at.x.uv_map for at in users}}
    uvs = np.zeros((len(corner_slots), 2), np.float32)
    for at, slots in users.items():
        corners = np.isin(corner_slots, slots)
        rows = np.array([at.x.row, at.y.row], np.float32)
        with np.errstate(all="ignore"):
            uvs[corners] = uv_maps[at.x.uv_map][corners] @ rows[:, :2].T + rows[:, 2]
    return np.nan_to_num(uvs, copy=False, posinf=0, neginf=0)


def _uv_map(mesh: Any, name: str) -> Floats:
    """A UV map that the mesh lacks is all zeros, as in a render."""
    uvs = np.zeros((len(mesh.loops), 2), np.float32)
    for layer in mesh.uv_layers:
        if layer.name == name or (not name and layer.active_render):
            layer.uv.foreach_get("vector", uvs.ravel())
    return uvs
