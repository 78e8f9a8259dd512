"""Properties, operators, panels and viewport overlays."""

from __future__ import annotations

import bpy

from . import command, events, properties
from .operators import automatic, baking, copies, distance, export, materials, paint, report, stored
from .panels import menus, presets, progress, sections

_CLASSES = [
    cls
    for module in (
        properties,
        automatic,
        baking,
        copies,
        distance,
        export,
        materials,
        paint,
        report,
        stored,
        presets,
        sections,
    )
    for cls in module.CLASSES
]
_HOOKS = (properties, events, menus, presets, progress, command)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _HOOKS:
        module.register()


def unregister() -> None:
    for module in reversed(_HOOKS):
        module.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
