"""Keeps each mesh on the GPU until it changes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
from mathutils import Matrix

from .surfaces import Style, Surface, build_surface

# The evaluated mesh's address tells which objects share geometry. The rest of the key guards
# against an address that has been reused, and tells apart users with materials of their own.
_Key = tuple[int, ...]


class Shown(NamedTuple):
    surface: Surface
    matrix: Matrix
    owner: int  # session_uid of the object, or of the one that instances it


@dataclass
class _Layer:
    """What one view layer shows."""

    style: Style
    surfaces: dict[_Key, Surface | None] = field(default_factory=dict)
    reshaped: set[int] = field(default_factory=set)  # session_uids of objects
    shown: list[Shown] | None = None


class SurfaceCache:
    """Holds no reference to Blender's data. Buffers are made only while drawing."""

    def __init__(self) -> None:
        self._layers: dict[tuple[int, str], _Layer] = {}

    def clear(self) -> None:
        self._layers.clear()

    def note_changes(self, depsgraph: bpy.types.Depsgraph) -> None:
        if not self._layers:
            return
        reshaped = {
            update.id.original.session_uid
            for update in depsgraph.updates
            if update.is_updated_geometry and isinstance(update.id, bpy.types.Object)
        }
        repainted = depsgraph.id_type_updated("MATERIAL") or depsgraph.id_type_updated("IMAGE")
        for layer in self._layers.values():
            layer.shown = None
            layer.reshaped |= reshaped
            if repainted:
                layer.surfaces.clear()

    def shown(self, depsgraph: bpy.types.Depsgraph, style: Style) -> list[Shown]:
        name = depsgraph.scene.session_uid, depsgraph.view_layer.name
        layer = self._layers.get(name)
        if layer is None or layer.style != style:
            if len(self._layers) >= len(bpy.context.window_manager.windows):
                self.clear()  # some are of layers that no window shows any more
            layer = self._layers[name] = _Layer(style)
        if layer.shown is None:
            layer.shown = _refresh(layer, depsgraph)
        return layer.shown


def _refresh(layer: _Layer, depsgraph: bpy.types.Depsgraph) -> list[Shown]:
    kept, layer.surfaces = layer.surfaces, {}
    shown = []
    for instance in depsgraph.object_instances:
        obj = instance.object
        owner = (instance.parent or obj).original
        if obj.type != "MESH" or not instance.show_self or not _is_solid(obj.original, owner):
            continue
        source = obj.original.session_uid
        materials = (slot.material for slot in obj.material_slots)
        key = (
            obj.data.as_pointer(),
            obj.data.original.session_uid,
            *(material.original.session_uid if material else 0 for material in materials),
        )
        if key not in layer.surfaces:
            fresh = key in kept and layer.reshaped.isdisjoint((source, owner.session_uid))
            layer.surfaces[key] = kept[key] if fresh else build_surface(obj, layer.style)
        if surface := layer.surfaces[key]:
            shown.append(Shown(surface, instance.matrix_world.copy(), owner.session_uid))
    layer.reshaped.clear()
    return shown


def _is_solid(obj: bpy.types.Object, owner: bpy.types.Object) -> bool:
    return owner.visible_get() and {obj.display_type, owner.display_type} <= {"SOLID", "TEXTURED"}
