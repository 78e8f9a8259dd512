"""Decide which objects are baked. Nothing here evaluates or changes the scene."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import bpy

from ...arrays.settings import Settings
from ...rules.roles import why_not_baked
from ..report import Remarks
from ..write import attributes
from .cutters import mere_tools
from .roles import role_of

CONVERTIBLE = frozenset({"CURVE", "FONT", "SURFACE", "META"})  # have faces, and no attributes


def chosen(objects: Iterable[bpy.types.Object], settings: Settings) -> list[bpy.types.Object]:
    """The objects, of any type, and their visible descendants if `children` is on; once each."""
    found: dict[bpy.types.Object, None] = {}
    for obj in objects:
        if not isinstance(obj, bpy.types.Object):
            raise TypeError(f"objects must hold Blender objects, not {obj!r}")
        found[obj.original] = None
    if not settings.children:
        return list(found)
    children = defaultdict(list)  # `Object.children` would scan the whole file for each object
    for obj in bpy.context.scene.objects:
        if obj.parent:
            children[obj.parent].append(obj)
    descendants: list[bpy.types.Object] = []
    parents = list(found)
    while parents:
        below = children.pop(parents.pop(), [])
        descendants += (child for child in below if child.visible_get())
        parents += below
    tools = mere_tools(descendants)
    found.update(dict.fromkeys(child for child in descendants if child not in tools))
    return list(found)


def bakeable(
    objects: Iterable[bpy.types.Object],
    settings: Settings,
    skipped: Remarks | None = None,
    *,
    in_place: bool = True,
) -> list[bpy.types.Object]:
    """Those of the chosen objects that can take a bake, themselves or else on a copy."""
    found = []
    for obj in objects:
        if obj.type != "MESH" and obj.type not in CONVERTIBLE:
            continue  # an Empty or a light in the selection is not worth a remark
        reason = _why_excluded(obj) or why_skipped(obj, settings, in_place=in_place)
        if reason is None:
            found.append(obj)
        elif skipped is not None:
            skipped.add(reason, obj.name)
    return found


def note_instancers(
    objects: Iterable[bpy.types.Object], baked: Sequence[bpy.types.Object], notes: Remarks
) -> None:
    """Name the collection instances among `objects` that show meshes which are not baked."""
    instancers = defaultdict(list)
    for obj in objects:
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            instancers[obj.instance_collection].append(obj.name)
    written = {obj.data for obj in baked} if instancers else set()
    for collection, names in instancers.items():
        members = (obj for obj in collection.all_objects if obj.type == "MESH")
        if any(obj.data not in written and not _why_excluded(obj) for obj in members):
            notes.add(
                "a collection instance is not baked. "
                "Bake the collection's own objects, or use Make Instances Real",
                *names,
            )


def _why_excluded(obj: bpy.types.Object) -> str | None:
    if reason := why_not_baked(obj.name, role_of(obj)):
        return reason
    if obj.type != "MESH":
        return "only a mesh can hold a color attribute. Convert it to a mesh"
    return None


def why_skipped(obj: bpy.types.Object, settings: Settings, *, in_place: bool = True) -> str | None:
    """Why this mesh object cannot take the write, with the way to fix it."""
    mesh = obj.data
    if in_place and (reason := attributes.why_unwritable(obj)):
        return reason
    name = attributes.target_name(mesh, settings)
    if reason := attributes.why_name_refused(obj, name):
        return reason
    if settings.mask and settings.mask not in obj.vertex_groups:
        return f'no vertex group "{settings.mask}" to use as the mask'
    if settings.multiply_by == name:
        return f'"{name}" cannot be both the attribute to write and the one to multiply by'
    if settings.multiply_by and settings.multiply_by not in mesh.color_attributes:
        return f'no color attribute "{settings.multiply_by}" to multiply by'
    return None
