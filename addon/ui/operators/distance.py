"""The distance that the next bake will use."""

from __future__ import annotations

from contextlib import suppress

import bpy

from ...arrays.settings import Settings
from ...scene.read.gather import survey_distances
from ...scene.report import BakeError
from ..declared import panel_settings
from ..deferred import Deferred, Pending
from ..windows import chosen_objects


def _start(objects: list[bpy.types.Object], settings: Settings) -> Pending[tuple[float, float]]:
    survey = survey_distances(objects, settings)
    return Pending(survey, survey.distances)


_distances: Deferred[tuple[float, float]] = Deferred(_start, "UI", "WINDOW")


def automatic(context: bpy.types.Context) -> tuple[float, float]:
    """The shortest and the longest distance that a bake would choose, or zeros if not known."""
    return _distances.get(context) or (0.0, 0.0)


def length_text(scene: bpy.types.Scene, length: float) -> str:
    """A length in world units, as the scene's fields show it."""
    units = scene.unit_settings
    if units.system == "NONE":
        return f"{length:.3g}"
    return bpy.utils.units.to_string(
        units.system, "LENGTH", length * units.scale_length, precision=3
    )


class OBJECT_OT_pin_vertex_ao_distance(bpy.types.Operator):
    bl_idname = "object.pin_vertex_ao_distance"
    bl_label = "Pin Distance"
    bl_description = (
        "Keep the automatic distance of the selected objects, so that pieces baked apart match. "
        "Click again to go back to automatic"
    )
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        panel = context.scene.vertex_ao
        if panel.distance:
            panel.distance = 0
            return {"FINISHED"}
        settings = panel_settings(context.scene)
        with suppress(BakeError):
            panel.distance = survey_distances(chosen_objects(context), settings).distances()[1]
        if not panel.distance:
            self.report({"ERROR"}, "Select a mesh object to take the distance from")
            return {"CANCELLED"}
        return {"FINISHED"}


CLASSES = (OBJECT_OT_pin_vertex_ao_distance,)
