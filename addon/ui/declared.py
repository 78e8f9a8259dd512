"""Blender properties made from the declared settings, and the way back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ..model.declaration import Declaration, EnumItem
from ..model.settings import DECLARATIONS, UNLIMITED, Settings
from . import renames


def enum_items(choices: Iterable[EnumItem]) -> list[tuple[str, str, str, int]]:
    return [(choice.name, choice.label, choice.description, choice.number) for choice in choices]


def as_property(declaration: Declaration, **options: Any) -> Any:
    default = declaration.default
    options.update(name=declaration.label, description=declaration.description, default=default)
    if declaration.choices:
        return bpy.props.EnumProperty(items=enum_items(declaration.choices), **options)
    if isinstance(default, str):
        return bpy.props.StringProperty(**options)
    if isinstance(default, bool):
        return bpy.props.BoolProperty(**options)
    if isinstance(default, tuple) and isinstance(default[0], bool):
        options.update(size=len(default), subtype=declaration.subtype)
        return bpy.props.BoolVectorProperty(**options)
    # Blender would save an infinite value in a preset as a name that it cannot load.
    maximum = min(declaration.maximum, UNLIMITED * 10)
    minimum = 0 if declaration.zero_is_automatic else declaration.minimum
    options.update(min=minimum, max=maximum, subtype=declaration.subtype)
    if isinstance(default, tuple):
        # Vectors have no subtype for these.
        subtypes = {
            "DISTANCE": {"subtype": "NONE", "unit": "LENGTH"},
            "FACTOR": {"subtype": "NONE"},
        }
        options.update(subtypes.get(declaration.subtype, {}))
        return bpy.props.FloatVectorProperty(size=len(default), **options)
    if isinstance(default, int):
        return bpy.props.IntProperty(**options)
    return bpy.props.FloatProperty(precision=3, **options)


def operator_properties(names: Iterable[str]) -> dict[str, Any]:
    """Properties that Blender forgets after each call, so that the panel fills in the rest."""
    return {name: as_property(DECLARATIONS[name], options={"SKIP_SAVE"}) for name in names}


def panel_settings(scene: bpy.types.Scene, **overrides: Any) -> Settings:
    renames.follow()
    panel = scene.vertex_ao
    return Settings.from_stored({name: getattr(panel, name) for name in DECLARATIONS}, **overrides)


def operator_settings(operator: bpy.types.Operator, scene: bpy.types.Scene) -> Settings:
    """The settings that were passed to `operator`, and the panel's for the others."""
    passed = operator.properties
    names = DECLARATIONS.keys() & set(passed.keys())
    return panel_settings(scene, **{name: getattr(passed, name) for name in names})
