"""The per-object role, which overrides every automatic rule."""

from __future__ import annotations

import bpy

from ...arrays.declaration import Choice

PROPERTY = "vertex_ao_role"  # an enum on Object, which the interface registers
ROLES = (
    Choice("AUTO", 0, "Automatic", "Decide from the object's name, visibility and materials"),
    Choice("BAKE_AND_CAST", 1, "Bake and Cast", "Baked when selected, and always shades others"),
    Choice("CAST_ONLY", 2, "Cast Only", "Never baked, and shades others even when hidden"),
    Choice("BAKE_ONLY", 3, "Bake Only", "Baked when selected, and shades only itself"),
    Choice("IGNORE", 4, "Ignore", "Never baked, and shades nothing"),
)
ALWAYS_CASTS = frozenset({"BAKE_AND_CAST", "CAST_ONLY"})
NEVER_BAKED = frozenset({"CAST_ONLY", "IGNORE"})

_NAMES = {role.number: role.name for role in ROLES}


def role_of(obj: bpy.types.Object) -> str:
    """The stored role, which a script honours without registering the add-on."""
    # Blender 5.0 moved the values of registered properties out of the custom properties.
    stored = obj.bl_system_properties_get() if bpy.app.version >= (5, 0) else obj
    return _NAMES.get(stored.get(PROPERTY, 0), "AUTO") if stored is not None else "AUTO"
