"""Gives each triangle its material, and each corner its place in that material's alpha image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....model.geometry import Floats, Indices, Material, Materials
from ...data import meshes
from .cache import OPAQUE, MaterialCache
from .signals import Coordinates


def materials_of(mesh: Any, materials: Sequence[Any], cache: MaterialCache) -> Materials | None:
    """The materials of `mesh.loop_triangles`, or None if all are opaque and two-sided."""
    readings = [cache.reading(material) for material in materials]
    culled = [bool(material and material.use_backface_culling) for material in materials]
    if not any(culled) and all(reading.opaque for reading in readings):
        return None
    face_slots = meshes.face_slots(mesh, len(readings))
    used = np.bincount(face_slots, minlength=len(readings)) > 0
    readings = [reading if used[slot] else OPAQUE for slot, reading in enumerate(readings)]
    if not (used & culled).any() and all(reading.opaque for reading in readings):
        return None
    sizes, places = meshes.column(mesh.polygons, "loop_total", np.int32), [r.at for r in readings]
    return Materials(
        tuple(map(Material, (reading.alpha for reading in readings), culled)),
        face_slots.repeat(sizes - 2),
        placed_uvs(mesh, places, face_slots.repeat(sizes)) if any(places) else None,
    )


def placed_uvs(mesh: Any, places: Sequence[Coordinates | None], corner_slots: Indices) -> Floats:
    """Each corner's place in the image of its slot."""
    users: dict[Coordinates, list[int]] = {}
    for slot, at in enumerate(places):
        if at:
            users.setdefault(at, []).append(slot)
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
