"""Vertex AO: bake ambient occlusion into a colour attribute.

This module imports without Blender; whatever needs bpy is imported on first use.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .baking.occlusion import occlusion
from .model.errors import BakeError
from .model.report import Report
from .model.settings import Settings

if TYPE_CHECKING:
    import bpy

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


def bake(objects: Iterable[bpy.types.Object], **settings: Any) -> Report:
    """Bake `objects` in the current scene, whatever is selected and whatever the panel says.

    Raises `BakeError` if nothing could be baked, and ValueError or TypeError for a wrong setting.
    """
    from .hosts.blender.bake import Bake

    return Bake(objects, Settings(**settings)).finish(check=False)


def bake_to_copy(objects: Iterable[bpy.types.Object], **settings: Any) -> Report:
    """Like `bake`, onto copies that then show in place of `objects`. The report names the copies.

    Objects that have copies, and the copies themselves, have those updated.
    """
    from .hosts.blender.bake import Bake, Recipient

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
