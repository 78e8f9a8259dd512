"""Makes the last bake follow the tone sliders."""

from __future__ import annotations

import dataclasses

import bpy

from ..arrays.settings import DECLARATIONS
from .session import session
from .windows import chosen_objects

NAMES = tuple(name for name, declaration in DECLARATIONS.items() if declaration.section == "Tone")


def is_live(context: bpy.types.Context) -> bool:
    raw = session.raw
    return bool(raw and raw.covers(context.scene.vertex_ao, chosen_objects(context)))


def follow(panel: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    raw = session.raw
    if raw is None or session.running or session.loading_preset or panel.id_data != context.scene:
        return
    changes = {name: getattr(panel, name) for name in ("attribute", "channel", *NAMES)}
    settings = dataclasses.replace(raw.settings, **changes)
    session.stale = raw.retone(settings, chosen_objects(context)).stale
