"""Stores with each baked object the state of the scene that it was baked in."""

from __future__ import annotations

import functools
import uuid
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import bpy

from ..read.gather import Gathered
from . import records
from .bakes import remember_collection, stored_bakes
from .inventory import Inventory
from .portion import Portion
from .records import Record, State
from .surroundings import Surroundings, subjects_of


class Outcome(NamedTuple):
    """What a bake did with one object."""

    distance: float
    sources: Sequence[bpy.types.Object] | None = None  # if it is a copy that the bake made
    added: int = 0


class States:
    """Make it when the scene has been read. It holds no reference to Blender's data."""

    def __init__(self, portion: Portion, gathered: Gathered, inventory: Inventory) -> None:
        self._settings, self._heights = portion.settings, portion.heights
        self._state = State(uuid.uuid4().hex, rough=portion.rough, bent=portion.bent)
        self._stand_ins = gathered.edited
        self.record = Record(
            portion.bake or uuid.uuid4().hex,
            self._state.stamp,
            portion.recorded or portion.settings,
        )
        replaced = {c for c in inventory.reshaped_copies if c.session_uid in gathered.replaced}
        inventory.reshaped_copies.difference_update(replaced)
        living = {obj.session_uid: obj for obj in bpy.data.objects}
        in_place = {
            uid: subjects_of(living[uid], uid in self._stand_ins, inventory)
            for uid in gathered.indices
        }
        self._subjects = {uid: [obj.session_uid for obj in own] for uid, own in in_place.items()}
        subjects = {living[uid] for uid in gathered.sources}.union(*in_place.values())
        selected = [*(living[uid] for uid in gathered.chosen), *portion.selected]
        self._cast_only = {obj.session_uid for obj in selected if obj not in subjects}
        known = None if gathered.sources else portion.surroundings
        self._surroundings = known or Surroundings(
            inventory, list(subjects), selected, self._settings, self._settings.distance
        )

    def store(self, outcomes: Mapping[bpy.types.Object, Outcome]) -> None:
        subjects = {
            obj: self._subjects[obj.session_uid]
            if sources is None
            else [s.session_uid for s in sources]
            for obj, (_, sources, _) in outcomes.items()
        }
        distances = {uid: outcomes[obj].distance for obj, own in subjects.items() for uid in own}
        digests = self._surroundings.digests(distances)
        low, high = self._heights
        heights = (low, high) if low < high else self._surroundings.heights(distances)
        others = self._surroundings.other_terms(list(outcomes), self._settings, heights)
        for (obj, (distance, sources, added)), other in zip(outcomes.items(), others, strict=True):
            digest = other + sum(digests[uid] for uid in subjects[obj])
            is_copy = sources is not None or obj.session_uid in self._stand_ins
            self._add(
                obj,
                self._state._replace(digest=digest, distance=distance, copy=is_copy, added=added),
            )
        for obj in bpy.data.objects if self._settings.occluders == "SELECTED" else ():
            if obj.session_uid in self._cast_only and self.record.bake not in records.states_of(
                obj
            ):
                self._add(obj, State())
        remember_collection(self._settings)

    def _add(self, obj: bpy.types.Object, state: State) -> None:
        """Drops the states of the bakes that it has no part in any more."""
        states = {**records.states_of(obj), self.record.bake: state}
        if len(states) > 1:
            own = (
                {each.bake for each in records.records_of(obj.data)}
                if obj.type == "MESH"
                else set()
            )
            own.add(self.record.bake)
            states = {
                bake: each for bake, each in states.items() if bake in own or bake in self._casting
            }
        records.set_states(obj, states)

    @functools.cached_property
    def _casting(self) -> set[str]:
        """The bakes in which a former member still casts."""
        bakes = stored_bakes(bpy.context.scene)
        return {bake.name for bake in bakes if bake.settings.occluders == "SELECTED"}
