"""Draws a setting, with a word in the place of a number that stands for one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import bpy

from ...hosts.blender.stored import names
from ...model.maps import destination_of, kind_of
from ...model.settings import DECLARATIONS
from ..operators.automatic import STARTS, SCENE_OT_vertex_ao_automatic
from .sidebar import form

_PICKED_FROM: dict[str, Callable[[Any], tuple[Any, str]]] = {
    "mask": lambda obj: (obj, "vertex_groups"),
    "multiply_by": lambda obj: (obj.data, "color_attributes"),
}
_UV_CHANNELS = {"RGB": "Both", "R": "U", "G": "V"}


def labelled(layout: bpy.types.UILayout, label: str, share: float = 0.4) -> bpy.types.UILayout:
    """A row for buttons, laid out like the fields of a form."""
    split = layout.split(factor=share)
    split.use_property_split = False
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return split.row(align=True)


def draw_fields(layout: bpy.types.UILayout, panel: Any, names: Iterable[str]) -> bpy.types.UILayout:
    """A form of those among the settings that apply."""
    column = form(layout)
    for name in names:
        if DECLARATIONS[name].applies(panel):
            draw_field(column, panel, name)
    return column


def draw_field(layout: bpy.types.UILayout, group: Any, name: str) -> None:
    obj = bpy.context.object
    if name in _PICKED_FROM and obj and obj.type == "MESH":
        layout.prop_search(group, name, *_PICKED_FROM[name](obj))
    elif name in names.KINDS:
        layout.prop_search(group, name, bpy.data, names.KINDS[name])
    elif name == "method" and kind_of(group) != "AO":
        row = labelled(layout, DECLARATIONS[name].label)
        for choice in DECLARATIONS[name].choices:
            if choice.maps is None:
                row.prop_enum(group, name, choice.name)
    elif name == "channel" and destination_of(group) == "UV":
        row = labelled(layout, DECLARATIONS[name].label)
        for channel, text in _UV_CHANNELS.items():
            row.prop_enum(group, name, channel, text=text)
    elif name == "tile":
        row = labelled(layout, DECLARATIONS[name].label)
        for index, axis in enumerate("XYZ"):
            row.prop(group, name, index=index, text=axis, toggle=True)
    elif name not in STARTS:
        layout.prop(group, name)
    elif (declared := group.bl_rna.properties[name]).is_array:
        for index, axis in enumerate("XYZ"):
            draw_number(labelled(layout, f"{declared.name} {axis}"), group, name, index)
    else:
        draw_number(labelled(layout, declared.name), group, name)


def draw_number(row: bpy.types.UILayout, group: Any, name: str, index: int = -1) -> None:
    value = getattr(group, name) if index < 0 else getattr(group, name)[index]
    if value:
        row.prop(group, name, index=index, text="")
    look = {"text": "", "icon": "X"} if value else {"text": "Auto"}
    button = row.operator(SCENE_OT_vertex_ao_automatic.bl_idname, **look)
    button.setting, button.index = name, index
