"""What the add-on stores in a .blend file."""

from __future__ import annotations

import bpy

from ..arrays.settings import DECLARATIONS
from ..scene.roles import ROLES
from .declared import as_property


class VertexAOSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        name: as_property(declaration, options=set()) for name, declaration in DECLARATIONS.items()
    }


CLASSES = (VertexAOSettings,)


def register() -> None:
    bpy.types.Scene.vertex_ao = bpy.props.PointerProperty(type=VertexAOSettings, name="Vertex AO")
    bpy.types.Object.vertex_ao_role = bpy.props.EnumProperty(
        name="Role",
        description="Whether this object is baked, and whether it shades others",
        items=[(role.name, role.label, role.description, role.number) for role in ROLES],
        options=set(),
    )


def unregister() -> None:
    del bpy.types.Object.vertex_ao_role
    del bpy.types.Scene.vertex_ao
