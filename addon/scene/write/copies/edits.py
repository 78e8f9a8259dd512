"""Tells whether the user has changed a copy since the bake left it."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ....arrays.geometry import Doubles
from ...read import attribute_arrays, meshes
from ...read.fingerprint import checksum
from ...select import copies
from ...select.copies import COPY
from .. import attributes, authorship
from ..hidden import HiddenFields
from .objects import FOLLOWED, own_properties

_NORMAL_STEPS = 61


def mesh_state(mesh: bpy.types.Mesh) -> str:
    """A checksum of all that the mesh holds, except the values that a bake wrote."""
    sums = [len(mesh.polygons)]
    for name in sorted(mesh.attributes.keys(), key=attribute_arrays.plain_name):
        if not attribute_arrays.is_layer(name) and name not in {".corner_vert", "position"}:
            continue
        if name in mesh.color_attributes:
            values = attributes.read(mesh, name)
            values[authorship.is_baked(HiddenFields(mesh, name), "RGBA")] = -1
        else:
            values = attribute_arrays.read(mesh.attributes[name])
        if values.any():  # Edit Mode adds and drops attributes that hold only zeros
            sums.append(checksum(values))
    if mesh.has_custom_normals:  # rounded, since each Blender stores them in its own way
        sums.append(checksum((meshes.corner_normals(mesh) * _NORMAL_STEPS).round() + 0.0))
    sums.append(len(mesh.shape_keys.key_blocks) if mesh.shape_keys else 0)
    return f"{checksum(np.array(sums, np.int64)):08x}"


def stamp(made: Iterable[bpy.types.Object]) -> None:
    """Record the present state of these copies as the bake's own."""
    states = _MeshStates()
    for copy in made:
        record = copy[COPY]
        record["name"], record["state"] = copy.name, _state(copy, states)
        record["links"], record["shape"] = _links(copy), _shape(copy)


def is_reshaped(copy: bpy.types.Object) -> bool:
    """Whether the user has moved it or its vertices, so that it shades unlike its source."""
    return "shape" in copy[COPY] and copy[COPY]["shape"] != _shape(copy)


def _place(copy: bpy.types.Object) -> Doubles:
    """Blender 5 hands a matrix over as singles and 4 as doubles, which must give one checksum."""
    return np.array(() if copy.animation_data else copy.matrix_basis, np.float64).round(5) + 0.0


def _shape(copy: bpy.types.Object) -> str:
    points = [meshes.positions(copy.data)] if copy.type == "MESH" else []
    return f"{checksum(_place(copy), *points):08x}{len(copy.modifiers)}"


def edited(candidates: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """Call it in Object Mode. Renaming a copy, hiding it and changing its tone do not count."""
    states = _MeshStates()
    return [
        copy
        for copy in candidates
        if "state" in copy[COPY]  # a bake of 0.2.0 could fail before it stamped its copies
        and (copy[COPY]["state"] != _state(copy, states) or _is_relinked(copy))
    ]


class _MeshStates(dict[bpy.types.Mesh, str]):
    def __missing__(self, mesh: bpy.types.Mesh) -> str:
        return self.setdefault(mesh, mesh_state(mesh))


def _state(copy: bpy.types.Object, states: _MeshStates) -> str:
    # In Blender 4, a group such as Cycles' appears among these as soon as a panel shows it.
    custom = {n: v for n, v in own_properties(copy).items() if n not in copy.bl_rna.properties}
    values = [
        [_plain(getattr(copy, name)) for name in FOLLOWED],
        sorted((name, _plain(value)) for name, value in custom.items()),
        [each.type for each in (*copy.modifiers, *copy.constraints)],
        _place(copy).tolist(),
        states[copy.data] if copy.type == "MESH" else None,
    ]
    return f"{zlib.crc32(repr(values).encode()):08x}"


def _plain(value: Any) -> Any:
    """A value whose text does not depend on memory addresses or on the names of data-blocks."""
    if isinstance(value, bpy.types.ID):
        return None
    if isinstance(value, str | bytes | int | float | None):
        return value
    if hasattr(value, "items"):
        return sorted((name, _plain(each)) for name, each in value.items())
    return [_plain(each) for each in value]


def _links(copy: bpy.types.Object) -> dict[str, bpy.types.ID]:
    slots = enumerate(copy.material_slots)
    return {str(index): slot.material for index, slot in slots if slot.material}


def _is_relinked(copy: bpy.types.Object) -> bool:
    recorded = {slot: material for slot, material in copy[COPY]["links"].items() if material}
    return recorded != _links(copy)


def standing_alone(
    existing: Iterable[bpy.types.Object], changed: Iterable[bpy.types.Object]
) -> list[bpy.types.Object]:
    """The changed copies and, since a join cannot be taken apart, all from the same join."""
    changed = set(changed)
    held = copies.all_sources(filter(copies.is_joined, changed))
    return [
        copy for copy in existing if copy in changed or not held.isdisjoint(copies.sources_of(copy))
    ]
