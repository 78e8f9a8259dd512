"""The buttons that switch between the layout and its baked copies, and remove those."""

from __future__ import annotations

import bpy

from ...scene.select import copies
from ...scene.write.copies import switch
from ...scene.write.copies.removal import remove_copies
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
        return copies.collection_of(context.scene) is not None


def _selected_sources(context: bpy.types.Context) -> list[str]:
    return [each.name for obj in context.selected_objects for each in copies.sources_of(obj)]


def _select_too(context: bpy.types.Context, names: list[str]) -> None:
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
        scene, selected = context.scene, set(context.selected_objects)
        switch.leave_modes(scene.objects)
        if copies.are_shown(scene):
            names = _selected_sources(context)
            switch.show_layout(scene)
        else:
            made = copies.copies_in(scene)
            names = [c.name for c in made if not selected.isdisjoint(copies.sources_of(c))]
            switch.show_copies(scene)
        _select_too(context, names)
        return {"FINISHED"}


class OBJECT_OT_remove_vertex_ao_copies(_CopiesOperator):
    bl_idname = "object.remove_vertex_ao_copies"
    bl_label = "Remove Baked Copies"
    bl_description = (
        "Delete the baked copies and show the layout again. Those that you edited stay, hidden"
    )

    def execute(self, context: bpy.types.Context) -> set[str]:
        names = _selected_sources(context)
        if kept := remove_copies(context.scene):
            self.report({"WARNING"}, f'What you edited or added stays, hidden, in "{kept.name}"')
        _select_too(context, names)
        return {"FINISHED"}


CLASSES = (OBJECT_OT_toggle_vertex_ao_copies, OBJECT_OT_remove_vertex_ao_copies)
