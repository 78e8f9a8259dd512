"""Decide which objects cast, and on whom."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy

from ....model.errors import BakeError
from ....model.maps import needs_lamps, occluders_of
from ....model.roles import ALWAYS_CASTS, may_cast
from ....model.settings import Settings
from ..data.meshes import CONVERTIBLE
from ..data.roles import role_of
from ..layout.pairing import View

_WITH_FACES = CONVERTIBLE | {"MESH"}


class Withheld:
    """Finds the members of instanced collections that the viewport shows, but that must not cast.

    Blender does not tell by which way an instance came, so a member casts if any way lets it.
    """

    def __init__(self, view: View, *, lit: bool) -> None:
        self._lit = lit
        self._flags_of = view.layout.visibility.flags
        self._known: dict[bpy.types.Collection, _Members] = {}

    def inside(self, instancer: bpy.types.Object) -> set[bpy.types.Object]:
        collection = instanced_collection(instancer)
        return self._members(collection).withheld if collection else set()

    def _members(self, collection: bpy.types.Collection) -> _Members:
        if collection in self._known:
            return self._known[collection]
        found = self._known[collection] = _Members(set(), set())
        rendered = not collection.hide_render
        ways = [(child, rendered) for child in collection.children]
        for obj in collection.objects:
            is_open = rendered and not self._flags_of(obj)[1]
            (found.rendered if is_open else found.withheld).add(obj)
            if inner := instanced_collection(obj):
                ways.append(
                    (
                        inner,
                        role_of(obj) in ALWAYS_CASTS or (is_open and _role_allows(obj, self._lit)),
                    )
                )
        for inner, is_open in ways:
            members = self._members(inner)
            (found.rendered if is_open else found.withheld).update(members.rendered)
            found.withheld.update(members.withheld)
        found.withheld.difference_update(found.rendered)
        return found


class _Members(NamedTuple):
    rendered: set[bpy.types.Object]
    withheld: set[bpy.types.Object]


def casters(
    view: View, selected: Sequence[bpy.types.Object], settings: Settings
) -> list[bpy.types.Object]:
    """The objects that shade others. They may be hidden, or not in the scene at all."""
    if occluders_of(settings) == "SELF":
        return []
    if occluders_of(settings) == "SCENE":
        pool = [obj for obj in view.objects if obj in view.visible]
    elif occluders_of(settings) == "COLLECTION":
        pool = members_of(view, settings.occluder_collection, "to use as the occluders")
    else:
        pool = _as_present(view, selected)
    lit = needs_lamps(settings)
    if occluders_of(settings) != "COLLECTION":
        # What is shown as wire and casts no shadow is no cutter, but may be there for its glow.
        pool = [o for o in pool if o in view.rendered and (_is_solid(o) or not o.visible_shadow)]
    found = [obj for obj in pool if _role_allows(obj, lit)]
    allowed = set(found)
    found += [obj for obj in view.objects if obj not in allowed and role_of(obj) in ALWAYS_CASTS]
    return [obj for obj in dict.fromkeys(found) if _may_have_faces(obj)]


def casting_members(
    members: Iterable[bpy.types.Object], unrendered: set[bpy.types.Object], *, lit: bool
) -> list[bpy.types.Object]:
    # Particles and Geometry Nodes render their source even where that is itself disabled.
    return [
        obj
        for obj in members
        if role_of(obj) in ALWAYS_CASTS
        or (_role_allows(obj, lit) and _is_solid(obj) and obj not in unrendered)
    ]


def is_seen(member: bpy.types.Object, unrendered: set[bpy.types.Object]) -> bool:
    """Whether instances of this object are surfaces that a render shows."""
    return member not in unrendered and _is_solid(member) and not _is_fog(member)


def shows_itself(obj: bpy.types.Object) -> bool:
    """False for an emitter that renders only its instances, and for the model they copy."""
    if role_of(obj) in ALWAYS_CASTS:
        return True
    if obj.parent and obj.parent.instance_type in {"VERTS", "FACES"}:
        return False
    emits = obj.particle_systems or obj.instance_type != "NONE"
    return not emits or (obj.show_instancer_for_render and obj.show_instancer_for_viewport)


def instanced_collection(obj: bpy.types.Object) -> bpy.types.Collection | None:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def members_of(view: View, name: str, purpose: str) -> list[bpy.types.Object]:
    """Those of the collection with this name. `purpose` is for the error if there is none."""
    if name not in bpy.data.collections:
        problem = f'There is no collection "{name}"' if name else "No collection is chosen"
        raise BakeError(f"{problem} {purpose}")
    return _as_present(view, bpy.data.collections[name].all_objects)


def _as_present(view: View, objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """Each object, or the copies that stand in for it."""
    pool = list(objects)
    pool += [copy for obj in pool for copy in view.layout.copies_of.get(obj, ())]
    return [obj for obj in pool if obj not in view.absent]


def _is_solid(obj: bpy.types.Object) -> bool:
    return obj.display_type not in {"WIRE", "BOUNDS"}


def _may_have_faces(obj: bpy.types.Object) -> bool:
    return obj.type in _WITH_FACES or obj.instance_type != "NONE" or bool(obj.modifiers)


def _role_allows(obj: bpy.types.Object, lit: bool) -> bool:
    """Under light, an object that casts no shadow still reflects and glows."""
    role = role_of(obj)
    if not may_cast(obj.name, role):
        return False
    is_met = obj.visible_shadow or (lit and obj.visible_diffuse)
    return role != "AUTO" or (is_met and not _is_fog(obj))


def _is_fog(obj: bpy.types.Object) -> bool:
    """A mesh whose materials have a volume and no surface is only that volume's boundary."""
    for slot in obj.material_slots:
        tree = slot.material and slot.material.node_tree
        output = tree and tree.get_output_node("ALL")
        if (
            not output
            or output.inputs["Surface"].is_linked
            or not output.inputs["Volume"].is_linked
        ):
            return False
    return bool(obj.material_slots)
