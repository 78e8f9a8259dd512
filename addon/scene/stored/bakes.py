"""The stored bakes of a scene, put together from the records of its objects."""

from __future__ import annotations

import dataclasses
import functools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy

from ...arrays.settings import Settings
from .. import id_properties
from ..select import copies
from . import records
from .records import Record, State

_FORMER_NAMES = "vertex_ao_names"  # on a collection: those under which bakes have used it


class Member(NamedTuple):
    obj: bpy.types.Object
    record: Record
    state: State


@dataclass(eq=False)
class StoredBake:
    name: str
    members: list[Member] = field(default_factory=list)
    selected: list[bpy.types.Object] = field(default_factory=list)  # in the layout, baked or not

    @property
    def settings(self) -> Settings:
        return settings_of(self.members[0])


def stored_bakes(scene: bpy.types.Scene) -> list[StoredBake]:
    """An object that has copies is no member: they have taken over from its own bakes."""
    existing = set(copies.copies_in(scene)) if copies.collection_of(scene) else set()
    sources = copies.all_sources(existing)
    members, selected = defaultdict(list), defaultdict(dict)  # type: ignore[var-annotated]
    for obj in scene.objects:
        states = records.states_of(obj)
        for name, state in states.items():
            follows = state.copy and obj in existing
            selected[name].update(dict.fromkeys(copies.sources_of(obj) if follows else [obj]))
        if states and obj.type == "MESH" and obj not in sources and not obj.data.library:
            for record in records.records_of(obj.data):
                if (state := states.get(record.bake, State())).stamp:
                    state = (
                        state._replace(copy=False) if state.copy and obj not in existing else state
                    )
                    members[record.bake].append(Member(obj, record, state))
    return [StoredBake(name, own, list(selected[name])) for name, own in members.items()]


def settings_of(member: Member) -> Settings:
    """Those that repeat its bake, with the names that things have now."""
    settings = member.record.settings
    changes = {}
    if settings.attribute != member.record.attribute:
        changes["attribute"] = member.record.attribute
    if settings.occluders == "COLLECTION":
        changes["occluder_collection"] = _present_name(settings.occluder_collection)
    return _with(settings, **changes) if changes else settings


def remember_collection(settings: Settings) -> None:
    """So that the bake finds its occluders after they are renamed."""
    name = settings.occluder_collection
    collection = bpy.data.collections.get(name) if settings.occluders == "COLLECTION" else None
    if collection and not collection.library:
        names = {*(id_properties.read(collection, _FORMER_NAMES) or ()), name}
        id_properties.write(collection, _FORMER_NAMES, dict.fromkeys(names, True))


def _present_name(collection: str) -> str:
    known = (
        c.name
        for c in bpy.data.collections
        if collection in (id_properties.read(c, _FORMER_NAMES) or ())
    )
    return collection if collection in bpy.data.collections else next(known, collection)


_with = functools.lru_cache(maxsize=1024)(dataclasses.replace)
