"""Properties, operators, panels and viewport overlays."""

from __future__ import annotations

import bpy

from . import baking, properties
from .session import session

_CLASSES = (*properties.CLASSES, *baking.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.register()


def unregister() -> None:
    session.clear()
    properties.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
