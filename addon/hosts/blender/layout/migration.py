"""Reads the stamps of the copies that release 0.2.0 made.

Those are checksums of a list of fields. What the list left out is compared with the source.
"""

from __future__ import annotations

import zlib
from typing import Any

import bpy
import numpy as np

from ..data import attribute_arrays, attributes, authorship, meshes
from ..data.fingerprint import checksum
from ..data.hidden import HiddenFields
from ..data.paint import keeps_paint
from ..data.roles import role_of
from . import contents, copies
from .copies import COPY

# fmt: off
_STAMPED = (
    "color", "pass_index", "display_type", "empty_display_type", "empty_display_size",
    "visible_camera", "visible_diffuse", "visible_glossy", "visible_transmission",
    "visible_volume_scatter", "visible_shadow", "is_holdout", "is_shadow_catcher",
)
# fmt: on
_NORMAL_STEPS = 61


def is_edited(copy: bpy.types.Object) -> bool:
    record = copy[COPY]
    if "state" not in record:  # its bake failed before it was stamped
        return False
    slots = enumerate(copy.material_slots)
    links = {str(index): slot.material for index, slot in slots if slot.material}
    if links != {slot: material for slot, material in record["links"].items() if material}:
        return True
    if record["state"] != _state(copy):
        return True
    sources = copies.sources_of(copy) if record["key"] == "" else ()
    return any(_has_more(copy, source) for source in sources)


def _has_more(copy: bpy.types.Object, source: bpy.types.Object) -> bool:
    """Whether the copy has something that the stamp left out, and that its source lacks."""
    actions = [obj.animation_data and obj.animation_data.action for obj in (copy, source)]
    parent = copy.parent and next(iter(copies.sources_of(copy.parent)), copy.parent)
    if parent not in {None, source.parent} or actions[0] not in {None, actions[1]}:
        return True
    if role_of(copy) not in {"AUTO", role_of(source)}:
        return True
    if copy.type != "MESH" or source.type != "MESH" or source.modifiers:
        return False
    return not _extras(copy) <= _extras(source)


def _extras(obj: bpy.types.Object) -> set[str]:
    mesh = obj.data
    names = [*obj.vertex_groups.keys(), *mesh.uv_layers.keys(), *contents.custom_properties(mesh)]
    kept = [name for name in mesh.attributes.keys() if keeps_paint(name)]  # noqa: SIM118
    return {*names, *(name for name in kept if "stroke" in name or COPY not in obj)}


def _state(copy: bpy.types.Object) -> str:
    custom = contents.custom_properties(copy)
    place = np.array(() if copy.animation_data else copy.matrix_basis, np.float64).round(5) + 0.0
    values = [
        [_plain(getattr(copy, name)) for name in _STAMPED],
        sorted(
            (n, _plain(value)) for n, value in custom.items() if n not in copy.bl_rna.properties
        ),
        [each.type for each in (*copy.modifiers, *copy.constraints)],
        place.tolist(),
        _mesh_state(copy.data) if copy.type == "MESH" else None,
    ]
    return f"{zlib.crc32(repr(values).encode()):08x}"


def _mesh_state(stored: bpy.types.Mesh) -> str:
    with contents.readable(stored) as mesh:
        sums = [len(mesh.polygons)]
        for name in sorted(mesh.attributes.keys(), key=attribute_arrays.plain_name):
            if not attribute_arrays.is_layer(name) and name not in {".corner_vert", "position"}:
                continue
            if name in mesh.color_attributes:
                values = attributes.read(mesh, name)
                values[authorship.is_baked(HiddenFields(mesh, name), "RGBA")] = -1
            else:
                values = attribute_arrays.read(mesh.attributes[name])
            if values.any():
                sums.append(checksum(values))
        if mesh.has_custom_normals:
            sums.append(checksum((meshes.corner_normals(mesh) * _NORMAL_STEPS).round() + 0.0))
        sums.append(len(mesh.shape_keys.key_blocks) if mesh.shape_keys else 0)
    return f"{checksum(np.array(sums, np.int64)):08x}"


def _plain(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return None
    if isinstance(value, str | bytes | int | float | None):
        return value
    if hasattr(value, "items"):
        return sorted((name, _plain(each)) for name, each in value.items())
    return [_plain(each) for each in value]
