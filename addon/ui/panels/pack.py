"""Pack Channels: a map, a distance and a tone for each of the four channels."""

from __future__ import annotations

from typing import Any

import bpy

from ...model.maps import MAPS, PACK_SETTINGS, packed_maps
from ...model.settings import DECLARATIONS, TONE
from .fields import draw_number, labelled


def draw_packed_maps(column: bpy.types.UILayout, panel: Any) -> None:
    maps = packed_maps(panel)
    for index, (letter, name) in enumerate(PACK_SETTINGS.items()):
        if DECLARATIONS[name].applies(panel):
            column.separator(factor=0.5)
            column.prop(panel, name)
        if letter in maps and MAPS[maps[letter]].uses_distance:
            draw_number(labelled(column, "Distance"), panel, "pack_distance", index)


def draw_packed_tones(column: bpy.types.UILayout, panel: Any) -> None:
    """For each setting, a row with its value in each channel."""
    for name in (each for each in TONE if each.startswith("pack_")):
        declared = DECLARATIONS[name]
        column.label(text=f"{declared.label} of {', '.join(packed_maps(panel))}")
        row, is_slider = column.row(align=True), declared.subtype == "FACTOR"
        for letter in packed_maps(panel):
            text = letter if name == "pack_invert" else ""
            row.prop(panel, name, index="RGBA".index(letter), text=text, toggle=1, slider=is_slider)
