"""Entries in Blender's own menus, which also put the bake in its search."""

from __future__ import annotations

import bpy

from ..operators.baking import bake_label

_MENUS = ("VIEW3D_MT_object", "VIEW3D_MT_paint_vertex", "VIEW3D_MT_edit_mesh", "VIEW3D_MT_sculpt")


def _draw(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.separator()
    column = menu.layout.column()
    column.operator_context = "INVOKE_DEFAULT"  # some of these menus end in a blocking context
    label = bake_label(context.scene.vertex_ao)
    text = label if "Vertex AO" in label else f"{label} (Vertex AO)"  # the name to search for
    column.operator("object.bake_vertex_ao", text=text, icon="SHADING_RENDERED")


def _draw_export(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator("export_scene.vertex_ao", text="Vertex AO (.glb/.gltf/.fbx)")


def register() -> None:
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)
    for name in _MENUS:
        getattr(bpy.types, name).append(_draw)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
    for name in _MENUS:
        getattr(bpy.types, name).remove(_draw)
