"""Entries in Blender's own menus, which also put the bake in its search."""

from __future__ import annotations

import bpy

_MENUS = ("VIEW3D_MT_object", "VIEW3D_MT_paint_vertex", "VIEW3D_MT_edit_mesh", "VIEW3D_MT_sculpt")


def _draw(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.separator()
    column = menu.layout.column()
    column.operator_context = "INVOKE_DEFAULT"  # some of these menus end in a blocking context
    column.operator("object.bake_vertex_ao", icon="SHADING_RENDERED")


def register() -> None:
    for name in _MENUS:
        getattr(bpy.types, name).append(_draw)


def unregister() -> None:
    for name in _MENUS:
        getattr(bpy.types, name).remove(_draw)
