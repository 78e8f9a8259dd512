"""The stored bake that the panel shows: the menu that chooses it, and its tone."""

from __future__ import annotations

from collections.abc import Sequence

import bpy

from ...model.destinations import DESTINATIONS
from ...model.maps import is_light, letters_of
from ...model.remarks import listed
from ...model.settings import in_section
from ..session import session
from ..summaries import Summary, overview
from .fields import draw_field, draw_fields, labelled
from .pack import draw_packed_tones
from .sidebar import SubPanel, form, paragraph

_LOAD = "scene.load_vertex_ao_settings"


def _place_of(summary: Summary) -> str:
    """The attribute, with its kind or its channels unless it is a whole colour."""
    settings, letters = summary.settings, letters_of(summary.settings)
    names = {"COLOR": letters, "UV": letters.replace("R", "U").replace("G", "V")}
    part = names.get(settings.destination, DESTINATIONS[settings.destination].label)
    return settings.attribute if part == "RGB" else f"{settings.attribute} ({part})"


def _title(bakes: Sequence[Summary]) -> str:
    if len(bakes) > 1:
        return f"{_place_of(bakes[0])}: all {len(bakes)} bakes"
    return f"{_place_of(bakes[0])}: {listed(bakes[0].objects, 1)}"


class VERTEX_AO_MT_stored(bpy.types.Menu):
    bl_label = "Stored Bakes"
    bl_description = "The stored bake that the sliders change, whatever is selected"

    def draw(self, context: bpy.types.Context) -> None:
        layout, bakes = self.layout, overview(context).bakes
        layout.operator_context = "INVOKE_DEFAULT"
        for each in bakes:
            plain = "RADIOBUT_ON" if each.is_shown else "RADIOBUT_OFF"
            icon = "FREEZE" if each.is_frozen else "ERROR" if each.is_stale else plain
            layout.operator(_LOAD, text=_title([each]), icon=icon, translate=False).bake = each.bake
        layout.separator()
        if len(alike := [each for each in bakes if each.suits_panel]) > 1:
            layout.operator("scene.show_all_vertex_ao_bakes", text=_title(alike), translate=False)
        layout.operator("object.rebake_vertex_ao", text="Bake All Again").only_stale = False


class VERTEX_AO_PT_tone(SubPanel, bpy.types.Panel):
    bl_label = "Tone and Stored Bakes"

    def draw(self, context: bpy.types.Context) -> None:
        layout, panel = self.layout, context.scene.vertex_ao
        layout.enabled = not session.running
        _draw_choice(layout, overview(context).bakes)
        names = in_section("Tone")
        if is_light(panel):
            column = form(layout)
            draw_field(column, panel, "exposure")
            labelled(column, "").operator("object.fit_vertex_ao_exposure")
        if panel.pack:
            draw_packed_tones(layout.column(align=True), panel)
        draw_fields(layout, panel, [name for name in names if name != "exposure"])
        if session.untoned:
            text = f"{listed(session.untoned, 1)} is painted or cannot be written, and was left"
            paragraph(layout, text, "ERROR")


def _draw_choice(layout: bpy.types.UILayout, bakes: Sequence[Summary]) -> None:
    if not bakes:
        paragraph(layout, "These apply to the next bake", "INFO", dim=True)
        return
    row, shown = layout.row(align=True), [each for each in bakes if each.is_shown]
    title = _title(shown) if shown else "Choose a Stored Bake"
    row.menu(VERTEX_AO_MT_stored.__name__, text=title, translate=False)
    if len(shown) == 1:
        (one,) = shown
        row.operator(
            "object.select_vertex_ao_stored", text="", icon="RESTRICT_SELECT_OFF"
        ).bake = one.bake
        freeze = row.operator(
            "object.freeze_vertex_ao", text="", icon="FREEZE", depress=one.is_frozen
        )
        freeze.bake, freeze.frozen = one.bake, not one.is_frozen
