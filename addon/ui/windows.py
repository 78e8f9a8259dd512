"""Questions to Blender's windows, and requests to redraw them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import bpy

from ..hosts.blender.data.view_layer import layer_objects


def chosen_objects(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selection, and what is being edited or painted, which need not be selected."""
    # A timer's context has no selection of its own.
    objects = list(getattr(context, "selected_objects", context.view_layer.objects.selected))
    if context.mode != "OBJECT":
        in_mode = getattr(context, "objects_in_mode", None) or [context.view_layer.objects.active]
        objects += [obj for obj in in_mode if not obj.select_get()]
    return objects


def select_only(context: bpy.types.Context, names: Iterable[str]) -> bool:
    """Select the objects of these names. If none can be selected, change nothing and say so."""
    objects, wanted = context.view_layer.objects, set(names)
    named = [obj for obj in layer_objects() if obj.name in wanted and obj.visible_get()]
    named = [obj for obj in named if not obj.hide_select]
    if named:
        for obj in list(objects.selected):
            obj.select_set(False)
        for obj in named:
            obj.select_set(True)
        objects.active = named[0]
    return bool(named)


def _running_tools(context: bpy.types.Context) -> list[str]:
    """Add-ons' operators do not count, since some of them never end."""
    return [
        operator.bl_idname
        for window in context.window_manager.windows
        for operator in window.modal_operators
        if operator is not None and not hasattr(type(operator), "modal")
    ]


def tool_is_running(context: bpy.types.Context) -> bool:
    """Whether a move, a brush stroke or the like holds pointers into the meshes."""
    return bool(_running_tools(context))


def only_moves_are_running(context: bpy.types.Context) -> bool:
    """A move holds only what it moves, so the meshes of objects in Object Mode can be written."""
    return all(
        name.startswith(("TRANSFORM_OT", "GIZMOGROUP_OT", "VIEW3D_OT_rotate", "VIEW3D_OT_zoom"))
        or name.endswith(("_move", "_move_linked"))
        for name in _running_tools(context)
    )


def scene_is_in_use(context: bpy.types.Context) -> bool:
    """Whether a timer must leave the scene alone, neither evaluating nor changing it.

    Timers keep running while an Alembic or USD export steps through the frames on another thread.
    Such a job locks the interface.
    """
    return bool(context.window_manager.is_interface_locked) or tool_is_running(context)


def redraw(*region_types: str) -> None:
    """Redraw these regions of every 3D viewport: "UI" is the sidebar, "WINDOW" the view."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type in region_types:
                    region.tag_redraw()


class Overlay:
    """A function that draws in every 3D viewport. Blender knows of it only while it is shown."""

    def __init__(self, draw: Callable[[bpy.types.Context], None]) -> None:
        self._draw = draw
        self._handle = None

    def show(self, shown: bool) -> None:
        space = bpy.types.SpaceView3D
        if shown and not self._handle:
            self._handle = space.draw_handler_add(self._draw, (bpy.context,), "WINDOW", "POST_VIEW")
        elif self._handle and not shown:
            space.draw_handler_remove(self._handle, "WINDOW")
            self._handle = None
        redraw("WINDOW")
