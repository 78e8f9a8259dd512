"""Colour attributes: which one a bake writes, whether it can, and reading and writing it."""

from __future__ import annotations

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ....model.geometry import Floats
from ....model.maps import joins_paint, label_of
from ....model.remarks import Remark
from ....model.settings import Settings
from ... import srgb
from . import meshes, working_space
from .modes import is_edited_here

_LONGEST_NAME = 63  # bytes; Blender before 5.0 cuts a longer one
# Blender makes these on demand, and would take a colour attribute of that name for its own.
RESERVED = frozenset({"material_index", "sharp_face", "sharp_edge", "uv_seam", "custom_normal"})


def target_name(mesh: bpy.types.Mesh, settings: Settings) -> str:
    """The attribute that a bake with these settings writes on this mesh."""
    if settings.attribute:
        return settings.attribute
    colors = mesh.color_attributes
    if joins_paint(settings) and colors.default_color_name in colors:
        return str(colors.default_color_name)
    return label_of(settings)


def target_domain(mesh: bpy.types.Mesh, settings: Settings) -> str:
    existing = mesh.color_attributes.get(target_name(mesh, settings))
    return str(existing.domain) if existing else settings.domain


def target_type(mesh: bpy.types.Mesh, settings: Settings) -> str:
    existing = mesh.color_attributes.get(target_name(mesh, settings))
    return str(existing.data_type) if existing else settings.data_type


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


def why_name_refused(obj: bpy.types.Object, name: str) -> Remark | None:
    if name in obj.data.color_attributes:
        return None
    if name in obj.vertex_groups:
        return Remark("name_taken", f'"{name}" is a vertex group', "Choose another attribute name")
    if name in obj.data.attributes or name in RESERVED or name.startswith("."):
        return Remark("name_taken", f'"{name}" is not a color attribute', "Choose another name")
    if len(name.encode()) > _LONGEST_NAME:
        return Remark("name_too_long", f"the attribute name is longer than {_LONGEST_NAME} bytes")
    return None


def create(mesh: bpy.types.Mesh, name: str, data_type: str, domain: str, colors: ArrayLike) -> None:
    """Add an attribute. It becomes the render or the active one only where there was none."""
    sets = mesh.color_attributes
    render, active = sets.default_color_name, sets.active_color_name
    render, active = (old if old in sets else name for old in (render, active))
    count = len(sets.new(name, data_type, domain).data)
    sets.default_color_name, sets.active_color_name = render, active
    write(mesh, name, np.broadcast_to(np.asarray(colors, np.float32), (count, 4)))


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
