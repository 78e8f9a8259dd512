"""Keeps each mesh on the GPU until it changes."""

from __future__ import annotations

from collections.abc import Callable

import bpy

from ...windows import tool_is_running
from .drawing import Drawable, Instance
from .surfaces import Style, baked_surface, depth_surface

_Builder = Callable[[bpy.types.Object, Style], Drawable | None]
_Surfaces = dict[tuple[object, ...], Drawable | None]


class ViewLayerSurfaces:
    """What one view layer shows. It holds no reference to Blender's data."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self.baked: list[Instance] = []
        self.unbaked: list[Instance] = []  # the other meshes, as far as drawing needs them
        self._surfaces: _Surfaces = {}
        self._reshaped: set[int] = set()  # session_uids of objects
        self._fresh = False

    def note_changes(self, reshaped: set[int], *, repainted: bool) -> None:
        self._fresh = False
        self._reshaped |= reshaped
        if repainted:
            self._surfaces = {}

    def refresh(self, depsgraph: bpy.types.Depsgraph) -> None:
        if self._fresh:
            return
        kept, self._surfaces, self._fresh = self._surfaces, {}, True
        self.baked, self.unbaked = self._list(depsgraph, kept, baked_surface), []
        if self.baked:
            holes = any(part.see_through for shown in self.baked for part in shown.surface.parts)
            self.unbaked = self._list(depsgraph, kept, depth_surface, only_outlined=not holes)
        self._reshaped.clear()

    def _list(
        self,
        depsgraph: bpy.types.Depsgraph,
        kept: _Surfaces,
        build: _Builder,
        *,
        only_outlined: bool = False,
    ) -> list[Instance]:
        shown = []
        for instance in depsgraph.object_instances:
            obj = instance.object
            source, owner = obj.original, (instance.parent or obj).original
            if obj.type != "MESH" or not instance.show_self or not _is_solid(source, owner):
                continue
            outlined = owner.mode == "OBJECT" and owner.select_get()
            if only_outlined and not outlined:
                continue
            identity = _identity(obj)
            if build is depth_surface and self._surfaces[baked_surface, identity]:
                continue
            key = build, identity
            if key not in self._surfaces:
                same = self._reshaped.isdisjoint((source.session_uid, owner.session_uid))
                self._surfaces[key] = kept[key] if same and key in kept else build(obj, self.style)
            if surface := self._surfaces[key]:
                matrix = instance.matrix_world.copy()
                shown.append(Instance(surface, matrix, owner.session_uid, outlined))
        return shown


class SurfaceCache:
    """Buffers are made only while drawing, when there is a graphics context."""

    def __init__(self) -> None:
        self._view_layers: dict[tuple[int, str], ViewLayerSurfaces] = {}

    def clear(self) -> None:
        self._view_layers.clear()

    def note_changes(self, depsgraph: bpy.types.Depsgraph) -> None:
        if not self._view_layers:
            return
        # A sculpt stroke changes the mesh without telling the graph that it is geometry.
        reshaped = {
            update.id.original.session_uid
            for update in depsgraph.updates
            if isinstance(update.id, bpy.types.Object)
            and (update.is_updated_geometry or update.id.original.mode == "SCULPT")
        }
        repainted = depsgraph.id_type_updated("MATERIAL") or depsgraph.id_type_updated("IMAGE")
        for layer in self._view_layers.values():
            layer.note_changes(reshaped, repainted=repainted)

    def of_view_layer(self, depsgraph: bpy.types.Depsgraph, style: Style) -> ViewLayerSurfaces:
        name = depsgraph.scene.session_uid, depsgraph.view_layer.name
        layer = self._view_layers.get(name)
        if layer is None or layer.style != style:
            if len(self._view_layers) >= len(bpy.context.window_manager.windows):
                self.clear()  # some are of layers that no window shows any more
            layer = self._view_layers[name] = ViewLayerSurfaces(style)
        # To rebuild a dense mesh for each dab would make the brush lag.
        if not (layer.baked and bpy.context.mode == "SCULPT" and tool_is_running(bpy.context)):
            layer.refresh(depsgraph)
        return layer


def _identity(obj: bpy.types.Object) -> tuple[int, ...]:
    """The evaluated mesh's address tells which objects share geometry.

    The rest guards against a reused address, and tells apart users that are drawn differently.
    """
    materials = (slot.material for slot in obj.material_slots)
    return (
        obj.data.as_pointer(),
        obj.data.original.session_uid,
        obj.original.mode == "EDIT",
        *(material.original.session_uid if material else 0 for material in materials),
    )


def _is_solid(obj: bpy.types.Object, owner: bpy.types.Object) -> bool:
    return owner.visible_get() and {obj.display_type, owner.display_type} <= {"SOLID", "TEXTURED"}
