"""The jobs of one operation. All are read at once, and written all or not at all."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterable, Sequence

import bpy

from ...model.errors import BakeError
from ...model.geometry import Floats
from ...model.remarks import Remark, Remarks
from ...model.report import Report, merged
from .copies import objects, switch
from .data import records
from .data.journal import Changes, Journal, all_or_nothing
from .data.modes import object_mode
from .layout import copies, newcomers
from .layout.pairing import Layout
from .portion_bake import Living, PortionBake
from .select.choice import choose_stored
from .stored import freezing, rounding
from .stored.bakes import stored_bakes
from .stored.checking import check
from .stored.inventory import Inventory
from .stored.planning import portions_for
from .stored.portion import Portion
from .stored.sources import Sources

_STILL_RENDERS = Remark(
    "still_renders",
    "instances or keys of its visibility need it, so it is hidden only in the viewport",
)


class Batch:
    """Between calls it holds no reference to Blender's data, so the artist may carry on working."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._bakes: list[PortionBake] = []
        self._refusals = Remarks()
        self._lapsed: set[int] = set()  # the copies to take away
        self._freezing: set[str] = set()  # the other bakes to freeze
        self._spared: set[str] = set()  # the other bakes that count as frozen until this is done
        self._waiting: list[tuple[int, str]] = []  # copies, each with a bake that it is then owed
        self._tidies = False  # it settles the sides even if it writes no copy
        self._shows_copies = False  # it switches to the copies if it writes any

    @property
    def progress(self) -> float:
        return sum(each.driver.progress for each in self._bakes) / max(len(self._bakes), 1)

    @property
    def done(self) -> bool:
        """Reading it starts the next job."""
        return all(bake.driver.done for bake in self._bakes)

    @property
    def errors(self) -> dict[int, Floats | None]:
        """After `finish`: by session_uid, as in Shading."""
        return {uid: each for bake in self._bakes for uid, each in bake.errors.items()}

    def cancel(self) -> None:
        for bake in self._bakes:
            bake.driver.cancel()

    def finish(self, *, check: bool = True) -> Report:
        """Wait for the jobs, then write every object that is still as it was read.

        Pass `check=False` only if nothing has run since the scene was read. Raises Cancelled after
        `cancel`, and BakeError if no object is left. Whatever it raises, nothing has changed.
        """
        living = self._find()
        sources = [obj for bake in self._bakes for obj in bake.sources]
        lapsed = [living[uid] for uid in self._lapsed if uid in living]
        layout = Layout() if sources or lapsed else None
        if layout:
            old = [copy for source in sources for copy in layout.copies_of.get(source, ())]
            conceals = self._shows_copies or layout.shows_copies
            switch.leave_modes([*old, *lapsed, *(sources if conceals else ())])
        in_place = [obj for bake in self._bakes for obj in bake.in_place.values()]
        with object_mode([*in_place, *sources], undoable=True), all_or_nothing() as journal:
            for bake in self._bakes if check else ():
                bake.verify(layout)
            if layout:
                lapsed = [c for c in lapsed if c in layout.sources_of]
                lapsed = [c for c in lapsed if not (check and layout.is_edited(c))]
            report = self._write(journal, lapsed)
        with Changes():  # the sides are settled, so no handler need look at them again
            bpy.context.view_layer.update()
        return dataclasses.replace(report, seconds=time.perf_counter() - self._started)

    def remainders(self) -> dict[str, dict[int, Floats]]:
        """In place of `finish`: those of each stored bake, by its name. Nothing is written."""
        self._find()
        found: dict[str, dict[int, Floats]] = {}
        for bake in self._bakes:
            found.setdefault(bake.name, {}).update(bake.remainders())
        return found

    def _add(self, portions: Iterable[Portion], inventory: Inventory) -> None:
        """Read portions of stored bakes. One that takes values from another comes after it."""
        layout, has_surface = inventory.layout, Sources(inventory).has_surface
        for portion in sorted(portions, key=lambda each: bool(each.settings.multiply_by)):
            settings = portion.settings
            sources = layout.with_joined(portion.sources)
            emptied = {s for s in sources if not has_surface(s, settings)}
            emptied = {s for s in emptied if s.parent in emptied or not layout.is_helper(s)}
            choice = choose_stored(
                layout, portion.objects, sources, emptied, settings, of_copies=portion.of_copies
            )
            if not choice.copied:  # otherwise, making the new copies takes these away
                gone = (c for source in choice.leaving for c in layout.copies_of.get(source, ()))
                self._lapsed.update(copy.session_uid for copy in gone)
            if not choice.copied and not portion.objects:
                continue
            choice.models = portion.models
            try:
                self._bakes.append(PortionBake(portion, choice, inventory))
            except BakeError as error:
                self._refusals.extend(error.remarks)

    def _find(self) -> Living:
        for bake in self._bakes:
            bake.driver.result()
        living = {obj.session_uid: obj for obj in bpy.data.objects}
        for bake in self._bakes:
            bake.find(living)
        return living

    def _write(self, journal: Journal, lapsed: Sequence[bpy.types.Object]) -> Report:
        freezing.set_frozen(self._freezing | self._spared, True, journal)
        freed = copies.all_sources(lapsed)
        objects.remove(journal, lapsed)
        reports = self._write_bakes(journal)
        if (refusals := self._refusals.frozen()) and not reports and not lapsed:
            raise BakeError(*refusals)
        notes = Remarks()
        remade = any(bake.sources for bake in self._bakes)
        shows = self._shows_copies and any(each.copies for each in reports)
        if remade or shows or self._tidies:
            freed.update(*(bake.freed for bake in self._bakes))
            self._settle(journal, freed, notes, shows=shows, remade=remade)
        self._waiting += [each for bake in self._bakes for each in bake.owed]
        living = {obj.session_uid: obj for obj in bpy.data.objects} if self._waiting else {}
        for uid, bake in self._waiting:
            if (copy := living.get(uid)) and (state := records.states_of(copy).get(bake)):
                records.add_states(copy, {bake: state._replace(stamp=records.OWED)}, journal)
        if (remade or living) and any(map(records.is_owed, bpy.data.objects)):
            self._refusals.extend(_repeat_owed(journal))
        freezing.set_frozen(self._spared, False, journal)
        return merged(reports, self._refusals, notes)

    def _write_bakes(self, journal: Journal) -> list[Report]:
        for bake in self._bakes:  # first, since a copy takes over the colours of its source
            bake.write_in_place(journal)
        reports = []
        for bake in self._bakes:
            bake.write_copies(journal)
            try:
                reports.append(bake.store(journal))
            except BakeError as error:
                self._refusals.extend(error.remarks)
        if any(bake.moves_surfaces for bake in self._bakes):
            rounding.take_as_baked({bake.stamp for bake in self._bakes}, journal)
        return reports

    def _settle(
        self,
        journal: Journal,
        freed: set[bpy.types.Object],
        notes: Remarks,
        *,
        shows: bool,
        remade: bool,
    ) -> None:
        layout = Layout()
        freed = freed - layout.copies_of.keys()
        rendered = switch.show(journal, layout, copies_show=shows or None, freed=freed)
        if rendered and remade:
            notes.add(_STILL_RENDERS, *(obj.name for obj in rendered))
        if remade and layout.holder:
            complete = newcomers.complete_kinds(layout)
            if not shows:  # an Update of some copies leaves the newcomers of the others for later
                complete = list(
                    dict.fromkeys([*copies.listed(layout.holder, "complete"), *complete])
                )
            journal.set_field(layout.holder, copies.COLLECTION, "complete", complete or None)


def _repeat_owed(journal: Journal) -> tuple[Remark, ...]:
    """Repeat the other bakes of the copies that have new meshes. Returns why any was refused."""
    inventory, owed = Inventory(), Batch()
    checked = check([each for each in stored_bakes(inventory.layout) if each.owed], inventory)
    owed._add([p for c in checked for p in portions_for(c, c.bake.owed, inventory)], inventory)
    owed._find()
    owed._write_bakes(journal)
    return owed._refusals.frozen()
