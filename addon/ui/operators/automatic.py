"""The button that switches a number between automatic and the artist's own."""

from __future__ import annotations

from typing import Any

import bpy

# The settings for which 0 is automatic, and the value that the artist starts from.
STARTS = {
    "rays": 64,
    "views": 256,
    "threads": 1,
    "offset": 0.001,
    "tile_size": 1,
    "pack_distance": 1,
    "miss_length": 1,
    "normal_length": 0.1,
}


def _group(scene: bpy.types.Scene, name: str) -> Any:
    return scene.vertex_ao if hasattr(scene.vertex_ao, name) else scene.vertex_ao_display


class SCENE_OT_vertex_ao_automatic(bpy.types.Operator):
    bl_idname = "scene.vertex_ao_automatic"
    bl_label = "Automatic"
    bl_description = "Switch between Auto and a number"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {
        "setting": bpy.props.EnumProperty(
            description="Which setting", items=[(name, name, "") for name in STARTS]
        ),
        "index": bpy.props.IntProperty(description="Which axis", default=-1, min=-1, max=3),
    }

    @classmethod
    def description(cls, context: bpy.types.Context, properties: Any) -> str:
        declared = _group(context.scene, properties.setting).bl_rna.properties[properties.setting]
        meaning = declared.description.partition(". 0:")[0]
        return f"{meaning}. Click to switch between Auto and a number"

    def execute(self, context: bpy.types.Context) -> set[str]:
        group, start = _group(context.scene, self.setting), STARTS[self.setting]
        value = getattr(group, self.setting)
        if self.index < 0:
            setattr(group, self.setting, 0 if value else start)
        else:
            value[self.index] = 0 if value[self.index] else start
        return {"FINISHED"}
