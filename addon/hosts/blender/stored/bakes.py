"""The stored bakes of a scene, put together from the records of its objects."""

from __future__ import annotations

import dataclasses
import functools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy

from ....model.settings import Settings
from ..data import records
from ..data.records import Record, State
from ..data.roles import why_never_baked
from ..layout import copies
from ..layout.newcomers import newcomers
from ..layout.pairing import Layout, View
from . import names


class Member(NamedTuple):
    """An object that has the result of a stored bake in its colours."""

    obj: bpy.types.Object
    record: Record
    state: State
    # The objects that are read to bake it: itself, or for a copy the sources that it follows.
    subjects: list[bpy.types.Object]
    remakes: bool = False  # an Update of this bake gives the copy a new mesh


class Newcomer(NamedTuple):
    """The model for the copy of an object that was added to the layout after the bake."""

    source: bpy.types.Object
    member: Member  # a copy of that source


@dataclass(eq=False)
class StoredBake:
    name: str
    view: View
    of_copies: bool  # some members are copies, so it is checked as if the copies showed
    members: list[Member] = field(default_factory=list)
    selected: list[bpy.types.Object] = field(default_factory=list)  # for the occluders SELECTED
    newcomers: dict[bpy.types.Object, Newcomer] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return settings_of(self.members[0])

    @property
    def owed(self) -> list[Member]:
        return [each for each in self.members if each.state.stamp == records.OWED]


def stored_bakes(layout: Layout, *, frozen: bool = False) -> list[StoredBake]:
    """Those that follow the scene, or else the frozen ones.

    A member is left out while its side of the layout is absent, or its role forbids a bake.
    """
    members: dict[str, list[Member]] = defaultdict(list)
    selected: dict[str, dict[bpy.types.Object, None]] = defaultdict(dict)
    for obj in layout.objects:
        if not (states := records.states_of(obj)):
            continue
        for name in states:
            selected[name].update(dict.fromkeys(layout.sources_of.get(obj, [obj])))
        for member in _memberships(obj, layout):
            if member.record.frozen == frozen:
                members[member.record.bake].append(member)
    bakes = {}
    for name, present in members.items():
        of_copies = any(each.obj in layout.sources_of for each in present)
        view = layout.side(of_copies=of_copies)
        if present := [each for each in present if not view.absent.issuperset(each.subjects)]:
            bakes[name] = StoredBake(name, view, of_copies, present, list(selected[name]))
    if not frozen:
        _add_newcomers(bakes, layout)
    return list(bakes.values())


def all_bakes(layout: Layout) -> list[StoredBake]:
    """With the frozen ones last."""
    return [*stored_bakes(layout), *stored_bakes(layout, frozen=True)]


def settings_of(member: Member) -> Settings:
    """The settings that repeat a member's bake, with the present names of what they refer to."""
    settings = member.record.settings
    changes: dict[str, object] = {**names.renamed(settings)}
    if settings.attribute != member.record.attribute:
        changes["attribute"] = member.record.attribute
    if member.remakes and settings.join != (join := _may_be_joined(member.obj, settings)):
        changes["join"] = join
    return _with(settings, **changes) if changes else settings


def _memberships(obj: bpy.types.Object, layout: Layout) -> list[Member]:
    bakes = layout.bakes_of(obj)
    if obj not in layout.sources_of:
        rests = not bakes or copies.is_copy(obj) or why_never_baked(obj)
        return [] if rests else [Member(obj, *each, [obj]) for each in bakes]
    if obj in layout.lapsed or not layout.has_visible_source(obj):
        return []
    if obj in layout.stand_ins:
        rests = why_never_baked(obj)
        return [] if rests else [Member(obj, *each, [obj]) for each in bakes]
    # The bakes that add triangles make the copy, or else those that gave it its pose. The others
    # are written on its mesh, and so is one that the latest maker has already served.
    pose = obj[copies.COPY].get("pose")
    active = [(record, state) for record, state in bakes if not record.frozen]
    makers = [r for r, state in active if r.settings.adds_detail and state.stamp != records.OWED]
    # A bake that multiplies by another of the copy's bakes cannot start from the source's mesh.
    written = {record.attribute for record, _ in bakes}
    plain = [record for record, _ in active if record.settings.multiply_by not in written]
    if not any(record.settings.adds_detail for record, _ in active):
        makers = [record for record in plain if pose in {None, record.settings.pose}]
        makers = makers or [record for record, _ in active[:1]]
    sources = layout.sources_of[obj]
    return [Member(obj, record, state, sources, record in makers) for record, state in bakes]


def _may_be_joined(copy: bpy.types.Object, settings: Settings) -> bool:
    """The bake that made the copy last has decided on joining for all of the copy's bakes."""
    return bool(copy[copies.COPY].get("join", settings.join))


def _add_newcomers(bakes: dict[str, StoredBake], layout: Layout) -> None:
    if not (added := newcomers(layout)):
        return
    by_source: dict[bpy.types.Object, list[Member]] = defaultdict(list)
    for member in (each for bake in bakes.values() for each in bake.members):
        if member.remakes or member.obj in layout.stand_ins:
            for source in layout.sources_of[member.obj]:
                by_source[source].append(member)
    following = {source for source, members in by_source.items() if members[0].remakes}
    for obj, models in added.items():
        model = next((s for known in (following, by_source) for s in models if s in known), None)
        for member in by_source.get(model, ()):
            bakes[member.record.bake].newcomers[obj] = Newcomer(model, member)


_with = functools.lru_cache(maxsize=1024)(dataclasses.replace)
