"""Tells which members of the stored bakes are out of date."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

import bpy

from ....model.errors import BakeError
from ....model.maps import maps_of
from ....model.settings import LIGHT_SET, Settings
from ..data import records
from ..layout import copies
from ..layout.pairing import Layout
from . import looks
from .bakes import Member, StoredBake, stored_bakes
from .inventory import Entry, Inventory, gap_of, reading_of, rows_of, within
from .sources import Sources
from .surroundings import Surroundings


def is_divisible(settings: Settings) -> bool:
    """Whether some objects of a bake can be baked again without the others.

    They cannot where views, tiles or poses are chosen for all the objects together.
    """
    return settings.method != "VIEWPOINT" and not any(settings.tile) and settings.pose != "ANIMATED"


class Checked:
    """A stored bake that has been compared with the scene as it is now."""

    def __init__(self, bake: StoredBake, surroundings: Surroundings, sources: Sources) -> None:
        self.bake, self.surroundings = bake, surroundings
        settings, members = bake.settings, bake.members
        subjects = [[obj.session_uid for obj in each.subjects] for each in members]
        pairs = list(zip(members, subjects, strict=True))
        distances = {uid: member.state.distance for member, uids in pairs for uid in uids}
        digests = surroundings.digests(distances)
        others = surroundings.other_terms(
            [each.obj for each in members], settings, surroundings.heights(distances)
        )
        self.digests = {
            member.obj: other + sum(digests[uid] for uid in uids)
            for (member, uids), other in zip(pairs, others, strict=True)
        }
        self.newcomers = [obj for obj in bake.newcomers if sources.has_surface(obj, settings)]
        self._changed: set[int] = set()
        self.doubt(
            each.obj.session_uid
            for each in members
            if (each.state.stamp, each.state.digest) != (each.record.stamp, self.digests[each.obj])
            or (each.remakes and is_behind(each, settings, sources))
        )

    @property
    def changed(self) -> list[Member]:
        return [each for each in self.bake.members if each.obj.session_uid in self._changed]

    @property
    def stale(self) -> list[Member]:
        """The members that an Update would change.

        They have changed or have only rough values, or their border is pinned to one of those.
        """
        members = self.bake.members
        found = {m.obj for m in members if m.state.rough or m.obj.session_uid in self._changed}
        if found and (bent := [m for m in members if m.state.bent and m.obj not in found]):
            near = rows_of(self._entries(m for m in members if m.obj in found))[0]
            touching = within(self._entries(bent), near, gap_of(near, bent[0].state.distance))
            pinned = [m.obj for m in bent if not touching.isdisjoint(m.subjects)]
            shared = {obj.data for obj in pinned if copies.COPY not in obj}
            found.update(pinned, (m.obj for m in members if m.obj.data in shared))
        return [member for member in members if member.obj in found]

    def _entries(self, members: Iterable[Member]) -> dict[bpy.types.Object, Entry]:
        return {o: self.surroundings.subjects[o.session_uid] for m in members for o in m.subjects}

    def doubt(self, session_uids: Iterable[int]) -> None:
        """Count these members as changed, and also the members whose values depend on theirs."""
        self._changed.update(session_uids)
        members, settings = self.bake.members, self.bake.settings
        users = defaultdict(list)
        for member in members:
            if copies.COPY not in member.obj and settings.shared != "SPLIT":
                users[member.obj.data].append(member.obj.session_uid)
        regrouped = {
            m.obj.data
            for m in members
            if m.obj.data in users and m.state.users not in {0, len(users[m.obj.data])}
        }
        self._changed.update(uid for mesh in regrouped for uid in users[mesh])
        in_place = {uid for uids in users.values() for uid in uids}
        if regrouped:  # borders were tied to the users that have left the bake, too
            casters = self.surroundings.taking_part
            former = (obj.session_uid for obj in self.bake.selected if obj.data in regrouped)
            self._reach({uid: casters[uid] for uid in former if uid in casters}, in_place)
        shared = [uids for mesh, uids in users.items() if len(uids) > 1 or mesh in regrouped]
        self._spread(shared, in_place)
        if not is_divisible(settings) and (self.changed or self.newcomers):
            self._changed.update(each.obj.session_uid for each in members)

    def _spread(self, shared: list[list[int]], in_place: set[int]) -> None:
        """A change reaches all users of a mesh, and from them the pieces that they touch."""
        entries = self.surroundings.subjects
        while touched := [uids for uids in shared if not self._changed.isdisjoint(uids)]:
            shared = [uids for uids in shared if self._changed.isdisjoint(uids)]
            users = {uid: entries[uid] for uids in touched for uid in uids}
            self._changed.update(users)
            self._reach(users, in_place)

    def _reach(self, users: dict[int, Entry], in_place: set[int]) -> None:
        near = rows_of(users)[0]
        others = {uid: self.surroundings.subjects[uid] for uid in in_place - self._changed}
        self._changed |= within(others, near, gap_of(near, self.bake.members[0].state.distance))


def check(bakes: Iterable[StoredBake], inventory: Inventory) -> list[Checked]:
    """Bakes with the same occluders and the same reach are compared with one reading."""
    alike: dict[Hashable, list[StoredBake]] = defaultdict(list)
    for bake in bakes:
        alike[_view_of(bake)].append(bake)
    found, sources = [], Sources(inventory)
    for group in alike.values():
        surroundings = surroundings_of(group, inventory)
        found += [Checked(bake, surroundings, sources) for bake in group]
    if len(found) > 1:
        _doubt_dependents(found, sources)
    return found


def stale_objects(checked: Iterable[Checked], layout: Layout) -> set[bpy.types.Object]:
    found = leftovers(layout)
    for each in checked:
        found.update((member.obj for member in each.stale), each.newcomers)
        # A source's copies are made together, so one whose bake was cleared changes too.
        remade = {s: m.record for m in each.stale if m.remakes for s in m.subjects}
        for source, record in remade.items():
            meshes = (copy for copy in layout.copies_of[source] if copy.type == "MESH")
            found.update(copy for copy in meshes if record.destination(copy.data).exists)
    return found


def leftovers(layout: Layout) -> set[bpy.types.Object]:
    """The baked copies that an Update takes away, or hides with their sources."""
    showing = (c for c in layout.sources_of if layout.shows_copies and c.visible_get())
    found = layout.lapsed.union(c for c in showing if not layout.has_visible_source(c))
    return {copy for copy in found if records.is_baked(copy)}


def any_is_behind(some: Collection[bpy.types.Object], sources: Sources) -> bool:
    """Whether an Update would make one of these copies anew, or take it away."""
    bakes = stored_bakes(sources.layout) if some else ()
    return not sources.layout.lapsed.isdisjoint(some) or any(
        member.obj in some and member.remakes and is_behind(member, bake.settings, sources)
        for bake in bakes
        for member in bake.members
    )


def surroundings_of(group: Sequence[StoredBake], inventory: Inventory) -> Surroundings:
    first, members = group[0], [member for bake in group for member in bake.members]
    added = [obj for bake in group for obj in bake.newcomers]
    try:
        cast = inventory.cast(first.view, [*first.selected, *added], first.settings)
    except BakeError:  # the collection is gone, which outdates the bake
        cast = inventory.cast(first.view, (), Settings(occluders="SELF"))
    return Surroundings(
        inventory,
        cast,
        list(dict.fromkeys([*(obj for each in members for obj in each.subjects), *added])),
        {obj for each in members if each.remakes for obj in each.subjects}.union(added),
        first.settings,
        max(each.state.distance for each in members),
    )


def is_behind(member: Member, settings: Settings, sources: Sources) -> bool:
    """Whether this copy would be made otherwise now."""
    layout, copy = sources.layout, member.obj
    if copies.is_joined(copy):
        present = [s for s in member.subjects if layout.is_visible(s) and layout.is_bakeable(s)]
        if (
            len(present) != len(copy[copies.COPY]["sources"])
            or len(set(map(layout.audience, present))) > 1
        ):
            return True
    before = looks.recorded(copy)
    return before is not None and looks.differs(sources.look(copy, settings), before)


def _doubt_dependents(checked: Sequence[Checked], sources: Sources) -> None:
    """A bake is out of date too if it takes values from one that is."""
    pending = {(m.obj.data, m.record.attribute) for each in checked for m in each.stale}
    for each in checked if pending else ():
        settings = each.bake.settings
        each.doubt(
            member.obj.session_uid
            for member in each.bake.members
            if (member.obj.data, settings.multiply_by) in pending
            or (member.remakes and _inherits(member, settings, sources, pending))
        )


def _inherits(
    member: Member,
    settings: Settings,
    sources: Sources,
    pending: set[tuple[bpy.types.Mesh, str]],
) -> bool:
    covered = looks.channels_of(record for record, _ in sources.layout.bakes_of(member.obj))
    return any(
        (obj.data, record.attribute) in pending and looks.shows_through(record, covered)
        for obj in sources.members_of(member.subjects, settings)
        for record in looks.mesh_records(obj)
    )


def _view_of(bake: StoredBake) -> Hashable:
    settings = bake.settings
    pools = {"SELECTED": bake.name, "COLLECTION": settings.occluder_collection}
    reach = tuple(maps_of(settings)), settings.pack_distance, settings.method, settings.ground
    casters = settings.occluders, pools.get(settings.occluders)
    light_set = tuple(getattr(settings, name) for name in LIGHT_SET)
    return bake.view, casters, light_set, reading_of(settings), reach
