"""Decide which objects are baked. Nothing here evaluates or changes the scene."""

from __future__ import annotations

import enum
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

import bpy

from ....baking.choice import descendants
from ....model.maps import needs_lamps
from ....model.remarks import TO_COPY, Remark, Remarks
from ....model.roles import is_helper
from ....model.settings import Settings
from ..data import attributes, destinations
from ..data.meshes import CONVERTIBLE
from ..data.roles import why_never_baked
from .cutters import without_tools

_NO_MESH = Remark(
    "no_mesh",
    "only a mesh can hold a color attribute",
    "Convert it to a mesh, or use {copy}",
    (TO_COPY,),
)
_INSTANCER = Remark(
    "collection_instance", "a collection instance cannot hold a result", "Use {copy}", (TO_COPY,)
)


class Recipient(enum.Enum):
    IN_PLACE = enum.auto()  # what cannot hold its own result is skipped
    COPIES = enum.auto()
    FRESH_COPIES = enum.auto()  # and those among the objects lose the user's edits
    AUTO = enum.auto()  # in place, and on copies for what cannot hold its own result


def chosen(
    objects: Iterable[bpy.types.Object],
    settings: Settings,
    is_visible: Callable[[bpy.types.Object], bool] = lambda obj: obj.visible_get(),
) -> list[bpy.types.Object]:
    """The objects, of any type, and their visible descendants if `children` is on; once each."""
    found: dict[bpy.types.Object, None] = {}
    for obj in objects:
        if not isinstance(obj, bpy.types.Object):
            raise TypeError(f"objects must hold Blender objects, not {obj!r}")
        found[obj.original] = None
    if not settings.children:
        return list(found)
    below = filter(is_visible, descendants(bpy.context.scene.objects, found))
    return list(found | dict.fromkeys(without_tools(list(below))))


class Routes(NamedTuple):
    in_place: list[bpy.types.Object]
    copied: list[bpy.types.Object]


def routes(
    objects: Iterable[bpy.types.Object],
    settings: Settings,
    recipient: Recipient,
    has_copies: Container[bpy.types.Object],
    skipped: Remarks,
) -> Routes:
    """Where the result of each chosen object goes."""
    found = Routes([], [])
    lit_apart = _lit_apart(settings) if recipient is Recipient.AUTO else set()
    for obj in objects:
        instancer = recipient is not Recipient.IN_PLACE and may_instance(obj)
        if obj.type != "MESH" and obj.type not in CONVERTIBLE and not instancer:
            continue  # an Empty or a light in the selection is not worth a remark
        to_copy = recipient is not Recipient.IN_PLACE and (
            recipient is not Recipient.AUTO
            or obj in has_copies
            or not _holds_colors(obj)
            or obj.data in lit_apart
            or destinations.target(obj.data, settings).why_distorted(obj) is not None
        )
        reason = why_never_baked(obj)
        if not reason and not to_copy:
            reason = why_skipped(obj, settings) if obj.type == "MESH" else _NO_MESH
        if reason:
            skipped.add(reason, obj.name)
        else:
            (found.copied if to_copy else found.in_place).append(obj)
    return found


def helpers_of(
    copied: Iterable[bpy.types.Object], objects: Iterable[bpy.types.Object]
) -> list[bpy.types.Object]:
    """The collision hulls and the like that hang from copied objects, and so go with them."""
    parents = set(copied)
    hanging = (obj for obj in objects if obj.parent in parents and obj not in parents)
    return [obj for obj in hanging if obj.type == "MESH" and is_helper(obj.name)]


def may_instance(obj: bpy.types.Object) -> bool:
    makers = {"NODES", "PARTICLE_SYSTEM"}
    repeats = obj.instance_type != "NONE" or any(each.type in makers for each in obj.modifiers)
    return repeats or obj.type in CONVERTIBLE


def skip_instancers(
    objects: Iterable[bpy.types.Object], baked: Sequence[bpy.types.Object], skipped: Remarks
) -> None:
    """Name the collection instances among `objects` that show meshes which are not baked."""
    instancers = defaultdict(list)
    for obj in objects:
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            instancers[obj.instance_collection].append(obj.name)
    written = {obj.data for obj in baked} if instancers else set()
    for collection, names in instancers.items():
        members = (o for o in collection.all_objects if o.type == "MESH" or may_instance(o))
        if any(o.data not in written and not why_never_baked(o) for o in members):
            skipped.add(_INSTANCER, *names)


def _lit_apart(settings: Settings) -> set[bpy.types.Mesh]:
    """The meshes of linked duplicates. They have much shade in common, but little light."""
    if not needs_lamps(settings) or settings.shared != "COMMON":
        return set()
    users = Counter(obj.data for obj in bpy.context.scene.objects if obj.type == "MESH")
    return {mesh for mesh, count in users.items() if count > 1}


def _holds_colors(obj: bpy.types.Object) -> bool:
    if obj.type != "MESH" or obj.data.library or obj.data.override_library:
        return False
    return bool(obj.data.polygons or obj.data.is_editmode or not obj.modifiers)


def why_skipped(
    obj: bpy.types.Object, settings: Settings, *, in_place: bool = True
) -> Remark | None:
    """Why this mesh object cannot take the write, with the way to fix it."""
    mesh = obj.data
    if in_place and (reason := attributes.why_unwritable(obj)):
        return reason
    target = destinations.target(mesh, settings, obj.vertex_groups.keys())
    if reason := target.why_refused(obj) or (target.why_distorted(obj) if in_place else None):
        return reason
    name = target.name
    if settings.mask == name:
        text = f'"{name}" cannot be both the vertex group to write and the mask'
        return Remark("masked_by_itself", text)
    if settings.mask and settings.mask not in obj.vertex_groups:
        return Remark("no_mask", f'no vertex group "{settings.mask}" to use as the mask')
    if settings.multiply_by == name:
        text = f'"{name}" cannot be both the attribute to write and the one to multiply by'
        return Remark("multiplied_by_itself", text)
    if settings.multiply_by and settings.multiply_by not in mesh.color_attributes:
        return Remark("no_factor", f'no color attribute "{settings.multiply_by}" to multiply by')
    return None
