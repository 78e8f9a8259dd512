"""Changes to the scene that last only as long as the export."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import bpy

from ...scene.modes import object_mode
from ...scene.read import staging
from ...scene.view_layer import layer_objects


class Changes(contextlib.ExitStack):
    """Takes back all that was done through it, last first, when its block ends."""

    def set(self, owner: Any, name: str, value: Any) -> None:
        before = getattr(owner, name)
        if before != value:
            setattr(owner, name, value)
            self.callback(setattr, owner, name, before)

    def keep(self, owner: Any, *names: str) -> None:
        """Put these properties back, if something else changes them."""
        for name in names:
            self._keep(partial(getattr, owner, name), partial(setattr, owner, name))

    def keep_custom(self, owner: Any, name: str) -> None:
        self._keep(partial(owner.__getitem__, name), partial(owner.__setitem__, name))

    def _keep(self, read: Callable[[], Any], write: Callable[[Any], None]) -> None:
        before = _frozen(read())

        @self.callback
        def put_back() -> None:
            if _frozen(read()) != before:
                write(before)

    def enter_object_mode(self) -> None:
        """The exporters need it, and do not always go back."""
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
            if each.hide_get():
                each.hide_set(False)
                self.callback(each.hide_set, True)

    def select_only(self, objects: Sequence[Any]) -> None:
        view_layer = bpy.context.view_layer
        for each in objects:
            self.set(each, "hide_select", False)
        self.callback(setattr, view_layer.objects, "active", view_layer.objects.active)
        for each in set(objects).symmetric_difference(view_layer.objects.selected):
            self.callback(each.select_set, each.select_get())
            each.select_set(not each.select_get())


def _frozen(value: Any) -> Any:
    """A vector or an array is a view of Blender's data, and would change with it."""
    is_array = hasattr(value, "__len__") and not isinstance(value, str)
    return tuple(map(_frozen, value)) if is_array else value
