"""What all panels of the sidebar tab share."""

from __future__ import annotations

import blf
import bpy

from ...core import loader


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Vertex AO"


class SubPanel(Sidebar):
    bl_parent_id = "VERTEX_AO_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return loader.problem() is None


def form(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    """A column with labels on the left and fields on the right."""
    layout.use_property_split = True
    layout.use_property_decorate = False
    return layout.column()


def paragraph(
    layout: bpy.types.UILayout, text: str, icon: str = "NONE", *, dim: bool = False
) -> None:
    """Text wrapped to the sidebar's width."""
    context = bpy.context
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    room = context.region.width - (72 + 22 * (icon != "NONE")) * scale
    column = layout.column(align=True)
    column.active = not dim
    column.scale_y = 0.8
    for line in (line for part in text.splitlines() for line in _wrapped(part, room)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def _wrapped(text: str, room: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
