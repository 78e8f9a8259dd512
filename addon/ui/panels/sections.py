"""The sub-panels whose settings count from the next bake."""

from __future__ import annotations

import bpy

from ...model import roles
from ...model.settings import DECLARATIONS, in_section
from ..overlays import rays
from .fields import draw_field, draw_fields
from .pack import draw_packed_maps
from .sidebar import SubPanel, form, paragraph

SHADING = (
    *("occluders", "occluder_collection", "light_collection", "light_world"),
    *("ground", "transparency", "falloff"),
)
SUBJECT = ("children", "sides", "pose", "tile", "tile_size")
DETAIL = ("detail", "detail_triangles")
COPIES = ("shared", "join")


def _draw_of_object(layout: bpy.types.UILayout, obj: bpy.types.Object | None, name: str) -> None:
    if obj:
        box = layout.box()
        box.label(text=obj.name, icon="OBJECT_DATA", translate=False)
        form(box).prop(obj, name)


class VERTEX_AO_PT_scene(SubPanel, bpy.types.Panel):
    bl_label = "Scene"

    def draw(self, context: bpy.types.Context) -> None:
        panel = context.scene.vertex_ao
        column = draw_fields(self.layout, panel, SHADING)
        if DECLARATIONS["distance"].applies(panel):
            column.prop(context.window_manager.vertex_ao, "reach")
        draw_fields(self.layout, panel, SUBJECT)
        _draw_of_object(self.layout, context.object, roles.PROPERTY)


class VERTEX_AO_PT_detail(SubPanel, bpy.types.Panel):
    bl_label = "Detail and Copies"

    def draw(self, context: bpy.types.Context) -> None:
        panel = context.scene.vertex_ao
        if DECLARATIONS["detail"].applies(panel):
            draw_fields(self.layout, panel, DETAIL)
            _draw_of_object(self.layout, context.object, roles.NO_DETAIL)
        draw_fields(self.layout, panel, COPIES)
        self.layout.operator("object.bake_vertex_ao_to_copy", text="Bake to Copy", icon="DUPLICATE")


class VERTEX_AO_PT_output(SubPanel, bpy.types.Panel):
    bl_label = "Output"

    def draw(self, context: bpy.types.Context) -> None:
        panel = context.scene.vertex_ao
        column = draw_fields(self.layout, panel, ["pack"])
        if panel.pack:
            draw_packed_maps(column, panel)
            column.separator()
        draw_fields(self.layout, panel, in_section("Output"))
        column = self.layout.column()
        if not panel.pack:
            row = column.row(align=True)
            use = "object.use_vertex_ao_in_material"
            row.operator(use, text="Use in Material", icon="MATERIAL")
            row.operator("object.remove_vertex_ao_from_material", text="", icon="X")
        column.operator("object.reset_vertex_ao", text="Clear Bake", icon="TRASH")
        column.operator("object.restore_vertex_ao_paint", icon="BRUSH_DATA")


class VERTEX_AO_PT_sampling(SubPanel, bpy.types.Panel):
    bl_label = "Sampling"

    def draw(self, context: bpy.types.Context) -> None:
        toggles, display = context.window_manager.vertex_ao, context.scene.vertex_ao_display
        column = draw_fields(self.layout, context.scene.vertex_ao, in_section("Sampling"))
        has_views = DECLARATIONS["views"].applies(context.scene.vertex_ao)
        column.prop(toggles, "rays", text="Show Viewpoints" if has_views else "Show Rays")
        if toggles.rays:
            names = list(type(display).__annotations__)
            for name in () if has_views else names[names.index("vertices") :]:
                draw_field(column, display, name)
            if rays.lines.problem:
                paragraph(self.layout, rays.lines.problem, "INFO", dim=True)
