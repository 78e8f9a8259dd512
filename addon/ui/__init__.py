"""Properties, operators, panels and viewport overlays."""

from __future__ import annotations

import re

import bpy

from . import command, events, properties
from .operators import (
    automatic,
    baking,
    copies,
    distance,
    export,
    exposure,
    materials,
    report,
    stored,
)
from .panels import main, menus, presets, progress, sections
from .panels import stored as stored_panel

_OPERATORS = (automatic, baking, copies, distance, export, exposure, materials, report, stored)
# Blender's way of naming tells the classes to register from their bases. Panels show in this order.
_CLASSES = [
    each
    for module in (properties, *_OPERATORS, presets, main, stored_panel, sections)
    for name, each in vars(module).items()
    if re.match("[A-Z_]+_[MOP]T_|VertexAO", name) and each.__module__ == module.__name__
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
