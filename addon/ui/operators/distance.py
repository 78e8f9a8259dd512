"""The distance that the next bake will use."""

from __future__ import annotations

from contextlib import suppress

import bpy

from ...hosts.blender.read.gather import survey_distances
from ...hosts.blender.stored.portion import kept_distance
from ...model.errors import BakeError
from ...model.settings import UNLIMITED, Settings
from ..declared import panel_settings
from ..deferred import Deferred, Pending
from ..windows import chosen_objects

_WITHOUT_OBJECTS = 1.0


def _start(
    objects: list[bpy.types.Object], settings: Settings
) -> tuple[float, float] | Pending[tuple[float, float]]:
    if kept := kept_distance(objects, settings):
        return kept, kept
    survey = survey_distances(objects, settings)
    return Pending(survey, survey.distances)


_distances: Deferred[tuple[float, float]] = Deferred(_start, "UI", "WINDOW")


def automatic(context: bpy.types.Context) -> tuple[float, float]:
    """The shortest and the longest distance that a bake would choose, or zeros if not known."""
    return _distances.get(context) or (0.0, 0.0)


def length_text(scene: bpy.types.Scene, length: float) -> str:
    """A length in world units, as the scene's fields show it."""
    if length >= UNLIMITED:
        return "Unlimited"
    units = scene.unit_settings
    if units.system == "NONE":
        return f"{length:.3g}"
    return bpy.utils.units.to_string(
        units.system, "LENGTH", length * units.scale_length, precision=3
    )


class OBJECT_OT_pin_vertex_ao_distance(bpy.types.Operator):
    bl_idname = "object.pin_vertex_ao_distance"
    bl_label = "Distance"
    bl_description = (
        "How far away a surface still shades. Click to switch between Auto and a number that you "
        "can change, which starts from the automatic one"
    )
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        panel = context.scene.vertex_ao
        if panel.distance:
            panel.distance = 0
            return {"FINISHED"}
        settings = panel_settings(context.scene)
        with suppress(BakeError):
            objects = chosen_objects(context)
            kept = kept_distance(objects, settings)
            panel.distance = kept or survey_distances(objects, settings).distances()[1]
        panel.distance = panel.distance or _WITHOUT_OBJECTS
        return {"FINISHED"}
