"""Turns the members of a stored bake that are out of date into portions to bake."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import bpy

from ....model.geometry import Doubles
from ....model.maps import is_light, needs_lamps, occluders_of
from ....model.settings import Settings
from . import portion as portions
from .bakes import Member, StoredBake, settings_of
from .checking import Checked, is_divisible
from .freezing import held_copies
from .inventory import Inventory, within
from .portion import Portion
from .windows import window_on

_QUALITIES = ("DRAFT", "NORMAL", "HIGH")
_ONE_FAN = 16


def portions_for(
    checked: Checked,
    wanted: Sequence[Member],
    inventory: Inventory,
    *,
    newcomers: Sequence[bpy.types.Object] = (),
    changes: Mapping[int, Doubles] | None = None,
    rough: bool = False,
) -> list[Portion]:
    """The portions that bring these members up to date, and give these newcomers copies.

    `changes` has, by session_uid, the boxes in whose reach alone a member's shade has changed.
    """
    bake = checked.bake
    held = held_copies(inventory)
    members = [
        each._replace(remakes=False) if rough or each.obj in held else each
        for each in _with_dependents(bake, wanted, newcomers, inventory)
    ]
    # A portion joins and refines all its copies alike, so the members are grouped by that.
    groups: dict[Hashable, tuple[list[Member], list[bpy.types.Object]]] = defaultdict(
        lambda: ([], [])
    )
    copied = {*newcomers, *(s for each in members if each.remakes for s in each.subjects)}
    for obj in newcomers:
        groups[_way_of(bake.newcomers[obj].member)][1].append(obj)
    for member in sorted(members, key=lambda each: not each.remakes):
        # One job cannot bake an object both in place and to a copy.
        beside = None if member.obj in copied else next(iter(groups), None)
        way = _way_of(member) if member.remakes else beside
        groups[way][0].append(member)
    planned = [
        _portion(checked, grouped, added, inventory, changes or {}, rough)
        for grouped, added in groups.values()
    ]
    renewed, outdated = ({each.obj for each in some} for some in (members, checked.stale))
    for portion in planned:  # no border is pinned to values that another portion replaces
        portion.neighbours = [each for each in portion.neighbours if each.obj not in renewed]
        portion.bent = any(each.obj in outdated for each in portion.neighbours)
    return planned


def _way_of(member: Member) -> Hashable:
    settings = settings_of(member)
    return settings.join, settings.detail


def _portion(
    checked: Checked,
    members: Sequence[Member],
    newcomers: Sequence[bpy.types.Object],
    inventory: Inventory,
    changes: Mapping[int, Doubles],
    rough: bool,
) -> Portion:
    bake = checked.bake
    makers = [
        *(each for each in members if each.remakes),
        *(bake.newcomers[o].member for o in newcomers),
    ]
    models = makers or members
    member_settings = {each.obj.session_uid: settings_of(each) for each in members}
    recorded = max(map(settings_of, models), key=lambda each: _QUALITIES.index(each.quality))
    quality = max(
        (each.quality for each in (recorded, *member_settings.values())), key=_QUALITIES.index
    )
    recorded = dataclasses.replace(recorded, quality=quality)
    if any(each.attribute != recorded.attribute for each in member_settings.values()):
        recorded = dataclasses.replace(recorded, attribute="")
    settings = _measuring(recorded, models)
    if rough:
        settings = _roughly(settings)
    in_place = [each.obj for each in members if not each.remakes]
    portion = Portion(in_place, settings, recorded=recorded, member_settings=member_settings)
    portion.sources = [*(s for m in members if m.remakes for s in m.subjects), *newcomers]
    portion.models = {obj: bake.newcomers[obj].source for obj in newcomers}
    portion.same_faces = {uid for uid, each in member_settings.items() if each.only_selected}
    portion.rough, portion.surroundings = rough, checked.surroundings
    portion.windows = {
        uid: window
        for each in members
        if (uid := each.obj.session_uid) in changes
        if (window := window_on(each, changes[uid], settings, inventory))
    }
    portions.join(portion, bake, members, inventory, newcomers)
    portion.selected = bake.selected if occluders_of(settings) == "SELECTED" else ()
    if occluders_of(settings) == "SCENE" and is_divisible(settings):
        reach = settings.reach_at(max(each.state.distance for each in (*models, *members)))
        near = within(checked.surroundings.taking_part, portion.boxes, reach + settings.offset)
        # Where a copy is baked in place, the other copies of its source cast for that source.
        layout = inventory.layout
        siblings = layout.bound_to(obj for obj in in_place if obj in layout.sources_of)
        portion.nearby = near | {copy.session_uid for copy in siblings}
    return portion


def _roughly(settings: Settings) -> Settings:
    """A lamp reaches the whole level, so there is time only for its direct light at each vertex."""
    settings = dataclasses.replace(settings, quality="DRAFT", rays=0)
    if not needs_lamps(settings):
        return settings
    direct = "DIRECT" if is_light(settings) else settings.light_pass
    return dataclasses.replace(settings, method="VERTEX", rays=_ONE_FAN, light_pass=direct)


def _measuring(recorded: Settings, members: Sequence[Member]) -> Settings:
    keeps = recorded.has_automatic_distance and recorded.method != "VIEWPOINT"
    return dataclasses.replace(
        recorded,
        children=False,
        only_selected=recorded.only_selected and members[0].remakes and recorded.adds_detail,
        detail=recorded.detail if members[0].remakes else "NONE",
        distance=members[0].state.distance if keeps else recorded.distance,
    )


def _with_dependents(
    bake: StoredBake,
    wanted: Sequence[Member],
    newcomers: Sequence[bpy.types.Object],
    inventory: Inventory,
) -> list[Member]:
    """The wanted members, and those that cannot keep their values when these get new ones."""
    settings = bake.settings
    if not is_divisible(settings):
        return bake.members
    # A newcomer goes into the joined copy of its material, if there is one.
    joined = (bake.newcomers[obj].member for obj in newcomers)
    wanted = [*wanted, *(each for each in joined if each.remakes and settings_of(each).join)]
    chosen = {each.obj for each in wanted}
    if bent := [each for each in bake.members if each.state.bent and each.obj not in chosen]:
        touched = portions.boxes_of(wanted, settings, inventory)
        chosen.update(each.obj for each in portions.touching(bent, touched, settings, inventory))
    layout = inventory.layout
    remade = layout.with_joined(
        s for m in bake.members if m.remakes and m.obj in chosen for s in m.subjects
    )
    chosen.update(copy for source in remade for copy in layout.copies_of.get(source, ()))
    shared = {obj.data for obj in chosen if obj not in layout.sources_of}
    return [
        each
        for each in bake.members
        if each.obj in chosen or (each.obj.data in shared and each.obj not in layout.sources_of)
    ]
