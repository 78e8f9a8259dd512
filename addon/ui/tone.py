"""Makes the stored bake that the panel shows follow the tone sliders, whatever is selected."""

from __future__ import annotations

from typing import Any

import bpy

from ..hosts.blender.data.records import Record
from ..hosts.blender.write.retone import retone, stored_tones
from ..model.maps import is_light
from ..model.report import Report
from .deferred import Deferred
from .headlines import withdraw
from .session import session


def shown(scene: bpy.types.Scene) -> dict[bpy.types.Object, Record]:
    """The objects of the stored bake that the panel shows.

    It is the chosen one, if that has the panel's map, attribute and channel, or else all that have.
    """
    found = stored_tones(scene.vertex_ao, scene.objects)
    return {
        obj: record for obj, record in found.items() if record.bake == session.chosen_bake
    } or found


def choose(bake: str) -> None:
    session.chosen_bake = bake
    Deferred.scene_changed()


def choose_baked(scene: bpy.types.Scene, report: Report) -> None:
    """Show the bake that was just made. Light that is baked room by room needs one exposure."""
    names = set(() if is_light(report.settings) else report.baked)
    found = stored_tones(report.settings, (obj for obj in scene.objects if obj.name in names))
    choose(next((record.bake for record in found.values()), ""))


def follow(name: str, panel: Any, context: bpy.types.Context) -> None:
    """Only the setting `name` changes, so several bakes keep their other differences."""
    if session.running or session.loading_settings or panel.id_data != context.scene:
        return
    session.untoned = retone(panel, shown(context.scene), [name]).refused
    if name == "exposure":
        withdraw("clipped")
