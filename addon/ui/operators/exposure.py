"""The button that picks one exposure for a level."""

from __future__ import annotations

from dataclasses import replace

import bpy

from ...hosts.blender.write.exposure import fit_exposure
from ...model.errors import BakeError
from ...model.maps import is_light
from ...model.remarks import quoted
from ...model.settings import DECLARATIONS, Settings
from ..declared import as_property
from ..headlines import withdraw
from ..session import session


class OBJECT_OT_fit_vertex_ao_exposure(bpy.types.Operator):
    bl_idname = "object.fit_vertex_ao_exposure"
    bl_label = "Fit Exposure"
    bl_description = (
        "Give all of the scene's baked light one exposure, at which only highlights are above 1"
    )
    bl_options = {"UNDO"}
    __annotations__ = {
        "attribute": as_property(
            replace(DECLARATIONS["attribute"], description="Color attribute that holds the light"),
            options={"SKIP_SAVE"},
        )
    }

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        cls.poll_message_set("A bake is running")
        return session.running is None

    def execute(self, context: bpy.types.Context) -> set[str]:
        panel = context.scene.vertex_ao
        is_given = self.properties.is_property_set("attribute") or not is_light(panel)
        name = self.attribute if is_given else panel.attribute
        try:
            exposure, toned = fit_exposure(Settings(map="LIGHT", attribute=name))
        except BakeError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        with session.loading():
            panel.exposure = exposure
        withdraw("clipped")
        self.report({"INFO"}, f"The exposure is now {exposure:.1f}")
        if toned.refused:
            text = "Painted since the bake or not writable, and so left alone"
            self.report({"WARNING"}, f"{text}: {quoted(toned.refused)}")
        return {"FINISHED"}
