"""The preset menu, through Blender's own preset system."""

from __future__ import annotations

from pathlib import Path

import bpy
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel

from ...model.presets import ADDON_FOLDER, SUBFOLDER, VARIABLE, displaced_by
from ...model.settings import DECLARATIONS
from ..session import session


class VERTEX_AO_PT_presets(PresetPanel, bpy.types.Panel):
    bl_label = "Vertex AO Presets"
    preset_subdir = SUBFOLDER
    preset_operator = "script.execute_preset"
    preset_add_operator = "scene.vertex_ao_preset_add"

    @staticmethod
    def reset_cb(context: bpy.types.Context, filepath: str) -> None:
        """Blender calls this before it runs a preset."""
        session.loading_settings = True
        panel = context.scene.vertex_ao
        for name in displaced_by(Path(filepath), panel):
            setattr(panel, name, DECLARATIONS[name].default)

    @staticmethod
    def post_cb(_context: bpy.types.Context, _filepath: str) -> None:
        session.loading_settings = False


class SCENE_OT_vertex_ao_preset_add(AddPresetBase, bpy.types.Operator):
    bl_idname = "scene.vertex_ao_preset_add"
    bl_label = "Add Vertex AO Preset"
    bl_description = "Save the settings as a preset, or remove a saved one"
    preset_menu = VERTEX_AO_PT_presets.__name__
    preset_subdir = SUBFOLDER
    preset_defines = [f"{VARIABLE} = bpy.context.scene.vertex_ao"]
    preset_values = [f"{VARIABLE}.{name}" for name in DECLARATIONS]


def register() -> None:
    bpy.utils.register_preset_path(str(ADDON_FOLDER))


def unregister() -> None:
    bpy.utils.unregister_preset_path(str(ADDON_FOLDER))
