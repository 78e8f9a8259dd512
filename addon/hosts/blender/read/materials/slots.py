"""Gives each corner its place in the image of its material."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....model.geometry import Floats, Indices
from .signals import Coordinates


def placed_uvs(mesh: Any, places: Sequence[Coordinates | None], corner_slots: Indices) -> Floats:
    """Each corner's place in the image of its slot."""
    users: dict[Coordinates, list[int]] = {}
    for slot, at in enumerate(places):
        if at:
            users.setdefault(at, []).append(slot)
    uv_maps = {name: read_uv_map(mesh, name) for name in {at.x.uv_map for at in users}}
    uvs = np.zeros((len(corner_slots), 2), np.float32)
    for at, slots in users.items():
        corners = np.isin(corner_slots, slots)
        rows = np.array([at.x.row, at.y.row], np.float32)
        with np.errstate(all="ignore"):
            uvs[corners] = uv_maps[at.x.uv_map][corners] @ rows[:, :2].T + rows[:, 2]
    return np.nan_to_num(uvs, copy=False, posinf=0, neginf=0)


def read_uv_map(mesh: Any, name: str) -> Floats:
    """A UV map that the mesh lacks is all zeros, as in a render."""
    uvs = np.zeros((len(mesh.loops), 2), np.float32)
    for layer in mesh.uv_layers:
        if layer.name == name or (not name and layer.active_render):
            layer.uv.foreach_get("vector", uvs.ravel())
    return uvs
