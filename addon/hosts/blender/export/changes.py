"""Changes to the scene that last only as long as the export."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ..data import journal
from ..data.modes import object_mode
from ..data.view_layer import layer_objects
from ..read import staging


class ExportChanges(journal.Changes):
    def keep_custom(self, owner: Any, name: str) -> None:
        before = journal.frozen(owner[name])

        @self.callback
        def put_back() -> None:
            if journal.frozen(owner[name]) != before:
                owner[name] = before

    def enter_object_mode(self) -> None:
        """The exporters need Object Mode, and do not always restore the mode that they found."""
        objects = bpy.context.view_layer.objects
        self.enter_context(object_mode(layer_objects()))
        if objects.active and objects.active.mode != "OBJECT":  # a pose, or a curve being edited
            self.callback(bpy.ops.object.mode_set, mode=objects.active.mode)
            bpy.ops.object.mode_set(mode="OBJECT")

    def reveal(self, objects: Sequence[Any]) -> None:
        """Make objects visible, since Blender neither evaluates nor selects the others."""
        hidden = [each for each in objects if not each.visible_get()]
        staging.reveal(hidden, self)
        bpy.context.view_layer.update()
        for each in hidden:
            self.set_eye(each, False, bpy.context.view_layer)

    def select_only(self, objects: Sequence[Any]) -> None:
        view_layer = bpy.context.view_layer
        for each in objects:
            self.set(each, "hide_select", False)
        self.callback(setattr, view_layer.objects, "active", view_layer.objects.active)
        for each in set(objects).symmetric_difference(view_layer.objects.selected):
            self.callback(each.select_set, each.select_get())
            each.select_set(not each.select_get())
