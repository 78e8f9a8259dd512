"""Gives each baked object a digest of itself and of all within its reach."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import bpy
import numpy as np

from ....baking.casting import Visibility
from ....core import boxes
from ....core.boxes import NO_BOXES
from ....model.errors import BakeError
from ....model.geometry import Casts, Doubles
from ....model.maps import needs_lamps, occluders_of, uses_heights
from ....model.settings import Settings
from ..data import attributes
from ..data.fingerprint import checksum
from ..data.weights import vertex_weights
from ..read.actions import actions_sums
from ..read.shapes import shown_mesh
from ..select.cast import Cast
from .inventory import Entry, Inventory, rows_of

Heights = tuple[float, float]


class Surroundings:
    """Some objects and what casts on them, at one moment. It holds none of Blender's data."""

    def __init__(
        self,
        inventory: Inventory,
        cast: Cast,
        subjects: Sequence[bpy.types.Object],
        copied: Collection[bpy.types.Object],
        settings: Settings,
        distance: float,
    ) -> None:
        """`distance` is the longest that will be asked for, or 0 for an automatic one."""
        entries = inventory.baked(subjects, settings, copied)
        near = np.concatenate([NO_BOXES, *(each.box for each in entries.values())])
        size = float(np.linalg.norm(np.ptp(near.reshape(-1, 3), axis=0))) if len(near) else 0
        visibilities = cast.visibilities(subjects)
        taking_part = inventory.casting(
            visibilities, settings, near, settings.reach_at(distance or size)
        )
        taking_part = {o: inventory.as_cast(o, each, cast) for o, each in taking_part.items()}
        casting = {
            obj: entry
            for obj, entry in taking_part.items()
            if visibilities[obj].casts == Casts.EVERYBODY
        }
        self.subjects = {
            obj.session_uid: inventory.as_cast(obj, entry, cast)._replace(box=entry.box)
            for obj, entry in entries.items()
        }
        self.taking_part = {obj.session_uid: entry for obj, entry in taking_part.items()}
        self.casting = {obj.session_uid: entry for obj, entry in casting.items()}
        self._boxes, self._terms = rows_of(casting)
        self._relatives = _relatives(subjects, visibilities, taking_part)
        self._reach_at = settings.reach_at
        self._actions = actions_sums(subjects) if settings.pose == "ANIMATED" else {}
        # An object that shades only itself keeps its values when it is moved, unless they depend on
        # its height or on the lamps.
        placed = settings.ground or uses_heights(settings) or needs_lamps(settings)
        self._is_alone = occluders_of(settings) == "SELF" and not placed
        self.glow = sum(frozenset().union(*(each.glows for each in casting.values())))
        self.lighting: tuple[int, ...] = ()  # as in State
        with contextlib.suppress(BakeError):  # the collection is gone, which outdates the bake
            self.lighting = inventory.lighting(cast.view, settings) if needs_lamps(settings) else ()

    def heights(self, subjects: Iterable[int]) -> Heights:
        box = boxes.union(np.concatenate([NO_BOXES, *(self.subjects[uid].box for uid in subjects)]))
        return (float(box[0, 2]), float(box[0, 5])) if len(box) else (0, 0)

    def digests(self, distances: Mapping[int, float]) -> dict[int, int]:
        """The digest of each subject, given its distance. Both are by session_uid."""
        shown = [uid for uid in distances if len(self.subjects[uid].box)]
        queries = np.concatenate([NO_BOXES, *(self.subjects[uid].box for uid in shown)])
        reach_at = {distance: self._reach_at(distance) for distance in set(distances.values())}
        reaches = [reach_at[distances[uid]] for uid in shown]
        sums = boxes.sums_within(self._boxes, self._terms, queries, reaches)
        found = dict.fromkeys(distances, 0)
        for uid, near, reach in zip(shown, sums.tolist(), reaches, strict=True):
            entry = self.subjects[uid]
            placed = 0 if self._is_alone or uid in self.casting else entry.total
            found[uid] = (entry.intrinsic or 0) + placed + near + self._actions.get(uid, 0)
            if relatives := self._relatives.get(uid):
                found[uid] += int(boxes.sums_within(*rows_of(relatives), entry.box, reach)[0])
        return found

    def other_terms(
        self, objects: Sequence[bpy.types.Object], settings: Settings, heights: Heights
    ) -> list[int]:
        """For each object, a checksum of what its result depends on besides nearby shapes."""
        ends = heights[: 2 if uses_heights(settings) else settings.ground]
        terms = [sum(self.lighting) + checksum(np.array(ends))] * len(objects)
        for_mask = enumerate(objects if settings.mask else ())
        if masked := [index for index, obj in for_mask if settings.mask in obj.vertex_groups]:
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


def _relatives(
    subjects: Iterable[bpy.types.Object],
    visibilities: Mapping[bpy.types.Object, Visibility],
    entries: Mapping[bpy.types.Object, Entry],
) -> dict[int, dict[bpy.types.Object, Entry]]:
    """For each level of detail, the objects that shade it otherwise than they shade the rest.

    Those are the levels that cast on everybody but it, and the parts of its own level.
    """
    families = defaultdict(list)
    for obj, visibility in visibilities.items():
        if visibility.family and obj in entries:
            families[visibility.family].append((obj, visibility))
    return {
        subject.session_uid: {
            obj: entries[obj]
            for obj, other in families[its.family]
            if (other.casts == Casts.EVERYBODY) != bool(its.level and its.level == other.level)
        }
        for subject in subjects
        if (its := visibilities[subject]).family
    }
