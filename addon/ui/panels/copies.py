"""The switch between the layout and its baked copies, in a scene that has some."""

from __future__ import annotations

import bpy

from ...scene.select import copies


def draw_switch(layout: bpy.types.UILayout, scene: bpy.types.Scene) -> None:
    if not copies.collection_of(scene):
        return
    shown = copies.are_shown(scene)
    row = layout.row(align=True)
    row.operator(
        "object.toggle_vertex_ao_copies",
        text="Showing Copies" if shown else "Showing Layout",
        icon="DUPLICATE" if shown else "LINKED",
        depress=shown,
    )
    row.operator("object.remove_vertex_ao_copies", text="", icon="TRASH")
