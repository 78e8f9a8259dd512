"""Values on a data-block that need no registered add-on, and that Blender does not list."""

from __future__ import annotations

from typing import Any

import bpy

# Blender 5.0 moved the values of registered properties out of the custom properties.
_SEPARATE = bpy.app.version >= (5, 0)


def read(block: bpy.types.ID, name: str) -> Any:
    """The stored value of a registered property, or None if it has none."""
    stored = block.bl_system_properties_get() if _SEPARATE else block
    return None if stored is None else stored.get(name)


def write(block: bpy.types.ID, name: str, value: Any) -> None:
    """Store the value of a registered property. None removes it."""
    store(block.bl_system_properties_get(do_create=True) if _SEPARATE else block, name, value)


def store(owner: Any, name: str, value: Any) -> None:
    """The same for a custom property of a data-block or a group."""
    if value is None:
        owner.pop(name, None)
    else:
        owner[name] = value


def registered(block: bpy.types.ID) -> dict[str, Any]:
    """All that is stored apart from the custom properties."""
    stored = block.bl_system_properties_get() if _SEPARATE else None
    return {} if stored is None else dict(stored.items())
