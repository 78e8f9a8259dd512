"""Live: keeps the stored bakes up to date while the scene changes, roughly first.

The rough light is the stored light, plus the change in a quick measure of the direct light. So it
keeps the bounces, and the faults of that measure cancel wherever nothing has changed.
"""

from __future__ import annotations

import enum
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np

from ...core.boxes import NO_BOXES
from ...model.errors import BakeError
from ...model.geometry import Doubles, Floats
from ...model.maps import needs_lamps
from .data.view_layer import layer_objects
from .layout import copies
from .layout.pairing import Layout
from .read.materials.attempts import Attempts
from .stored.bakes import Member, stored_bakes
from .stored.checking import Checked, check, is_divisible, leftovers
from .stored.inventory import Cache, Inventory, within
from .stored.planning import portions_for
from .stored.portion import Portion, is_local
from .stored.surroundings import Surroundings
from .update import Update

_ROUGH_REACH = 0.5  # of the distance


class Pass(enum.Enum):
    ROUGH = enum.auto()
    FINAL = enum.auto()
    BASELINE = enum.auto()  # the quick measure of light that is up to date, which is not written


@dataclass
class _History:
    """What has changed since a stored bake was last up to date."""

    seen: Surroundings
    whole: set[int]  # the members of which any part may be wrong
    boxes: Doubles = field(default_factory=lambda: NO_BOXES)  # of the casters that changed
    recent: Doubles = field(default_factory=lambda: NO_BOXES)  # those since the look before


class _Wanted(NamedTuple):
    checked: Checked
    members: list[Member]
    newcomers: list[bpy.types.Object]


class Live:
    """Call `step` until it returns False, and again after each `scene_changed`."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._histories: dict[str, _History] = {}
        self._doubted: set[int] = set()
        self._update: Update | None = None
        self._tried: dict[Pass, Hashable] = {}  # what the last of each pass was to mend
        self._attempts: Attempts[Update] = Attempts()
        self._remainders: dict[str, dict[int, Floats]] = {}  # by bake, as in a Portion
        self._has_lamps = False  # some stored bake depends on them
        self._changed = self._unfinished = True
        self.running: Pass | None = None

    def scene_changed(self) -> None:
        self._changed = self._unfinished = True

    def reset(self, doubted: Sequence[bpy.types.Object] = ()) -> None:
        """After an undo, which brings back colours of any age. `doubted` count as out of date."""
        self._stop()
        self._histories, self._tried, self._remainders = {}, {}, {}
        self._doubted.update(obj.session_uid for obj in doubted)
        self.scene_changed()

    def step(self, *, still: bool) -> bool:
        """`still` tells that the artist has stopped. Returns whether there is more to do."""
        try:
            if self._attempts.is_busy():
                return True
        except BakeError:  # Cycles has failed. The objects stay out of date, and Update says why.
            self._changed = self._unfinished = False
        if self._changed and self.running in {None, Pass.FINAL}:
            self._changed = False
            self._look(Pass.ROUGH)
        if self._update and self._update.done and (still or self.running is not Pass.FINAL):
            self._finish(self._update)
        elif not self._update and still and self._unfinished:
            has_work = self._look(Pass.FINAL)
            self._unfinished = has_work or (self._has_lamps and self._look(Pass.BASELINE))
        return self._update is not None or self._unfinished

    def _finish(self, update: Update) -> None:
        kind, self._update, self.running = self.running, None, None
        with suppress(BakeError):  # the objects stay out of date, and the panel says so
            if kind is Pass.BASELINE:
                self._remainders |= update.remainders()
            else:
                update.finish()
        if kind is Pass.FINAL:  # copies may have new triangles now
            self._remainders.clear()
            self._tried.pop(Pass.BASELINE, None)

    def _stop(self) -> None:
        if self._update:
            self._update.cancel()
        self._update = self.running = None

    def _look(self, kind: Pass) -> bool:
        """Start a pass if there is something new for it to mend."""
        inventory = Inventory(cache=self._cache)
        layout = inventory.layout
        checked = check(stored_bakes(layout), inventory)
        self._histories = {each.bake.name: self._history(each) for each in checked}
        self._has_lamps = any(needs_lamps(each.bake.settings) for each in checked)
        if self.running is Pass.FINAL:
            if (
                _signature(self._wanted(checked, Pass.FINAL, layout), layout)
                == self._tried[Pass.FINAL]
            ):
                return True
            self._stop()
            del self._tried[Pass.FINAL]
        wanted = self._wanted(checked, kind, layout)
        before, self._tried[kind] = self._tried.get(kind), _signature(wanted, layout)
        tidies = kind is Pass.FINAL and layout.shows_copies and bool(leftovers(layout))
        if not (wanted or tidies) or before == self._tried[kind]:
            return False
        planned = [p for each in wanted for p in self._portions(each, kind, inventory)]
        update = self._attempts.attempt(lambda: Update(planned, inventory, tidies=tidies))
        if update is None:  # it is tried again when Cycles has evaluated the nodes
            del self._tried[kind]
            return True
        self._update, self.running, self._attempts = update, kind, Attempts()
        if kind is Pass.FINAL:
            self._doubted -= {member.obj.session_uid for each in wanted for member in each.members}
        return True

    def _wanted(self, checked: Sequence[Checked], kind: Pass, layout: Layout) -> list[_Wanted]:
        """Leaving a mode would end a stroke, or a move in Edit Mode. Hidden copies can wait."""
        allowed = {"OBJECT", "EDIT"} if kind is Pass.FINAL else {"OBJECT"}
        busy = {obj.data for obj in layer_objects() if obj.mode not in allowed}
        remakes = kind is Pass.FINAL and layout.shows_copies
        found = []
        for each in checked:
            if kind is not Pass.FINAL and not is_divisible(each.bake.settings):
                continue
            # A lamp can move while the copies show, and they then take a rough light as they are.
            copies_too = remakes or (layout.shows_copies and needs_lamps(each.bake.settings))
            members = [
                m
                for m in self._members(each, kind)
                if m.obj.data not in busy
                and (copies_too or not (copies.COPY in m.obj or m.obj in layout.marks))
            ]
            newcomers = each.newcomers if remakes and bpy.context.mode == "OBJECT" else []
            found += [_Wanted(each, members, newcomers)] if members or newcomers else []
        return found

    def _members(self, checked: Checked, kind: Pass) -> list[Member]:
        bake = checked.bake
        if kind is Pass.FINAL:
            return checked.stale
        if not needs_lamps(bake.settings):
            return self._most_changed(checked) if kind is Pass.ROUGH else []
        if kind is Pass.BASELINE:
            return [] if checked.stale or bake.settings.light_pass == "INDIRECT" else bake.members
        known = self._remainders.get(bake.name, {})
        return [
            each
            for each in checked.changed
            if len(known.get(each.obj.session_uid, ())) == len(each.obj.data.loops)
        ]

    def _most_changed(self, checked: Checked) -> list[Member]:
        """The members close to the latest changes. Farther off, a change is faint and can wait."""
        history, members = self._histories[checked.bake.name], checked.changed
        entries = {
            m.obj: entry
            for m in members
            if (entry := checked.surroundings.subjects.get(m.obj.session_uid))
        }
        reach = _ROUGH_REACH * max((each.state.distance for each in members), default=0)
        near = within(entries, history.recent, reach)
        return [m for m in members if m.obj in near or m.obj.session_uid in history.whole]

    def _history(self, checked: Checked) -> _History:
        now, settings = checked.surroundings, checked.bake.settings
        checked.doubt(self._doubted)
        stale = {each.obj.session_uid: each for each in checked.stale}
        history = self._histories.get(checked.bake.name)
        if history is None or not stale or not is_local(settings):
            return _History(now, set(stale))
        for uid, (_, record, state, *_) in stale.items():
            old, new = history.seen.subjects.get(uid), now.subjects.get(uid)
            same = old and new and (old.intrinsic, old.total) == (new.intrinsic, new.total)
            if not same or state.stamp != record.stamp or uid in self._doubted:
                history.whole.add(uid)
        recent = now.changes_since(history.seen)
        changes = np.unique(np.concatenate([history.boxes, recent]), axis=0)
        return _History(now, history.whole.intersection(stale), changes, recent)

    def _portions(self, wanted: _Wanted, kind: Pass, inventory: Inventory) -> list[Portion]:
        checked, members, newcomers = wanted
        history = self._histories[checked.bake.name]
        uids = {each.obj.session_uid for each in members}
        boxes = history.recent if kind is Pass.ROUGH else history.boxes
        changes = {} if kind is Pass.BASELINE else dict.fromkeys(uids - history.whole, boxes)
        planned = portions_for(
            checked,
            members,
            inventory,
            newcomers=newcomers,
            changes=changes,
            rough=kind is not Pass.FINAL,
        )
        for portion in planned:
            portion.spares_paint = True
            if kind is Pass.ROUGH:
                portion.remainders = self._remainders.get(checked.bake.name, {})
        return planned


def _signature(wanted: Sequence[_Wanted], layout: Layout) -> Hashable:
    members = frozenset(
        (member.obj.session_uid, member.record, each.digests[member.obj])
        for each, some, _ in wanted
        for member in some
    )
    others = [*(obj for each in wanted for obj in each.newcomers), *leftovers(layout)]
    return members, frozenset(obj.session_uid for obj in others)
