"""Makes the last bake follow the tone sliders."""

from __future__ import annotations

import bpy

from .session import session
from .windows import chosen_objects


def is_live(context: bpy.types.Context) -> bool:
    raw = session.raw
    return bool(raw and raw.covers(context.scene.vertex_ao, chosen_objects(context)))


def follow(panel: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    raw = session.raw
    if raw is None or session.running or session.loading_preset or panel.id_data != context.scene:
        return
    session.stale = raw.retone(panel, chosen_objects(context)).stale
