"""Pack Channels: a map, a distance and a tone for each of the four channels."""

from __future__ import annotations

import bpy

from ...model.destinations import DESTINATIONS
from ...model.maps import MAPS, PACK_SETTINGS, UNPACKED, destination_of
from ...model.settings import DECLARATIONS
from .fields import draw_number, labelled
from .sidebar import SubPanel, form


class VERTEX_AO_PT_pack(SubPanel, bpy.types.Panel):
    bl_label = "Pack Channels"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.vertex_ao, "pack", text="")

    def draw(self, context: bpy.types.Context) -> None:
        panel = context.scene.vertex_ao
        self.layout.active = panel.pack
        for index, name in enumerate(PACK_SETTINGS.values()):
            if "RGBA"[index] not in DESTINATIONS[destination_of(panel)].letters:
                continue
            header, body = self.layout.panel(f"vertex_ao_{name}", default_closed=True)
            header.prop(panel, name)
            if body is None or getattr(panel, name) == UNPACKED:
                continue
            column = form(body)
            if MAPS[getattr(panel, name)].uses_distance:
                draw_number(labelled(column, "Distance"), panel, "pack_distance", index)
            for tone in ("pack_strength", "pack_contrast", "pack_floor", "pack_invert"):
                declared = DECLARATIONS[tone]
                column.prop(
                    panel,
                    tone,
                    index=index,
                    text=declared.label,
                    slider=declared.subtype == "FACTOR",
                )
