"""The main panel: a few fields, the buttons that never move, and under them all that varies."""

from __future__ import annotations

from typing import Any

import bpy

from ...core import loader
from ...hosts.blender.data import destinations
from ...hosts.blender.layout import copies
from ...model.maps import destination_of, label_of
from ...model.remarks import counted
from ...model.settings import DECLARATIONS, UNLIMITED
from .. import live, renames
from ..operators import distance
from ..operators.baking import bake_label, why_not_ready
from ..overlays import preview
from ..session import session
from ..summaries import overview
from ..windows import chosen_objects
from .copies import draw_switch
from .fields import draw_field, labelled
from .presets import VERTEX_AO_PT_presets
from .progress import draw_progress
from .report import draw_report
from .sidebar import Sidebar, form, paragraph

FIELDS = ("channel", "quality", "distance", "light_pass", "bounces")  # under Map and Attribute
_ROWS = 3  # the most of those that apply to one map
_MAIN_MAPS = ("AO", "LIGHT")  # each has a button of its own
_MOST_NAMES = 3  # of attributes in the placeholder
_ICONS = {"COLOR": "GROUP_VCOL", "WEIGHTS": "GROUP_VERTEX", "UV": "GROUP_UVS", "FLOAT": "MESH_DATA"}


class VERTEX_AO_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Vertex AO"

    def draw_header_preset(self, _context: bpy.types.Context) -> None:
        if loader.problem() is None:
            VERTEX_AO_PT_presets.draw_panel_header(self.layout)

    def draw(self, context: bpy.types.Context) -> None:
        if problem := loader.problem():
            paragraph(self.layout, problem, "ERROR")
            return
        renames.follow_soon()
        _draw_fields(form(self.layout.column()), context)
        _draw_buttons(self.layout, context)
        _draw_preview(self.layout, context)
        draw_switch(self.layout, context)
        if not session.running:
            _draw_state(self.layout, context)
        if session.report:
            draw_report(self.layout.box(), context, session.report)


def _draw_fields(column: bpy.types.UILayout, context: bpy.types.Context) -> None:
    panel = context.scene.vertex_ao
    _draw_map(labelled(column, "Map"), panel)
    automatic = "" if panel.attribute else _automatic_attribute(context, panel)
    column.prop(panel, "attribute", icon=_ICONS[destination_of(panel)], placeholder=automatic)
    names = [name for name in FIELDS if DECLARATIONS[name].applies(panel)]
    for name in names:
        if name == "distance":
            _draw_distance(labelled(column, "Distance"), context)
        else:
            draw_field(column, panel, name)
    for _ in range(_ROWS - len(names)):
        column.label()


def _draw_map(row: bpy.types.UILayout, panel: Any) -> None:
    if panel.pack:
        row.prop(panel, "pack", toggle=True)
    elif panel.map in _MAIN_MAPS:
        for name in _MAIN_MAPS:
            row.prop_enum(panel, "map", name)
        row.prop_menu_enum(panel, "map", text="", icon="DOWNARROW_HLT")
    else:
        row.prop(panel, "map", text="")


def _automatic_attribute(context: bpy.types.Context, panel: Any) -> str:
    meshes = (obj.data for obj in chosen_objects(context) if obj.type == "MESH")
    names = sorted({destinations.target(mesh, panel).name for mesh in meshes})
    return ", ".join(names[:_MOST_NAMES]) or label_of(panel)


def _draw_distance(row: bpy.types.UILayout, context: bpy.types.Context) -> None:
    panel, switch = context.scene.vertex_ao, "object.pin_vertex_ao_distance"
    if panel.distance >= UNLIMITED:
        row.operator(switch, text="Unlimited")
    elif panel.distance:
        row.prop(panel, "distance", text="")
        row.operator(switch, text="", icon="X")
    else:
        ends = (distance.length_text(context.scene, d) for d in distance.automatic(context) if d)
        value = " to ".join(dict.fromkeys(ends))
        row.operator(switch, text=f"Auto: {value}" if value else "Auto")


def _draw_buttons(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    row = layout.row()
    row.scale_y = 1.5
    if session.running:
        draw_progress(row, session.running)
    else:
        row.operator("object.bake_vertex_ao", text=bake_label(context.scene.vertex_ao))
    toggles, stored = context.window_manager.vertex_ao, overview(context)
    has_bake = bool(stored.bakes or stored.stale or session.report)
    column = layout.column(align=True)
    halves = [column.split(align=True) for _ in range(2)]
    detail, export, update, follow = (half.row(align=True) for half in halves for _ in range(2))
    detail.enabled = DECLARATIONS["detail"].applies(context.scene.vertex_ao)
    detail.operator("object.add_vertex_ao_detail", icon="MOD_TRIANGULATE")
    export.active = has_bake
    export.operator("export_scene.vertex_ao", text="Export...", icon="EXPORT")
    update.active = bool(stored.stale)
    update.operator("object.rebake_vertex_ao", text="Update", icon="FILE_REFRESH")
    follow.active = has_bake or toggles.live
    follow.prop(toggles, "live", icon="SORTTIME" if live.is_tracing() else "PLAY")


def _draw_preview(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    toggles, panel = context.window_manager.vertex_ao, context.scene.vertex_ao
    column = layout.column(align=True)
    column.prop(toggles, "preview", icon="HIDE_OFF" if toggles.preview else "HIDE_ON")
    if not toggles.preview:
        return
    row = column.row(align=True)
    for look in preview.looks_for(panel):
        row.prop_enum(context.scene.vertex_ao_display, "look", look)
    if panel.pack:
        column.row(align=True).prop(context.scene.vertex_ao_display, "packed_channel", expand=True)


def _draw_state(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """At most one line, on what the artist should do next."""
    stored, obj = overview(context), context.object
    if stored.stale and not live.is_working():
        named = counted(len(stored.stale), "object") if stored.stale[1:] else stored.stale[0]
        row = layout.row()
        row.label(text=f"Out of date: {named}", icon="ERROR", translate=False)
        row.operator("object.select_vertex_ao_stored", text="", icon="RESTRICT_SELECT_OFF")
    elif not session.report and (reason := why_not_ready(context)):
        paragraph(layout, reason, "INFO", dim=True)
    elif context.window_manager.vertex_ao.preview and obj and obj.type == "MESH":
        target = destinations.target(obj.data, context.scene.vertex_ao)
        if not target.exists:
            text = f'No "{target.name}" to preview yet'
            if copies.side_shown(context.scene) is False:
                text = "Click Showing Layout to see the baked copies"
            paragraph(layout, text, "INFO", dim=True)
