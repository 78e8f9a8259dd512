"""Vertex AO: bake ambient occlusion into a colour attribute.

Whatever needs bpy or numpy is imported on first use. So this module imports without Blender, and
the command can start its worker at once.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import bpy

    from .baking.occlusion import occlusion
    from .model.errors import BakeError
    from .model.report import Report

__all__ = [
    "BakeError",
    "Report",
    "bake",
    "bake_to_copy",
    "occlusion",
    "register",
    "stale",
    "unregister",
]

# Blender reads this where the package is on the path; an extension has its manifest.
bl_info = {"name": "Vertex AO", "blender": (4, 2, 13), "category": "Object"}
_HOMES = {"BakeError": ".model.errors", "Report": ".model.report", "occlusion": ".baking.occlusion"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def bake(objects: Iterable[bpy.types.Object], **settings: Any) -> Report:
    """Bake `objects` in the current scene, whatever is selected and whatever the panel says.

    Raises `BakeError` if nothing could be baked, and ValueError or TypeError for a wrong setting.
    """
    from .hosts.blender.bake import Bake
    from .model.settings import Settings

    return Bake(objects, Settings(**settings)).finish(check=False)


def bake_to_copy(objects: Iterable[bpy.types.Object], **settings: Any) -> Report:
    """Like `bake`, onto copies that then show in place of `objects`. The report names the copies.

    Objects that have copies, and the copies themselves, have those updated.
    """
    from .hosts.blender.bake import Bake, Recipient
    from .model.settings import Settings

    return Bake(objects, Settings(**settings), Recipient.COPIES).finish(check=False)


def stale() -> list[str]:
    """The names of the objects in the current scene whose stored bake is out of date."""
    from .hosts.blender import update

    return update.stale()


def register() -> None:
    from . import ui

    ui.register()


def unregister() -> None:
    from . import ui

    ui.unregister()
