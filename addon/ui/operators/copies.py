"""The buttons of a scene that has baked copies."""

from __future__ import annotations

import bpy

from ...hosts.blender.copies import switch
from ...hosts.blender.copies.moves import move_sources
from ...hosts.blender.copies.removal import remove_copies
from ...hosts.blender.layout import copies
from ...hosts.blender.layout.pairing import Layout
from ...model.remarks import counted
from .. import changes
from ..session import session
from ..windows import select_only


class _CopiesOperator(bpy.types.Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if session.running:
            cls.poll_message_set("A bake is running")
            return False
        cls.poll_message_set("This scene has no baked copies")
        return copies.side_shown(context.scene) is not None


def _select_too(context: bpy.types.Context, names: list[str]) -> None:
    changes.cache.clear()  # Blender reports no change to the side that is hidden
    context.view_layer.update()
    if names:
        select_only(context, [*names, *(obj.name for obj in context.selected_objects)])


class OBJECT_OT_toggle_vertex_ao_copies(_CopiesOperator):
    bl_idname = "object.toggle_vertex_ao_copies"
    bl_label = "Toggle Baked Copies"
    bl_description = (
        "Switch between the layout and its baked copies. Only the one that shows renders, "
        "casts and exports"
    )

    def execute(self, context: bpy.types.Context) -> set[str]:
        layout, selected = Layout(), context.selected_objects
        counterparts = layout.sources_of if layout.shows_copies else layout.copies_of
        names = [each.name for obj in selected for each in counterparts.get(obj, ())]
        switch.toggle()
        _select_too(context, names)
        return {"FINISHED"}


class OBJECT_OT_remove_vertex_ao_copies(_CopiesOperator):
    bl_idname = "object.remove_vertex_ao_copies"
    bl_label = "Remove Baked Copies"
    bl_description = (
        "Delete the baked copies and show the layout again. Those that you edited stay, hidden"
    )

    def execute(self, context: bpy.types.Context) -> set[str]:
        names = [each.name for obj in context.selected_objects for each in copies.sources_of(obj)]
        if kept := remove_copies():
            self.report({"WARNING"}, f'What you edited or added stays, hidden, in "{kept.name}"')
        _select_too(context, names)
        return {"FINISHED"}


class OBJECT_OT_move_vertex_ao_sources(_CopiesOperator):
    bl_idname = "object.move_vertex_ao_sources"
    bl_label = "Move Sources to Copies"
    bl_description = (
        "Move the objects of the layout to where you have put their copies, "
        "so that those follow the layout again"
    )

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not (count := move_sources()):
            text = "No copy has been moved. Of an instance with several parts, move the Empty"
            self.report({"WARNING"}, text)
            return {"CANCELLED"}
        _select_too(context, [])
        self.report({"INFO"}, f"Moved {counted(count, 'object')} of the layout")
        return {"FINISHED"}
