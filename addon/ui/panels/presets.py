"""The preset menu, through Blender's own preset system."""

from __future__ import annotations

import bpy
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel

from ...arrays.settings import DECLARATIONS
from ...scene.presets import ADDON_FOLDER, SUBFOLDER, VARIABLE, preset_folders, preset_name
from ..session import session

_HAS_REGISTRY = hasattr(bpy.utils, "register_preset_path")  # not in Blender 4.2.0


class VERTEX_AO_PT_presets(PresetPanel, bpy.types.Panel):
    bl_label = "Vertex AO Presets"
    preset_subdir = SUBFOLDER

    def draw(self, _context: bpy.types.Context) -> None:
        """Blender's own drawing would miss the shipped presets where no path can be registered."""
        self.layout.emboss, self.layout.operator_context = "PULLDOWN_MENU", "EXEC_DEFAULT"
        self.path_menu(
            [str(folder) for folder in preset_folders()],
            "script.execute_preset",
            filter_ext=lambda ending: ending == ".py",
            display_name=preset_name,
            add_operator=SCENE_OT_vertex_ao_preset_add.bl_idname,
        )

    @staticmethod
    def reset_cb(context: bpy.types.Context, _filepath: str) -> None:
        """Blender calls this before a preset, which need name only what is not the default."""
        session.loading_preset = True
        for name, declaration in DECLARATIONS.items():
            setattr(context.scene.vertex_ao, name, declaration.default)

    @staticmethod
    def post_cb(_context: bpy.types.Context, _filepath: str) -> None:
        session.loading_preset = False


class SCENE_OT_vertex_ao_preset_add(AddPresetBase, bpy.types.Operator):
    bl_idname = "scene.vertex_ao_preset_add"
    bl_label = "Add Vertex AO Preset"
    bl_description = "Save the settings as a preset, or remove a saved one"
    preset_menu = VERTEX_AO_PT_presets.__name__
    preset_subdir = SUBFOLDER
    preset_defines = [f"{VARIABLE} = bpy.context.scene.vertex_ao"]
    preset_values = [f"{VARIABLE}.{name}" for name in DECLARATIONS]


CLASSES = (VERTEX_AO_PT_presets, SCENE_OT_vertex_ao_preset_add)


def register() -> None:
    if _HAS_REGISTRY:
        bpy.utils.register_preset_path(str(ADDON_FOLDER))


def unregister() -> None:
    if _HAS_REGISTRY:
        bpy.utils.unregister_preset_path(str(ADDON_FOLDER))
