"""Copies of meshes that take the originals' place while an exporter runs.

A copy has its modifiers applied and its colour sets in order. Whatever the export does to it,
the user's mesh is never touched.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy

from ....model.destinations import DESTINATIONS
from ....model.maps import letters_of
from ....model.remarks import Remark, quoted
from ....model.settings import Settings
from ...request import ExportError, Request, destinations_in, has_own_set
from ..data.destinations import Destination, UVMap
from . import applied
from .changes import ExportChanges
from .color_sets import ColorSet, read_color_sets, take_occlusion
from .doubled_faces import validate_keeping_faces
from .selection import bake_in


@dataclass(frozen=True, eq=False)
class ExportMesh:
    mesh: Any
    objects: list[Any]
    bake: ColorSet | None  # the one that is asked for, wherever it goes
    color_sets: list[ColorSet]  # what the file's colour sets must hold
    own_sets: list[ColorSet]  # what its UV sets and custom attributes must hold
    occlusion: ColorSet | None  # what its occlusion map must give
    render_colors: str = ""  # the attribute that a material reads if it names none

    @property
    def name(self) -> str:
        return self.objects[0].name

    @property
    def shows_bake(self) -> bool:
        """Whether a stock shader reads the bake that is asked for."""
        return self.bake is not None and self.bake not in self.own_sets

    @property
    def light(self) -> Settings | None:
        """The settings of the bake of light that the first colour set holds."""
        return self.color_sets[0].light if self.color_sets else None


def swap_in_copies(
    objects: Sequence[Any], request: Request, changes: ExportChanges, ending: str
) -> dict[Any, ExportMesh]:
    """Give each object a copy of its mesh until `changes` are taken back. Return those with faces.

    `ending` is that of the file.
    """
    users: dict[Any, list[Any]] = {}
    for each in objects:
        if each.type == "MESH":
            key = each if applied.modifiers(each) else (each.data, *_object_materials(each))
            users.setdefault(key, []).append(each)
    groups = list(users.values())
    owners = [group[0] for group in groups]

    made: list[Any] = []
    names = _free_names([owner.data for owner in owners], changes)
    changes.callback(bpy.data.batch_remove, made)
    applied.copy_meshes(owners, made)
    if ending != ".fbx":  # Blender validates the meshes on their way to the file or back
        validate_keeping_faces(made, owners)

    copy_of = {}
    for group, mesh, name in zip(groups, made, names, strict=True):
        mesh.name = name
        for index, material in _object_materials(group[0]):
            if index < len(mesh.materials):  # the glTF exporter ignores them under a modifier
                mesh.materials[index] = material
        if mesh.polygons:
            copy_of.update(dict.fromkeys(group, _with_color_sets(mesh, group, request, ending)))
        for each in group:
            for modifier in applied.modifiers(each, or_render=True):
                changes.set(modifier, "show_viewport", False)
                changes.set(modifier, "show_render", False)
            _swap(each, mesh, changes)
    return copy_of


def copies_for(objects: Sequence[Any], copy_of: Mapping[Any, ExportMesh]) -> list[ExportMesh]:
    """The meshes of one file, each with only its users in that file."""
    users: dict[ExportMesh, list[Any]] = {}
    for each in objects:
        if each in copy_of:
            users.setdefault(copy_of[each], []).append(each)
    return [replace(copy, objects=group) for copy, group in users.items()]


def _object_materials(owner: Any) -> list[tuple[int, Any]]:
    """The materials that are linked to the object instead of its mesh, by slot."""
    slots = enumerate(owner.material_slots)
    return [(index, slot.material) for index, slot in slots if slot.link == "OBJECT"]


def _free_names(meshes: list[Any], changes: ExportChanges) -> list[str]:
    """Rename the meshes, so that their copies can take the names into the file."""
    names = [mesh.name for mesh in meshes]
    for mesh in dict.fromkeys(meshes):
        if not (mesh.library or mesh.override_library):
            changes.set(mesh, "name", f"Vertex AO {mesh.session_uid}")
    return names


def _swap(owner: Any, mesh: Any, changes: ExportChanges) -> None:
    # Assigning a mesh gives the object as many slots as that mesh has, and drops the others.
    changes.callback(_restore_slots, owner, _object_materials(owner), owner.active_material_index)
    changes.set(owner, "data", mesh)


def _restore_slots(owner: Any, materials: list[tuple[int, Any]], active: int) -> None:
    for index, material in materials:
        slot = owner.material_slots[index]
        slot.link, slot.material = "OBJECT", material
    if owner.active_material_index != active:
        owner.active_material_index = active


def _has_blanks(destination: Destination) -> bool:
    """Blender gives zeros, even in alpha, to elements that come from nowhere."""
    width = len(DESTINATIONS[destination.kind].letters)
    return not destination.read()[:, :width].any(axis=1).all()


def _check_modifiers(mesh: Any, objects: list[Any], wanted: Destination) -> None:
    who, shown = quoted(each.name for each in objects), wanted.on(mesh)
    if not shown.exists:
        text = f'The modifiers of {who} drop the {wanted.noun} "{wanted.name}"'
        raise ExportError(
            Remark("colors_dropped", text, "Apply them and bake again, or use {copy}")
        )
    if applied.modifiers(objects[0]) and _has_blanks(shown) and not _has_blanks(wanted):
        text = f"The modifiers of {who} bring in faces that have no bake and would show black"
        raise ExportError(Remark("black_faces", text, "Use {copy}"))


def _with_color_sets(mesh: Any, objects: list[Any], request: Request, ending: str) -> ExportMesh:
    owner, bake, occlusion = objects[0], None, None
    wanted = None if request.baked.isdisjoint(objects) else bake_in(owner.data, request.settings)
    if wanted is None:
        found = read_color_sets(mesh, owner)
    else:
        _check_modifiers(mesh, objects, wanted)
        letters = letters_of(replace(request.settings, destination=wanted.kind))
        found = read_color_sets(mesh, owner, wanted, letters)
        if request.mode == "COLOR":
            if wanted.kind not in destinations_in(ending):
                found[0] = found[0].as_color(letters)
                wanted.on(mesh).remove()  # which frees its name
            bake = found[0]
        else:
            try:
                occlusion, found = take_occlusion(found, letters)
            except ExportError as error:
                raise ExportError(f"On {quoted(each.name for each in objects)}, {error}") from None
    own_sets = [each for each in found if has_own_set(ending, each.kind, each.name)]
    for each in filter(None, (bake or occlusion, *own_sets)):
        if each.kind == "UV" and (reason := UVMap(mesh, each.name).why_distorted(owner)):
            raise ExportError(reason.about(owner.name))
    colors = [each for each in found if each.kind == "COLOR" and each not in own_sets]
    render = mesh.color_attributes.default_color_name if bake else ""
    return ExportMesh(mesh, objects, bake or occlusion, colors, own_sets, occlusion, render)
