"""Whether a mesh keeps what is written to it, and reading and writing its colour attributes."""

from __future__ import annotations

import bpy
import numpy as np

from ....model.geometry import Floats
from ....model.remarks import Remark
from ... import srgb
from . import meshes, working_space
from .modes import is_edited_here

# Blender makes these on demand, and would take a colour attribute of that name for its own.
RESERVED = frozenset({"material_index", "sharp_face", "sharp_edge", "uv_seam", "custom_normal"})


def why_read_only(mesh: bpy.types.Mesh) -> Remark | None:
    """Blender accepts a write to these meshes and then loses it."""
    if mesh.library:
        return Remark(
            "linked", "the mesh is linked from another file", "Bake it there, or use Make Local"
        )
    if mesh.override_library:
        return Remark(
            "overridden",
            "the mesh is a library override",
            "Bake it in its own file, or use Make Local",
        )
    sculpted = bpy.context.view_layer.objects.active
    if sculpted and sculpted.use_dynamic_topology_sculpting and sculpted.data == mesh:
        return Remark(
            "dynamic_topology",
            "Dynamic Topology discards colors",
            "Turn Dyntopo off, or leave Sculpt Mode",
        )
    return None


def why_unwritable(obj: bpy.types.Object) -> Remark | None:
    """Why colours written to this object would be lost, with the way to fix it."""
    if obj.data.is_editmode and not is_edited_here(obj):
        return Remark(
            "edited_elsewhere", "the mesh is in Edit Mode in another scene", "Leave that mode first"
        )
    return why_read_only(obj.data)


def read(mesh: bpy.types.Mesh, name: str, domain: str | None = None) -> Floats:
    """Linear channels, (elements, 4), in the attribute's domain unless another is given."""
    stored = mesh.color_attributes[name]
    if _is_converted(stored):
        colors = meshes.column(stored.data, "color_srgb", np.float32, 4)
        colors[:, :3] = srgb.decode(colors[:, :3])
    else:
        colors = meshes.column(stored.data, "color", np.float32, 4)
    return meshes.in_domain(colors, mesh, stored.domain, domain or stored.domain)


def read_colors(mesh: bpy.types.Mesh, name: str, domain: str) -> Floats:
    """(elements, 3) in the working space, as a shader sees them."""
    colors = read(mesh, name, domain)[:, :3]
    is_converted = _is_converted(mesh.color_attributes[name])
    return working_space.from_rec709(colors) if is_converted else colors


def write(mesh: bpy.types.Mesh, name: str, colors: Floats) -> None:
    stored = mesh.color_attributes[name]
    if _is_converted(stored):
        encoded = np.hstack([srgb.encode(colors[:, :3]), colors[:, 3:]]).astype(np.float32)
        stored.data.foreach_set("color_srgb", encoded.ravel())
    else:
        stored.data.foreach_set("color", colors.ravel())
    mesh.update_tag()


def _is_converted(attribute: bpy.types.Attribute) -> bool:
    """Bytes are Rec. 709. In another working space, their `color` mixes the channels."""
    return attribute.data_type == "BYTE_COLOR" and not working_space.is_rec709()
