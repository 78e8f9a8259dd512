"""The operators that put the bake into materials and take it out again."""

from __future__ import annotations

import bpy

from ...hosts.blender.data.shader_group import MESH_MARK
from ...hosts.blender.data.simulations import caches_kept
from ...hosts.blender.layout import edits
from ...hosts.blender.select import plan
from ...hosts.blender.write import shader_nodes
from ...model.remarks import counted
from ..declared import operator_properties, operator_settings
from ..windows import chosen_objects
from .baking import MeshOperator


class OBJECT_OT_use_vertex_ao_in_material(MeshOperator):
    bl_idname = "object.use_vertex_ao_in_material"
    bl_label = "Use Vertex AO in Material"
    bl_description = (
        "Add nodes that multiply the base color by the baked channel in EEVEE and Cycles. "
        "Baked light shows unlit"
    )
    __annotations__ = operator_properties(("map", "destination", "attribute", "channel"))

    def _run(self, context: bpy.types.Context) -> None:
        settings = operator_settings(self, context.scene)
        if settings.pack:
            raise ValueError("A pack holds several maps. Turn it off, and name the channel")
        objects = plan.chosen(chosen_objects(context), settings)
        with caches_kept(), edits.not_counted({obj.data for obj in objects}):
            count, skipped = shader_nodes.add(objects, settings)
        self.report({"INFO"}, f"The bake is in {counted(count, 'material')}")
        for remark in skipped:
            self.report({"WARNING"}, f"Skipped {remark}")


class OBJECT_OT_remove_vertex_ao_from_material(MeshOperator):
    bl_idname = "object.remove_vertex_ao_from_material"
    bl_label = "Remove Vertex AO from Material"
    bl_description = "Take the bake out of the selected objects' materials, and restore links"

    def execute(self, context: bpy.types.Context) -> set[str]:
        objects = plan.chosen(chosen_objects(context), context.scene.vertex_ao)
        with edits.not_counted({mesh for mesh in bpy.data.meshes if MESH_MARK in mesh}):
            count = shader_nodes.remove(objects)
        self.report({"INFO"}, f"Removed the bake from {counted(count, 'material')}")
        return {"FINISHED" if count else "CANCELLED"}
