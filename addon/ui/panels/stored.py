"""What is out of date, Update and Live, and the list of the stored bakes."""

from __future__ import annotations

import bpy

from ...model.destinations import DESTINATIONS
from ...model.maps import letters_of
from ...model.remarks import listed
from ...model.settings import DECLARATIONS, Settings
from .. import live
from ..operators.distance import length_text
from ..session import session
from ..summaries import Summary, overview
from .sidebar import SubPanel, paragraph

_MOST_ROWS = 10
_FREEZE = "object.freeze_vertex_ao"
_SELECT = "object.select_vertex_ao_stored"


def draw_upkeep(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """Nothing until the scene has a bake, so that the first view stays simple."""
    toggles = context.window_manager.vertex_ao
    bakes, stale, _ = overview(context)
    if not (bakes or stale or session.report or toggles.live):
        return
    if stale and not live.is_working():
        row = layout.row()
        paragraph(row, f"Out of date: {listed(stale, 1)}", "ERROR", inset=24)
        row.operator(_SELECT, text="", icon="RESTRICT_SELECT_OFF")
    row = layout.row(align=True)
    update = row.row(align=True)
    update.active = bool(stale)
    update.operator("object.rebake_vertex_ao", text="Update", icon="FILE_REFRESH")
    row.prop(toggles, "live", icon="SORTTIME" if live.is_tracing() else "PLAY")
    layout.operator("export_scene.vertex_ao", text="Export...", icon="EXPORT")


def _place_of(settings: Settings) -> str:
    letters = letters_of(settings)
    names = {"COLOR": letters, "UV": letters.replace("R", "U").replace("G", "V")}
    return names.get(settings.destination, DESTINATIONS[settings.destination].label)


class VERTEX_AO_PT_stored(SubPanel, bpy.types.Panel):
    bl_label = "Stored Bakes"

    def draw(self, context: bpy.types.Context) -> None:
        bakes = overview(context).bakes
        if not bakes:
            paragraph(self.layout, "Each bake is kept in the file, and listed here", dim=True)
            return
        if len(bakes) > _MOST_ROWS:
            bakes = sorted(bakes, key=lambda each: not each.is_selected)
        for each in bakes[:_MOST_ROWS]:
            self._draw_bake(context.scene, each)
        if (rest := len(bakes) - _MOST_ROWS) > 0:
            paragraph(self.layout, f"{rest} more. Those of the selection come first", dim=True)
        again = self.layout.operator("object.rebake_vertex_ao", text="Bake All Again")
        again.only_stale = False

    def _draw_bake(self, scene: bpy.types.Scene, summary: Summary) -> None:
        settings, column = summary.settings, self.layout.box().column(align=True)
        icon = "ERROR" if summary.is_stale else "CHECKMARK"
        title = column.row()
        title.label(text=listed(summary.objects, 1), icon=icon, translate=False)
        freeze = title.operator(_FREEZE, text="", icon="FREEZE", depress=summary.is_frozen)
        freeze.bake, freeze.frozen = summary.bake, not summary.is_frozen
        facts = (
            f"{settings.attribute} ({_place_of(settings)})",
            *(["frozen"] if summary.is_frozen else []),
            length_text(scene, settings.reach_at(summary.distance)),
            next(c.label for c in DECLARATIONS["quality"].choices if c.name == settings.quality),
        )
        paragraph(column, ", ".join(facts), dim=True)
        row = column.row(align=True)
        row.operator(_SELECT, text="Select").bake = summary.bake
        row.operator("scene.load_vertex_ao_settings").bake = summary.bake
