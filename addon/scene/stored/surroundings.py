"""Tells which objects are out of date: each has a digest of itself and of all within its reach."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import bpy
import numpy as np

from ...arrays import boxes
from ...arrays.boxes import NO_BOXES
from ...arrays.geometry import Doubles
from ...arrays.maps import kind_of, maps_of
from ...arrays.settings import Settings
from ..read.fingerprint import checksum
from ..read.shapes import shown_mesh
from ..read.weights import vertex_weights
from ..report import BakeError
from ..select import copies, occluders
from ..write import attributes
from .bakes import Member, StoredBake, settings_of
from .inventory import Entry, Inventory, reading_of, rows_of

Heights = tuple[float, float]


class Surroundings:
    """Some objects and what casts on them, at one moment. It holds none of Blender's data."""

    def __init__(
        self,
        inventory: Inventory,
        subjects: Sequence[bpy.types.Object],
        selected: Sequence[bpy.types.Object],
        settings: Settings,
        distance: float,
    ) -> None:
        """`distance` is the longest that will be asked for, or 0 for an automatic one."""
        own = inventory.baked(subjects, settings)
        near = np.concatenate([NO_BOXES, *(each.box for each in own.values())])
        size = float(np.linalg.norm(np.ptp(near.reshape(-1, 3), axis=0))) if len(near) else 0
        reach = settings.reach_at(distance or size)
        casting = inventory.casting(_casters(inventory, selected, settings), settings, near, reach)
        # A copy that the user has reshaped takes the place of some part of its source.
        for source in (s for copy in inventory.reshaped_copies for s in copies.sources_of(copy)):
            if entry := casting.get(source):
                casting[source] = entry._replace(terms=entry.terms + 1, total=entry.total + 1)
        self.own = {obj.session_uid: entry for obj, entry in own.items()}
        self.casting = {obj.session_uid: entry for obj, entry in casting.items()}
        self._boxes, self._terms = rows_of(casting)
        self._reach_at = settings.reach_at
        # Alone, it may move, but for what has a height or lamps.
        placed = settings.ground or not {"HEIGHT", "LIGHT"}.isdisjoint(maps_of(settings))
        self._is_alone = settings.occluders == "SELF" and not placed
        self._lighting = inventory.lighting if kind_of(settings) == "LIGHT" else 0

    def box(self, subjects: Iterable[int]) -> Doubles:
        """One row, or none if they show nothing."""
        return boxes.union(np.concatenate([NO_BOXES, *(self.own[uid].box for uid in subjects)]))

    def heights(self, subjects: Iterable[int]) -> Heights:
        box = self.box(subjects)
        return (float(box[0, 2]), float(box[0, 5])) if len(box) else (0, 0)

    def digests(self, distances: Mapping[int, float]) -> dict[int, int]:
        """For these subjects, by session_uid, with their distances."""
        shown = [uid for uid in distances if len(self.own[uid].box)]
        queries = np.concatenate([NO_BOXES, *(self.own[uid].box for uid in shown)])
        reaches = [self._reach_at(distances[uid]) for uid in shown]
        sums = boxes.sums_within(self._boxes, self._terms, queries, reaches)
        found = dict.fromkeys(distances, 0)
        for uid, near in zip(shown, sums.tolist(), strict=True):
            entry = self.own[uid]
            placed = 0 if self._is_alone or uid in self.casting else entry.total
            found[uid] = (entry.own or 0) + placed + near
        return found

    def other_terms(
        self, objects: Sequence[bpy.types.Object], settings: Settings, heights: Heights
    ) -> list[int]:
        """Of what each result depends on besides the shapes within reach."""
        ends = heights[: 2 if "HEIGHT" in maps_of(settings) else settings.ground]
        terms = [self._lighting + checksum(np.array(ends))] * len(objects)
        masked = [i for i, obj in enumerate(objects) if settings.mask in obj.vertex_groups]
        if settings.mask and masked:
            weights = vertex_weights([objects[i].data for i in masked], settings.mask)
            for index, each in zip(masked, weights, strict=True):
                terms[index] += checksum(each)
        for index, obj in enumerate(objects if settings.multiply_by else ()):
            if settings.multiply_by in obj.data.color_attributes:
                with shown_mesh(obj) as mesh:
                    terms[index] += checksum(attributes.read(mesh, settings.multiply_by))
        return terms

    def changes_since(self, before: Surroundings) -> Doubles:
        """The boxes, old and new, of all casters that differ."""
        changed: list[Entry] = []
        for uid in self.casting.keys() | before.casting.keys():
            old, new = before.casting.get(uid), self.casting.get(uid)
            if not (old and new and old.total == new.total):
                changed += filter(None, (old, new))
        return np.concatenate([NO_BOXES, *(each.boxes for each in changed)])


def subjects_of(
    obj: bpy.types.Object, is_copy: bool, inventory: Inventory
) -> list[bpy.types.Object]:
    """The objects whose shade it holds: itself, or those that it is a true copy of."""
    if not is_copy or obj in inventory.reshaped_copies:
        return [obj]
    return [each for each in copies.sources_of(obj) if each.users_scene]


class Checked:
    """A stored bake, as the scene is now."""

    def __init__(
        self,
        bake: StoredBake,
        surroundings: Surroundings,
        subjects: Mapping[bpy.types.Object, list[int]],
    ) -> None:
        self.bake, self.surroundings = bake, surroundings
        self.subjects = {each.obj: subjects[each.obj] for each in bake.members}
        heights = surroundings.heights(uid for own in self.subjects.values() for uid in own)
        distances = {u: m.state.distance for m in bake.members for u in self.subjects[m.obj]}
        digests = surroundings.digests(distances)
        others = surroundings.other_terms(list(self.subjects), bake.settings, heights)
        self.digests = {
            obj: other + sum(digests[uid] for uid in own)
            for (obj, own), other in zip(self.subjects.items(), others, strict=True)
        }
        self._changed = {
            obj.session_uid
            for obj, record, state in bake.members
            if (state.stamp, state.digest) != (record.stamp, self.digests[obj])
        }

    @property
    def changed(self) -> list[Member]:
        return [each for each in self.bake.members if each.obj.session_uid in self._changed]

    @property
    def stale(self) -> list[Member]:
        """Those that changed, and those that are only roughly up to date."""
        return [m for m in self.bake.members if m.state.rough or m.obj.session_uid in self._changed]

    def doubt(self, session_uids: Iterable[int]) -> None:
        self._changed.update(session_uids)


def check(bakes: Iterable[StoredBake], inventory: Inventory) -> list[Checked]:
    """Bakes that see the scene alike share one look at it."""
    bpy.context.view_layer.update()
    alike: dict[Hashable, list[StoredBake]] = defaultdict(list)
    for bake in bakes:
        alike[_view_of(bake)].append(bake)
    found = []
    for group in alike.values():
        members = [member for bake in group for member in bake.members]
        subjects = {
            (o, state.copy): subjects_of(o, state.copy, inventory) for o, _, state in members
        }
        surroundings = Surroundings(
            inventory,
            [each for own in subjects.values() for each in own],
            group[0].selected,
            group[0].settings,
            max(each.state.distance for each in members),
        )
        for bake in group:
            uids = {
                m.obj: [each.session_uid for each in subjects[m.obj, m.state.copy]]
                for m in bake.members
            }
            found.append(Checked(bake, surroundings, uids))
    return found


def _view_of(bake: StoredBake) -> Hashable:
    settings = settings_of(bake.members[0])
    own = {"SELECTED": bake.name, "COLLECTION": settings.occluder_collection}
    reach = tuple(maps_of(settings)), settings.pack_distance, settings.method, settings.ground
    return settings.occluders, own.get(settings.occluders), reading_of(settings), reach


def _casters(
    inventory: Inventory, selected: Sequence[bpy.types.Object], settings: Settings
) -> list[bpy.types.Object]:
    try:
        found = occluders.layout_casters(selected, settings)
    except BakeError:  # the collection is gone, which outdates the bake
        return []
    if settings.occluders == "SELF":
        return found
    among = set(selected)
    return found + [
        copy
        for copy in inventory.reshaped_copies
        if settings.occluders == "SCENE" or not among.isdisjoint(copies.sources_of(copy))
    ]
