"""Decide which objects cast, and on whom."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import bpy

from ...arrays.maps import kind_of
from ...arrays.settings import Settings
from ...rules import casting
from ...rules.levels import lod_families
from ...rules.roles import ALWAYS_CASTS, may_cast
from ..report import BakeError
from ..view_layer import layer_objects
from . import copies
from .plan import CONVERTIBLE
from .roles import SceneObject, role_of

_WITH_FACES = CONVERTIBLE | {"MESH"}


class Withheld:
    """Finds the members of instanced collections that the viewport shows, but that must not cast.

    Blender does not tell by which way an instance came, so a member casts if any way lets it.
    """

    def __init__(self) -> None:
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
            is_open = rendered and not obj.hide_render
            (found.rendered if is_open else found.withheld).add(obj)
            if inner := instanced_collection(obj):
                ways.append(
                    (inner, role_of(obj) in ALWAYS_CASTS or (is_open and _role_allows(obj)))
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
    chosen: Sequence[bpy.types.Object],
    settings: Settings,
    stand_ins: Sequence[bpy.types.Object] = (),
    among: Iterable[bpy.types.Object] | None = None,
) -> list[bpy.types.Object]:
    """The objects that shade others. They may be hidden, or not in the scene at all.

    `stand_ins` are edited copies, which cast even while the layout shows. `among` are the objects
    of the view layer that need be looked at.
    """
    if settings.occluders == "SELF":
        return []
    in_scene = layer_objects() if among is None else among
    if settings.occluders == "COLLECTION":
        automatic = list(_named_collection(settings.occluder_collection).all_objects)
    else:
        pool = chosen if settings.occluders == "SELECTED" else filter(_is_visible, in_scene)
        rendered = rendered_objects()
        automatic = [obj for obj in pool if obj in rendered and _is_solid(obj)]
    found = [obj for obj in automatic if _role_allows(obj)]
    found += [obj for obj in in_scene if role_of(obj) in ALWAYS_CASTS]
    if settings.occluders != "COLLECTION":
        aside = copies.set_aside(bpy.context.scene)
        found = [obj for obj in found if obj not in aside]
        found += [
            obj
            for obj in stand_ins
            if (settings.occluders == "SCENE" or obj in chosen)
            and (_role_allows(obj) and _is_solid(obj) and not obj.hide_render)
        ]
    return [obj for obj in dict.fromkeys(found) if _may_have_faces(obj)]


def mere_emitters(
    objects: Iterable[bpy.types.Object], settings: Settings
) -> list[bpy.types.Object]:
    """Of the visible objects that cast nothing, those whose glow lights the scene all the same."""
    if kind_of(settings) != "LIGHT" or settings.occluders != "SCENE":
        return []
    rendered = rendered_objects()
    return [
        obj
        for obj in objects
        if obj in rendered
        and obj.visible_diffuse
        and not obj.visible_shadow
        and role_of(obj) == "AUTO"
    ]


def layout_casters(
    chosen: Sequence[bpy.types.Object], settings: Settings
) -> list[bpy.types.Object]:
    """As if the layout showed, and with no copies: the same whichever side does show."""
    found = [obj for obj in casters(chosen, settings) if copies.COPY not in obj]
    found += mere_emitters((o for o in layer_objects() if o.visible_get()), settings)
    if settings.occluders in {"SCENE", "SELECTED"}:
        pool = chosen if settings.occluders == "SELECTED" else bpy.context.scene.objects
        hidden = (obj for obj in pool if copies.HIDDEN in obj and copies.COPY not in obj)
        found += filter(_cast_before_hiding, hidden)
    return found


def _cast_before_hiding(source: bpy.types.Object) -> bool:
    before = source[copies.HIDDEN]
    shown = not before.get("hide_viewport") and not before.get("hide_render")
    automatic = shown and _is_solid(source) and _role_allows(source)
    return (automatic or role_of(source) in ALWAYS_CASTS) and _may_have_faces(source)


def visibilities(
    baked: Sequence[bpy.types.Object], casters: Sequence[bpy.types.Object], settings: Settings
) -> dict[bpy.types.Object, casting.Visibility]:
    """Every object that takes part, the baked ones first."""
    found = casting.visibilities([*map(SceneObject, baked)], map(SceneObject, casters), settings)
    return {each.obj: visibility for each, visibility in found.items()}


def casting_sources(
    instancer: bpy.types.Object, sources: Iterable[bpy.types.Object], withheld: Withheld
) -> set[bpy.types.Object]:
    """Which of the objects that `instancer` repeats cast there. Its own geometry always does."""
    found = set(_casting_members(sources, withheld.inside(instancer)))
    for family in lod_families(sorted(map(SceneObject, found), key=lambda each: each.name)):
        found -= {each.obj for each in casting.lesser_levels(family)}
    return found | {instancer}


def member_visibilities(
    baked: Iterable[bpy.types.Object],
    members: Iterable[bpy.types.Object],
    unrendered: set[bpy.types.Object],
) -> dict[bpy.types.Object, casting.Visibility]:
    """Whom the objects that an instancer repeats shade, if it shades everybody itself."""
    by_name = attrgetter("name")
    casters = sorted(_casting_members(members, unrendered), key=by_name)
    return visibilities(sorted(baked, key=by_name), casters, Settings())


def _casting_members(
    members: Iterable[bpy.types.Object], unrendered: set[bpy.types.Object]
) -> list[bpy.types.Object]:
    # Particles and Geometry Nodes render their source even where that is itself disabled.
    return [
        obj
        for obj in members
        if role_of(obj) in ALWAYS_CASTS
        or (_role_allows(obj) and _is_solid(obj) and obj not in unrendered)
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


def _named_collection(name: str) -> bpy.types.Collection:
    if name not in bpy.data.collections:
        problem = f'There is no collection "{name}"' if name else "No collection is chosen"
        raise BakeError(f"{problem} to use as the occluders")
    return bpy.data.collections[name]


def rendered_objects() -> set[bpy.types.Object]:
    return _rendered(bpy.context.view_layer.layer_collection)


def _rendered(layer: bpy.types.LayerCollection) -> set[bpy.types.Object]:
    """The objects that a render includes through this collection."""
    if layer.collection.hide_render:
        return set()
    own = () if layer.exclude else layer.collection.objects
    return {obj for obj in own if not obj.hide_render}.union(*map(_rendered, layer.children))


def _is_visible(obj: bpy.types.Object) -> bool:
    return bool(obj.visible_get())


def _is_solid(obj: bpy.types.Object) -> bool:
    return obj.display_type not in {"WIRE", "BOUNDS"}


def _may_have_faces(obj: bpy.types.Object) -> bool:
    return obj.type in _WITH_FACES or obj.instance_type != "NONE" or bool(obj.modifiers)


def _role_allows(obj: bpy.types.Object) -> bool:
    role = role_of(obj)
    if not may_cast(obj.name, role):
        return False
    return role != "AUTO" or (obj.visible_shadow and not _is_fog(obj))


def _is_fog(obj: bpy.types.Object) -> bool:
    """A mesh whose materials have a volume and no surface is only that volume's boundary."""
    for slot in obj.material_slots:
        tree = slot.material and slot.material.node_tree
        output = tree and tree.get_output_node("ALL")
        if not output or output.inputs["Surface"].is_linked:
            return False
        if not output.inputs["Volume"].is_linked:
            return False
    return bool(obj.material_slots)
