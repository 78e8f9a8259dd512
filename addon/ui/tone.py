"""Makes the stored bakes of the selection follow the tone sliders."""

from __future__ import annotations

import bpy

from ..hosts.blender.write.retone import retone, stored_tones
from .session import session
from .windows import chosen_objects


def is_live(context: bpy.types.Context) -> bool:
    return bool(stored_tones(context.scene.vertex_ao, chosen_objects(context)))


def follow(panel: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    if not (session.running or session.loading_settings) and panel.id_data == context.scene:
        session.untoned = retone(panel, chosen_objects(context)).refused
