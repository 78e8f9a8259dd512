"""Stores with each baked object the state of the scene that it was baked in."""

from __future__ import annotations

import functools
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import bpy

from ....model.roles import is_helper
from ..data import records
from ..data.journal import Journal
from ..data.records import Record, State
from ..layout import copies
from ..read.gather import Gathered
from ..select.choice import Choice
from . import names
from .checking import any_is_behind
from .inventory import Inventory
from .looks import SourceLooks
from .portion import Portion
from .sources import Sources
from .surroundings import Surroundings


class BakedObject(NamedTuple):
    """What a bake did with one object."""

    distance: float
    sources: Sequence[bpy.types.Object] | None = None  # if it is a copy that the bake made
    added: int | None = None  # triangles of detail. A bake in place leaves them as they are.


class States:
    """The digests of the scene as it was read, which are stored once the bake has been written.

    It holds no reference to Blender's data, so the artist may work on while the job runs.
    """

    def __init__(
        self, portion: Portion, choice: Choice, gathered: Gathered, inventory: Inventory
    ) -> None:
        self._settings, self._heights = portion.settings, portion.heights
        self._state = State(uuid.uuid4().hex, rough=portion.rough, bent=portion.bent)
        self.record = Record(
            portion.bake or uuid.uuid4().hex,
            self._state.stamp,
            portion.recorded or portion.settings,
        )
        living, layout, view = inventory.living, inventory.layout, choice.outcome
        in_place = {
            obj: [obj] if obj in view.stand_ins else layout.sources_of.get(obj, [obj])
            for obj in map(living.__getitem__, gathered.indices)
        }
        self._subjects = {o.session_uid: _uids(some) for o, some in in_place.items()}
        sources = dict.fromkeys(living[uid] for uid in gathered.sources)
        subjects = {**sources, **{obj: None for some in in_place.values() for obj in some}}
        selected = [*choice.chosen, *portion.selected]
        self._cast_only = set(_uids([obj for obj in selected if obj not in subjects]))
        self._handed_over = {
            obj.session_uid
            for obj in in_place
            if any(
                c in in_place or self.record.bake in records.states_of(c)
                for c in layout.copies_of.get(obj, ())
            )
        }
        known = portion.surroundings
        if known is None or not known.subjects.keys() >= set(_uids(list(subjects))):
            cast, distance = inventory.cast(view, selected, self._settings), self._settings.distance
            known = Surroundings(inventory, cast, list(subjects), sources, self._settings, distance)
        self._surroundings = known
        self._state = self._state._replace(lighting=known.lighting, glow=known.glow)
        self.looks, as_read = SourceLooks(), Sources(inventory)
        # A copy that is baked in place casts as it is, while the digests describe its source.
        if any_is_behind(choice.view.stand_ins - view.stand_ins, as_read):
            self._state = self._state._replace(rough=True)
        helpers: dict[bpy.types.Object, list[bpy.types.Object]] = {obj: [] for obj in sources}
        for helper in (obj for obj in sources if is_helper(obj.name) and obj.parent in sources):
            helpers[helper.parent].append(helper)
        for source, some in helpers.items():
            members = as_read.members_of([source], self._settings)
            self.looks.add(source, as_read.source_look(source, self._settings, some), members)

    def store(self, outcomes: Mapping[bpy.types.Object, BakedObject], journal: Journal) -> None:
        subjects = {
            obj: self._subjects[obj.session_uid] if sources is None else _uids(sources)
            for obj, (_, sources, _) in outcomes.items()
        }
        distances = {uid: outcomes[obj].distance for obj, uids in subjects.items() for uid in uids}
        digests = self._surroundings.digests(distances)
        low, high = self._heights
        heights = (low, high) if low < high else self._surroundings.heights(distances)
        others = self._surroundings.other_terms(list(outcomes), self._settings, heights)
        users = Counter(obj.data for obj in outcomes)
        for (obj, outcome), other in zip(outcomes.items(), others, strict=True):
            before = records.states_of(obj).get(self.record.bake, State())
            state = self._state._replace(
                digest=other + sum(digests[uid] for uid in subjects[obj]),
                distance=outcome.distance,
                added=before.added if outcome.added is None else outcome.added,
                users=users[obj.data],
                source=obj.session_uid in self._handed_over,
            )
            self._add(obj, state, journal)
        self._mark_sources(outcomes, journal)
        for obj in bpy.data.objects if self._settings.occluders == "SELECTED" else ():
            only_casts = obj.session_uid in self._cast_only
            if only_casts and self.record.bake not in records.states_of(obj):
                self._add(obj, State(), journal)
        names.remember(self._settings, journal)

    def _mark_sources(
        self, outcomes: Mapping[bpy.types.Object, BakedObject], journal: Journal
    ) -> None:
        """Note on each source the bakes of its copies, so that a duplicate joins those bakes.

        A result that a source has handed over stays so, even if its copies have overwritten it.
        """
        bakes: dict[bpy.types.Object, dict[str, None]] = {}
        for copy, outcome in outcomes.items():
            of_copy = dict.fromkeys(records.states_of(copy)) if outcome.sources else {}
            for source in outcome.sources or ():
                bakes.setdefault(source, {}).update(of_copy)
        for source, held in bakes.items():
            before = records.states_of(source)
            if not copies.is_linked(source) and records.copied_in(source) != list(held):
                states = {b: each for b, each in before.items() if each.stamp or not each.source}
                marked = {bake: states.pop(bake, State())._replace(source=True) for bake in held}
                records.keep_as_is(source, journal)
                records.set_states(source, states | marked)

    def _add(self, obj: bpy.types.Object, state: State, journal: Journal) -> None:
        """Store the object's state, and drop those of the bakes that it has left."""
        states = {**records.states_of(obj), self.record.bake: state}
        if len(states) > 1:
            written = records.records_of(obj.data) if obj.type == "MESH" else []
            current = {self.record.bake, *(each.bake for each in written)}
            states = {
                bake: each
                for bake, each in states.items()
                if bake in current or each.source or bake in self._casting
            }
        records.keep_as_is(obj, journal)
        records.set_states(obj, states)

    @functools.cached_property
    def _casting(self) -> set[str]:
        """The bakes in which a former member still casts."""
        stored = (record for obj in bpy.data.objects for record, _ in records.bakes_of(obj))
        return {each.bake for each in stored if each.settings.occluders == "SELECTED"}


def _uids(objects: Sequence[bpy.types.Object]) -> list[int]:
    return [obj.session_uid for obj in objects]
