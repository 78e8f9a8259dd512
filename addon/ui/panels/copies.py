"""The switch between the layout and its baked copies, in a scene that has some."""

from __future__ import annotations

import bpy

from ...hosts.blender.layout import copies
from ...model.remarks import listed
from ..summaries import overview
from .sidebar import paragraph


def draw_switch(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    if (shown := copies.side_shown(context.scene)) is None:
        return
    row = layout.row(align=True)
    row.operator(
        "object.toggle_vertex_ao_copies",
        text="Showing Copies" if shown else "Showing Layout",
        icon="DUPLICATE" if shown else "LINKED",
        depress=shown,
    )
    row.operator("object.remove_vertex_ao_copies", text="", icon="TRASH")
    if moved := overview(context).moved:
        paragraph(layout, f"Moved away from the layout: {listed(moved, 1)}", "INFO")
        text = "Move Source Here" if len(moved) == 1 else "Move Sources Here"
        layout.operator("object.move_vertex_ao_sources", text=text)
