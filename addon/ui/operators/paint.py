"""The operator that brings back the paint that bakes replaced."""

from __future__ import annotations

import bpy

from ...hosts.blender.data import paint
from ...hosts.blender.select import plan
from ..windows import chosen_objects
from .baking import REFUSALS, MeshOperator


class OBJECT_OT_restore_vertex_ao_paint(MeshOperator):
    bl_idname = "object.restore_vertex_ao_paint"
    bl_label = "Restore Paint"
    bl_description = "Give the selected objects back the paint that bakes replaced"

    def execute(self, context: bpy.types.Context) -> set[str]:
        objects = plan.chosen(chosen_objects(context), context.scene.vertex_ao)
        try:
            names, remarks = paint.restore(objects)
        except REFUSALS as error:
            return self.refuse(error)
        self.report({"INFO"}, f"Restored paint on {len(names)} object{'s' * (len(names) != 1)}")
        for remark in remarks:
            self.report({"WARNING"}, str(remark))
        return {"FINISHED"}


CLASSES = (OBJECT_OT_restore_vertex_ao_paint,)
