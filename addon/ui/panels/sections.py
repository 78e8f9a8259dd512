"""The sidebar tab: six controls, and the rest in closed sub-panels."""

from __future__ import annotations

from typing import Any

import bpy

from ...core import loader
from ...hosts.blender.data import destinations
from ...model import roles
from ...model.maps import destination_of, is_light, label_of
from ...model.remarks import listed
from ...model.settings import DECLARATIONS, UNLIMITED
from .. import tone
from ..operators import distance, exposure
from ..operators.baking import why_not_ready
from ..overlays import rays
from ..session import session
from ..windows import chosen_objects
from .copies import draw_switch
from .fields import draw_field, labelled
from .presets import VERTEX_AO_PT_presets
from .progress import draw_progress
from .report import draw_report
from .sidebar import Sidebar, SubPanel, form, paragraph
from .stored import draw_upkeep

_MOST_NAMES = 3  # of attributes in the placeholder
_ICONS = {"COLOR": "GROUP_VCOL", "WEIGHTS": "GROUP_VERTEX", "UV": "GROUP_UVS", "FLOAT": "MESH_DATA"}


def _draw_section(layout: bpy.types.UILayout, panel: Any, section: str) -> bpy.types.UILayout:
    column = form(layout)
    for name, declaration in DECLARATIONS.items():
        if declaration.section == section and declaration.applies(panel):
            draw_field(column, panel, name)
    return column


def _automatic_attribute(context: bpy.types.Context, panel: Any) -> str:
    meshes = (obj.data for obj in chosen_objects(context) if obj.type == "MESH")
    names = sorted({destinations.target(mesh, panel).name for mesh in meshes})
    return ", ".join(names[:_MOST_NAMES]) or label_of(panel)


class VERTEX_AO_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Vertex AO"

    def draw_header_preset(self, _context: bpy.types.Context) -> None:
        if loader.problem() is None:
            VERTEX_AO_PT_presets.draw_panel_header(self.layout)

    def draw(self, context: bpy.types.Context) -> None:
        if problem := loader.problem():
            paragraph(self.layout, problem, "ERROR")
            return
        self._draw_settings(context)
        if session.running:
            row = self.layout.row()
            row.scale_y = 1.5
            draw_progress(row, session.running)
        else:
            self._draw_bake(context)
            if session.report:
                draw_report(self.layout.box(), context.scene, session.report)
            draw_upkeep(self.layout, context)
        draw_switch(self.layout, context)
        self._draw_preview(context)

    def _draw_settings(self, context: bpy.types.Context) -> None:
        panel = context.scene.vertex_ao
        column = form(self.layout.column())
        if not panel.pack:
            column.prop(panel, "map")
        automatic = "" if panel.attribute else _automatic_attribute(context, panel)
        column.prop(panel, "attribute", icon=_ICONS[destination_of(panel)], placeholder=automatic)
        for name in ("channel", "quality", "light_pass", "bounces"):
            if DECLARATIONS[name].applies(panel):
                draw_field(column, panel, name)
        if not DECLARATIONS["distance"].applies(panel):
            return
        row, switch = labelled(column, "Distance"), "object.pin_vertex_ao_distance"
        if panel.distance >= UNLIMITED:
            row.operator(switch, text="Unlimited")
        elif panel.distance:
            row.prop(panel, "distance", text="")
            row.operator(switch, text="", icon="X")
        else:
            ends = (
                distance.length_text(context.scene, d) for d in distance.automatic(context) if d
            )
            value = " to ".join(dict.fromkeys(ends))
            row.operator(switch, text=f"Auto: {value}" if value else "Auto")

    def _draw_bake(self, context: bpy.types.Context) -> None:
        row = self.layout.row()
        row.scale_y = 1.5
        row.operator("object.bake_vertex_ao")
        if reason := why_not_ready(context):
            paragraph(self.layout, reason, "INFO", dim=True)

    def _draw_preview(self, context: bpy.types.Context) -> None:
        toggles = context.window_manager.vertex_ao
        column = self.layout.column(align=True)
        column.prop(toggles, "preview", icon="HIDE_OFF" if toggles.preview else "HIDE_ON")
        if not toggles.preview:
            return
        looks = column.grid_flow(row_major=True, columns=3, align=True)
        looks.prop(context.scene.vertex_ao_display, "look", expand=True)
        if context.scene.vertex_ao.pack:
            row = column.row(align=True)
            row.prop(context.scene.vertex_ao_display, "packed_channel", expand=True)
        obj = context.object
        if obj and obj.type == "MESH":
            target = destinations.target(obj.data, context.scene.vertex_ao)
            if not target.exists:
                paragraph(self.layout, f'{obj.name} has no "{target.name}" yet', "INFO", dim=True)


class VERTEX_AO_PT_tone(SubPanel, bpy.types.Panel):
    bl_label = "Tone and Falloff"

    def draw(self, context: bpy.types.Context) -> None:
        column = _draw_section(self.layout, context.scene.vertex_ao, "Tone")
        column.enabled = not session.running
        if is_light(context.scene.vertex_ao):
            column.operator(exposure.OBJECT_OT_fit_vertex_ao_exposure.bl_idname)
        if not tone.is_live(context):
            paragraph(self.layout, "Bake to apply these", "INFO", dim=True)
        elif session.untoned:
            text = f"{listed(session.untoned, 1)} is painted or cannot be written, and was left"
            paragraph(self.layout, text, "ERROR")
        else:
            paragraph(self.layout, "Adjusts the selected objects", "CHECKMARK", dim=True)
        if DECLARATIONS["falloff"].applies(context.scene.vertex_ao):
            self.layout.separator()
            _draw_section(self.layout, context.scene.vertex_ao, "Falloff")
            paragraph(self.layout, "Falloff counts from the next bake", dim=True)


class VERTEX_AO_PT_detail(SubPanel, bpy.types.Panel):
    bl_label = "Detail and Copies"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator("object.add_vertex_ao_detail", icon="MOD_TRIANGULATE")
        _draw_section(self.layout, context.scene.vertex_ao, "Copies")
        self.layout.operator("object.bake_vertex_ao_to_copy", text="Bake to Copy", icon="DUPLICATE")


class VERTEX_AO_PT_output(SubPanel, bpy.types.Panel):
    bl_label = "Output"

    def draw(self, context: bpy.types.Context) -> None:
        _draw_section(self.layout, context.scene.vertex_ao, "Output")


class VERTEX_AO_PT_scene(SubPanel, bpy.types.Panel):
    bl_label = "Scene"

    def draw(self, context: bpy.types.Context) -> None:
        column = _draw_section(self.layout, context.scene.vertex_ao, "Scene")
        if obj := context.object:
            column.separator()
            column.label(text=obj.name, icon="OBJECT_DATA", translate=False)
            column.prop(obj, roles.PROPERTY)
            column.prop(obj, roles.NO_DETAIL)


class VERTEX_AO_PT_sampling(SubPanel, bpy.types.Panel):
    bl_label = "Sampling"

    def draw(self, context: bpy.types.Context) -> None:
        _draw_section(self.layout, context.scene.vertex_ao, "Sampling")


class VERTEX_AO_PT_overlays(SubPanel, bpy.types.Panel):
    bl_label = "Overlays"

    def draw(self, context: bpy.types.Context) -> None:
        toggles, display = context.window_manager.vertex_ao, context.scene.vertex_ao_display
        column = form(self.layout)
        if DECLARATIONS["views"].applies(context.scene.vertex_ao):
            column.prop(toggles, "rays", text="Show Viewpoints")
            names = []
        else:
            column.prop(toggles, "reach")
            column.prop(toggles, "rays")
            names = list(type(display).__annotations__)
            names = names[names.index("vertices") :]
        if toggles.rays:
            for name in names:
                draw_field(column, display, name)
            if rays.lines.problem:
                paragraph(self.layout, rays.lines.problem, "INFO", dim=True)


class VERTEX_AO_PT_tools(SubPanel, bpy.types.Panel):
    bl_label = "Export and Tools"

    def draw(self, _context: bpy.types.Context) -> None:
        column = self.layout.column()
        column.operator("export_scene.vertex_ao", text="Export...", icon="EXPORT")
        row = column.row(align=True)
        row.operator("object.use_vertex_ao_in_material", text="Use in Material", icon="MATERIAL")
        row.operator("object.remove_vertex_ao_from_material", text="", icon="X")
        column.operator("object.reset_vertex_ao", text="Clear Bake", icon="TRASH")
        column.operator("object.restore_vertex_ao_paint", icon="BRUSH_DATA")
