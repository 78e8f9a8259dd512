"""Finds where the base colour of a mesh may step from one face to the next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import Floats
from .....model.seams import seam_keys
from ...data import attributes, meshes
from .paint import Paint
from .slots import read_uv_map
from .surfaces import Quotient


class Seams(NamedTuple):
    """What the colour of one slot is looked up by. An empty name is that of what renders."""

    material: int  # the first slot that has the same one
    uv_maps: frozenset[str]
    attributes: frozenset[str]


def seams_of(material: int, color: Paint | Quotient) -> Seams:
    if isinstance(color, Quotient):
        return Seams(material, frozenset(color.query.uv_maps), frozenset(color.query.attributes))
    at = color.picture and color.picture.at
    names = [] if color.attribute is None else [color.attribute]
    return Seams(material, frozenset(axis.uv_map for axis in at or ()), frozenset(names))


def keys_of(mesh: Any, slots: Sequence[Seams]) -> Floats:
    sizes = meshes.column(mesh.polygons, "loop_total", np.int32)
    corner_slots = meshes.face_slots(mesh, len(slots)).repeat(sizes)
    keys = np.zeros((len(corner_slots), 3), np.float32)
    for slot in np.unique(corner_slots).tolist():
        material, uv_maps, names = slots[slot]
        painted = sorted(name or mesh.color_attributes.default_color_name for name in names)
        layers = [read_uv_map(mesh, name) for name in sorted(uv_maps)]
        layers += [
            attributes.read_colors(mesh, name, "CORNER")
            for name in painted
            if name in mesh.color_attributes
        ]
        corners = np.flatnonzero(corner_slots == slot)
        keys[corners] = seam_keys(len(corners), material, (each[corners] for each in layers))
    return keys
