"""One job: reads a portion, traces it, and writes what is still as it was read."""

from __future__ import annotations

from collections.abc import Mapping

import bpy
import numpy as np

from ...baking.driver import Driver
from ...model.errors import nothing_to_bake
from ...model.geometry import Floats
from ...model.maps import is_light
from ...model.remarks import Remark
from ...model.report import Report
from ...model.scene import Scene
from .captures import start_job
from .copies.copier import CHANGED, Baked, Copier
from .copies.frozen_detail import frozen_scenes
from .copies.meshes import part_from_copies
from .data import destinations
from .data.fingerprint import Fingerprint, fingerprint
from .data.journal import Journal
from .layout import copies, edits
from .layout.pairing import Layout
from .read.gather import Target, gather
from .read.reading import Scope
from .select import plan
from .select.choice import Choice
from .stored import pinned, rounding
from .stored.freezing import NOTHING
from .stored.inventory import Inventory
from .stored.portion import Portion
from .stored.served import served_bakes
from .stored.states import BakedObject, States
from .write.results import MeshValues, Terms, Written, write

Living = Mapping[int, bpy.types.Object]  # by session_uid


_DELETED = Remark("deleted", "deleted during the bake")
_COPY_EDITED = Remark("copy_edited", "its copy was edited during the bake")
_OTHER_MODE = Remark("mode_changed", "put in another mode during the bake", "Bake it again")


class PortionBake:
    """Raises BakeError if there is nothing to bake.

    Until `find`, it holds no reference to Blender's data, so the artist may carry on working.
    """

    def __init__(
        self, portion: Portion, choice: Choice, inventory: Inventory, *, starts: bool = False
    ) -> None:
        self._settings, self._rough = portion.settings, portion.rough
        self._remainders = portion.remainders
        # In other modes, a mesh lags behind what the artist sees.
        shapes = inventory.shapes(self._settings) if bpy.context.mode == "OBJECT" else None
        scope = Scope(portion.selected, portion.nearby, shapes, inventory.cast)
        self._gathered = gather(choice, self._settings, scope)
        placements = pinned.within_whole(self._gathered, portion)
        placements += pinned.neighbours(portion, len(placements))
        # The frozen ones come first, since they need triangles that stay within one face.
        served = frozen_scenes(choice, self._settings, inventory)
        served |= served_bakes(choice, self._settings, inventory)
        scene = Scene(placements, self._gathered.lighting, self._gathered.poses, [*served.values()])
        self._served = list(served)
        self.driver = Driver(scene, self._settings, start_job)
        if starts:  # so that the job runs while the state of the scene is worked out
            self.driver.start()
        self._states = States(portion, choice, self._gathered, inventory)
        self._terms = Terms(
            self._states.record, portion.member_settings, portion.same_faces, portion.spares_paint
        )
        # The artist cannot act on remarks about sources whose copies have taken their place.
        layout = inventory.layout
        self._superseded = {
            o.name for o in choice.in_place if o in layout.marks and o in layout.copies_of
        }
        self.in_place: dict[Target, bpy.types.Object] = {}
        self.sources: list[bpy.types.Object] = []
        self.freed: set[bpy.types.Object] = set()  # sources that have no copies any more
        self.owed: list[tuple[int, str]] = []  # copies on which this bake is yet to be repeated
        self.errors: dict[int, Floats | None] = {}  # by session_uid, as in Shading
        self._written: dict[bpy.types.Object, Written] = {}
        self._outcomes: dict[bpy.types.Object, BakedObject] = {}
        self._copies: list[bpy.types.Object] = []

    @property
    def name(self) -> str:
        return self._states.record.bake

    @property
    def stamp(self) -> str:
        return self._states.record.stamp

    @property
    def moves_surfaces(self) -> bool:
        return any(rounding.moves_surface(obj, self._settings) for obj in self.in_place.values())

    def wait(self) -> list[Baked]:
        """The targets come first among the baked placements, and pinned neighbours after them."""
        result = self.driver.result()
        names = [*self._served, self._states.record.bake]
        added = [dict(zip(names, each, strict=True)) for each in result.added]
        return list(map(Baked, self._gathered.targets, result.shadings, result.distances, added))

    def find(self, living: Living) -> None:
        """Look up the objects that are still there. Call it in the artist's mode."""
        gathered = self._gathered
        self.in_place = {}
        for target in (each for each in gathered.targets if each.part is None):
            if reason := self._why_gone(target, living.get(target.uid)):
                gathered.skipped.add(reason, target.name)
            else:
                self.in_place[target] = living[target.uid]
        in_scenes = (
            {o.session_uid for s in bpy.data.scenes for o in s.objects} if gathered.sources else ()
        )
        for uid, (name, parts) in list(gathered.sources.items()):
            if uid not in in_scenes or any(part.member not in living for part in parts):
                gathered.skipped.add(_DELETED, name)
                self._withdraw(uid)
        self.sources = [living[uid] for uid in gathered.sources]

    def verify(self, layout: Layout | None) -> None:
        """Leave out what the artist has changed meanwhile. Call it in Object Mode."""
        depsgraph, gathered = bpy.context.evaluated_depsgraph_get(), self._gathered
        for target, obj in list(self.in_place.items()):
            if not self._is_fresh(target, fingerprint(obj, depsgraph)):
                gathered.skipped.add(CHANGED, target.name)
                del self.in_place[target]
        if layout is None:
            return
        affected = gathered.sources.keys() | gathered.leaving
        old = {c for s, made in layout.copies_of.items() if s.session_uid in affected for c in made}
        late = [c for c in old if c.session_uid not in gathered.replaced and layout.is_edited(c)]
        for source in copies.all_sources(layout.bound_to(late)):
            if source.session_uid in gathered.sources:
                gathered.skipped.add(_COPY_EDITED, source.name)
            self._withdraw(source.session_uid)
        self.sources = [each for each in self.sources if each.session_uid in gathered.sources]

    def _withdraw(self, source: int) -> None:
        self._gathered.sources.pop(source, None)
        self._gathered.withdrawn.add(source)

    def remainders(self) -> dict[int, Floats]:
        """By session_uid, the stored values less the measured ones. Call it after `find`."""
        measured = {each.target: each.shading.values for each in self.wait()}
        found = {}
        for target, obj in self.in_place.items():
            settings = self._terms.member_settings[target.uid]
            stored = pinned.raw_at_corners(destinations.target(obj.data, settings), settings)
            if stored is not None and stored.shape == measured[target].shape:
                found[target.uid] = np.nan_to_num(stored - measured[target])
        return found

    def _completed(self, baked: Baked) -> Floats:
        values, remainder = baked.shading.values, self._remainders.get(baked.target.uid)
        if remainder is None:
            return values
        return (values + remainder).clip(0, None if is_light(self._settings) else 1)

    def write_in_place(self, journal: Journal) -> None:
        if not self.in_place:
            return
        baked = {each.target: each for each in self.wait()}
        results = [
            MeshValues(o, self._completed(baked[t]), t.selected) for t, o in self.in_place.items()
        ]
        self._copies += filter(copies.is_copy, self.in_place.values())
        with edits.not_counted_on(self._copies, journal):
            results = part_from_copies(results, journal)
            self._written |= write(results, self._terms, self._gathered.notes, journal)
        for target, obj in self.in_place.items():
            self._outcomes[obj] = BakedObject(baked[target].distance)
            self.errors[obj.session_uid] = baked[target].shading.errors

    def write_copies(self, journal: Journal) -> None:
        if not self.sources:
            return
        copier = Copier(journal, self._gathered, self._settings, self._states.looks)
        baked = [each for each in self.wait() if each.target.part]
        shaded = copier.prepare(baked, self._terms.member_settings)
        if not shaded:
            return
        shaded = [] if self._settings.attribute == NOTHING else shaded
        results = [each.result for each in shaded]
        written = write(results, self._terms, self._gathered.notes, journal)
        self.freed = copier.arrange()
        self._copies[:0] = [copy.obj for copy in copier.copies]
        bake = self._states.record.bake
        longest = max(each.distance for each in self.wait())
        self.owed = [(c.obj.session_uid, bake) for c in copier.copies if c.keeps_triangles]
        for each in shaded:
            for copy in each.copies:
                self._outcomes[copy.obj] = BakedObject(longest, copy.sources, copy.added[bake])
                self._written[copy.obj] = written[each.result.obj]
                self.errors[copy.obj.session_uid] = each.errors

    def store(self, journal: Journal) -> Report:
        """Record what was written. Raises BakeError if that is nothing."""
        gathered, outcomes = self._gathered, self._outcomes
        if outcomes:
            self._states.store(outcomes, journal)
        elif not self._copies:
            raise nothing_to_bake(gathered.skipped)
        result = self.driver.result()
        gathered.notes.extend(result.notes)
        return Report(
            baked=tuple(obj.name for obj in outcomes),
            skipped=gathered.skipped.frozen(),
            notes=gathered.notes.frozen(without=self._superseded),
            distance=max(result.distances),
            seconds=0,
            settings=self._terms.record.settings,
            attributes={obj.name: self._written[obj].attribute for obj in outcomes},
            ranges={obj.name: self._written[obj].range for obj in outcomes},
            copies=tuple(obj.name for obj in self._copies),
            triangles=result.triangles,
        )

    def _why_gone(self, target: Target, obj: bpy.types.Object | None) -> Remark | None:
        if obj is None or obj.type != "MESH":
            return _DELETED
        return _OTHER_MODE if obj.mode != target.mode else plan.why_skipped(obj, self._settings)

    def _is_fresh(self, target: Target, now: Fingerprint) -> bool:
        if self._rough and target.fingerprint:  # it is still on the move
            now = now._replace(matrix=target.fingerprint.matrix)
        return now == target.fingerprint
