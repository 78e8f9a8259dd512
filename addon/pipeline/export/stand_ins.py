"""Copies of meshes that take the originals' place while an exporter runs.

A stand-in has its modifiers applied and its colour sets in order. Whatever the export does to it,
the user's own mesh is never touched.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ...scene.write.attributes import target_name
from ..request import ExportError, Request, quoted
from . import applied
from .changes import Changes
from .layers import Layer, read_layers, take_occlusion


@dataclass(frozen=True, eq=False)
class StandIn:
    mesh: Any
    objects: list[Any]
    baked: bool
    layers: list[Layer]  # what the file's colour sets must hold
    occlusion: Layer | None  # what its occlusion map must give

    @property
    def name(self) -> str:
        return self.objects[0].name


def stand_in(objects: Sequence[Any], request: Request, changes: Changes) -> list[StandIn]:
    """Swap the mesh of each object for a stand-in, until `changes` are taken back."""
    users: dict[Any, list[Any]] = {}
    for each in objects:
        if each.type == "MESH":
            look = each if applied.modifiers(each) else (each.data, *_own_materials(each))
            users.setdefault(look, []).append(each)
    groups = list(users.values())
    owners = [group[0] for group in groups]

    made: list[Any] = []
    names = _free_names([owner.data for owner in owners], changes)
    changes.callback(bpy.data.batch_remove, made)
    applied.copy_meshes(owners, made)

    stand_ins = []
    for group, mesh, name in zip(groups, made, names, strict=True):
        mesh.name = name
        for index, material in _own_materials(group[0]):
            if index < len(mesh.materials):  # glTF forgets them on an object with any modifier
                mesh.materials[index] = material
        mesh.validate(clean_customdata=False)  # as the glTF exporter would, behind our back
        if mesh.polygons:
            stand_ins.append(_with_layers(mesh, group, request))
        for each in group:
            for modifier in applied.modifiers(each, or_render=True):
                changes.set(modifier, "show_viewport", False)
                changes.set(modifier, "show_render", False)
            _swap(each, mesh, changes)
    return stand_ins


def _own_materials(owner: Any) -> list[tuple[int, Any]]:
    """The materials that are linked to the object instead of its mesh, by slot."""
    slots = enumerate(owner.material_slots)
    return [(index, slot.material) for index, slot in slots if slot.link == "OBJECT"]


def _free_names(meshes: list[Any], changes: Changes) -> list[str]:
    """Lend the meshes' names to their stand-ins, since they go into the file."""
    names = [mesh.name for mesh in meshes]
    for mesh in dict.fromkeys(meshes):
        if not (mesh.library or mesh.override_library):
            changes.set(mesh, "name", f"Vertex AO {mesh.session_uid}")
    return names


def _swap(owner: Any, mesh: Any, changes: Changes) -> None:
    # New data fits the object's slots to its own count, which forgets the rest.
    changes.callback(_restore_slots, owner, _own_materials(owner), owner.active_material_index)
    changes.set(owner, "data", mesh)


def _restore_slots(owner: Any, own: list[tuple[int, Any]], active: int) -> None:
    for index, material in own:
        slot = owner.material_slots[index]
        slot.link, slot.material = "OBJECT", material
    if owner.active_material_index != active:
        owner.active_material_index = active


def _with_layers(mesh: Any, objects: list[Any], request: Request) -> StandIn:
    if request.baked.isdisjoint(objects):
        return StandIn(mesh, objects, False, read_layers(mesh, None), None)

    who = quoted(each.name for each in objects)
    name = target_name(objects[0].data, request.settings)
    if name not in mesh.color_attributes:
        raise ExportError(
            f'The modifiers of {who} drop the color attribute "{name}". '
            "Apply them and bake again, or use Bake to Copy"
        )
    layers = read_layers(mesh, name)
    if request.mode == "COLOR":
        return StandIn(mesh, objects, True, layers, None)
    try:
        occlusion, painted = take_occlusion(layers, request.settings.channel)
    except ExportError as error:
        raise ExportError(f"On {who}, {error}") from None
    return StandIn(mesh, objects, True, painted, occlusion)
