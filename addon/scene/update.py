"""Update: bakes again what is out of date in the scene's stored bakes."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Container, Iterable, Mapping, Sequence

import bpy

from ..arrays.geometry import Doubles, Floats
from ..arrays.settings import Settings
from .bake import Bake, Destination
from .report import BakeError, Remarks, Report, merged
from .select import copies
from .stored import portion as portions
from .stored.bakes import Member, StoredBake, settings_of, stored_bakes
from .stored.inventory import Inventory, within
from .stored.portion import Portion
from .stored.surroundings import Checked, Surroundings, check
from .stored.windows import window_on
from .view_layer import layer_objects
from .write.copies.removal import ORPHAN_NOTE, remove_orphans

_QUALITIES = ("DRAFT", "NORMAL", "HIGH")


def stale(among: Container[bpy.types.Object] | None = None) -> list[str]:
    def counts(member: Member) -> bool:
        return among is None or member.obj in among

    bakes = [each for each in stored_bakes(bpy.context.scene) if any(map(counts, each.members))]
    checked = check(bakes, Inventory())
    return sorted({m.obj.name for each in checked for m in each.stale if counts(m)})


def start_update(
    *, only_stale: bool = True, among: Container[bpy.types.Object] | None = None
) -> Update:
    inventory, planned = Inventory(), []
    for each in check(stored_bakes(bpy.context.scene), inventory):
        members = each.stale if only_stale else each.bake.members
        if members := [member for member in members if among is None or member.obj in among]:
            planned.append(portion_for(each, members, inventory))
    return Update(planned, inventory)


def portion_for(
    checked: Checked,
    wanted: Sequence[Member],
    inventory: Inventory,
    changes: Mapping[int, Doubles] | None = None,
    *,
    rough: bool = False,
) -> Portion:
    """The portion that brings these members up to date.

    `changes` has, by session_uid, the boxes in whose reach alone a member's shade has changed.
    """
    bake = checked.bake
    members = _with_dependents(bake, wanted, inventory)
    own = {each.obj.session_uid: settings_of(each) for each in members}
    recorded = max(own.values(), key=lambda each: _QUALITIES.index(each.quality))
    if any(each.attribute != recorded.attribute for each in own.values()):
        recorded = dataclasses.replace(recorded, attribute="")
    settings = _measuring(recorded, members)
    if rough:
        settings = dataclasses.replace(settings, quality="DRAFT", rays=0)
    portion = Portion([each.obj for each in members], settings, recorded=recorded, own=own)
    portion.copies = [each.obj for each in members if each.state.copy]
    portion.same_faces = {uid for uid, each in own.items() if each.only_selected}
    portion.rough, portion.surroundings = rough, checked.surroundings
    portion.windows = {
        uid: window
        for each in members
        if changes and (uid := each.obj.session_uid) in changes
        if (window := window_on(each, changes[uid], settings, inventory))
    }
    portions.join(portion, bake, members, inventory)
    outdated = {each.obj for each in checked.stale}
    portion.bent = any(each.obj in outdated for each in portion.neighbours)
    portion.selected = bake.selected if settings.occluders == "SELECTED" else ()
    if (
        not copies.collection_of(bpy.context.scene)
        and settings.occluders == "SCENE"
        and portions.is_divisible(settings)
    ):
        reach = settings.reach_at(max(each.state.distance for each in members))
        portion.nearby = _nearby(portion.boxes, reach + settings.offset, checked.surroundings)
    return portion


class Update:
    """Like `Bake`, for several portions. All are read at once, and written at once."""

    def __init__(self, planned: Iterable[Portion], inventory: Inventory) -> None:
        self._started = time.perf_counter()
        self._skipped = Remarks()
        self._bakes: list[Bake] = []
        self._orphans: set[int] = set()
        for portion in planned:
            self._read(portion, inventory)
        self._running = 0
        for bake in self._bakes[:1]:
            bake.start()

    @property
    def progress(self) -> float:
        return sum(each.progress for each in self._bakes) / max(len(self._bakes), 1)

    @property
    def done(self) -> bool:
        """Reading it starts the next bake."""
        while self._running < len(self._bakes):
            self._bakes[self._running].start()
            if not self._bakes[self._running].done:
                return False
            self._running += 1
        return True

    def cancel(self) -> None:
        for bake in self._bakes:
            bake.cancel()

    def finish(self, *, check: bool = True) -> Report:
        for bake in self._bakes:
            bake.wait()
        reports, notes = [], Remarks()
        for bake in self._bakes:
            try:
                reports.append(bake.finish(check=check))
            except BakeError as error:
                self._skipped.add(str(error))
        scene = bpy.context.scene
        orphans = (
            [c for c in copies.copies_in(scene) if c.session_uid in self._orphans]
            if self._orphans
            else []
        )
        if orphans and (kept := remove_orphans(scene, orphans)):
            notes.add(ORPHAN_NOTE, *kept)
        if self._skipped.frozen() and not reports:
            raise BakeError(". ".join(map(str, self._skipped.frozen())))
        return merged(reports, self._skipped, notes, time.perf_counter() - self._started)

    @property
    def errors(self) -> dict[int, Floats | None]:
        return {uid: each for bake in self._bakes for uid, each in bake.errors.items()}

    def _read(self, portion: Portion, inventory: Inventory) -> None:
        made = portion.copies
        gone = {c for c in made if not any(each.users_scene for each in copies.sources_of(c))}
        self._orphans.update(copy.session_uid for copy in gone)
        portion.objects = [obj for obj in portion.objects if obj not in gone]
        destination = Destination.AUTO if len(made) > len(gone) else Destination.IN_PLACE
        try:
            if portion.objects:
                self._bakes.append(Bake.of_portion(portion, destination, inventory))
        except BakeError as error:
            self._skipped.add(str(error))


def _measuring(recorded: Settings, members: Sequence[Member]) -> Settings:
    keeps = portions.has_automatic_distance(recorded) and recorded.method != "VIEWPOINT"
    return dataclasses.replace(
        recorded,
        children=False,
        only_selected=recorded.only_selected and any(each.state.copy for each in members),
        distance=members[0].state.distance if keeps else recorded.distance,
    )


def _with_dependents(
    bake: StoredBake, wanted: Sequence[Member], inventory: Inventory
) -> list[Member]:
    """With the members that cannot keep their values when these get new ones."""
    settings = bake.settings
    if not portions.is_divisible(settings):
        return bake.members
    if settings.detail != "NONE":
        return portions.with_all_touching(bake, wanted, inventory)
    chosen = {each.obj for each in wanted}
    if bent := [each for each in bake.members if each.state.bent and each.obj not in chosen]:
        touched = portions.boxes_of(wanted, settings, inventory)
        chosen.update(each.obj for each in portions.touching(bent, touched, settings, inventory))
    shared = {each.obj.data for each in bake.members if each.obj in chosen and not each.state.copy}
    return [each for each in bake.members if each.obj in chosen or each.obj.data in shared]


def _nearby(own: Doubles, reach: float, surroundings: Surroundings) -> list[bpy.types.Object]:
    near = within(surroundings.casting, own, reach)
    return [obj for obj in layer_objects() if obj.session_uid in near]
