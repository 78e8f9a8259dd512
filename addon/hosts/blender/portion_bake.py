"""One job: reads a portion, traces it, and writes what is still as it was read."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

import bpy

from ...baking.poses import PosesJob, with_one_distance
from ...core.job import Cancelled, Job
from ...model.geometry import Findings, Floats, Placement, Shading
from ...model.report import Report, note_coarseness, note_findings, nothing_to_bake
from ...model.settings import UNLIMITED, Settings
from .captures import start_job
from .copies.copier import Baked, Copier
from .copies.meshes import part_from_copies
from .data.fingerprint import fingerprint
from .data.journal import Journal
from .layout import copies, edits
from .layout.pairing import Layout
from .read.gather import Target, gather
from .read.scope import Scope
from .select import plan
from .select.choice import Choice
from .stored import pinned
from .stored.inventory import Inventory
from .stored.portion import Portion
from .stored.states import Outcome, States
from .write.results import Result, Terms, Written, write

Living = Mapping[int, bpy.types.Object]  # by session_uid


def _check(settings: Settings) -> None:
    if settings.detail != "NONE" and settings.pose == "ANIMATED":
        raise ValueError(
            "detail cannot be added under the pose ANIMATED: each pose needs other triangles"
        )


def _triangles(shadings: Sequence[Shading], placements: Sequence[Placement]) -> tuple[int, int]:
    before = sum(len(each.mesh.triangles) for each in placements if each.baked)
    return before, before + sum(each.detail.added for each in shadings if each.detail)


class PortionBake:
    """Raises BakeError if there is nothing to bake.

    Until `find`, it holds no reference to Blender's data, so the artist may carry on working.
    """

    def __init__(
        self, portion: Portion, choice: Choice, inventory: Inventory, *, starts: bool = False
    ) -> None:
        _check(portion.settings)
        self._settings, self._rough = portion.settings, portion.rough
        # In other modes, a mesh lags behind what the artist sees.
        shapes = inventory.shapes(self._settings) if bpy.context.mode == "OBJECT" else None
        scope = Scope(portion.selected, portion.nearby, shapes, inventory.cast)
        self._gathered = gather(choice, self._settings, scope)
        self._placements = pinned.within_whole(self._gathered, portion)
        self._neighbours = pinned.neighbours(portion, len(self._placements))
        self._job: Job | None = None
        self._shadings: list[Shading] | None = None
        self._cancelled = False
        if starts:  # so that the job runs while the state of the scene is worked out
            self.start()
        self._states = States(portion, choice, self._gathered, inventory)
        self._terms = Terms(
            self._states.record, portion.own, portion.same_faces, portion.spares_paint
        )
        # The artist cannot act on remarks about sources whose copies have taken their place.
        layout = inventory.layout
        self._superseded = {
            o.name for o in choice.in_place if o in layout.marks and o in layout.copies_of
        }
        self.in_place: dict[Target, bpy.types.Object] = {}
        self.sources: list[bpy.types.Object] = []
        self.freed: set[bpy.types.Object] = set()  # sources that have no copies any more
        self.errors: dict[int, Floats | None] = {}  # by session_uid, as in Shading
        self._written: dict[bpy.types.Object, Written] = {}
        self._outcomes: dict[bpy.types.Object, Outcome] = {}
        self._copies: list[bpy.types.Object] = []

    def start(self) -> Job:
        if self._cancelled:
            raise Cancelled("The bake was cancelled")
        start = functools.partial(start_job, lighting=self._gathered.lighting)
        if self._job is None and not self._gathered.poses:
            self._job = start([*self._placements, *self._neighbours], self._settings)
        elif self._job is None:
            poses = [pose.placements for pose in self._gathered.poses]
            settings = with_one_distance(self._placements, self._settings)
            self._job = PosesJob(self._placements, poses, settings, start)
        return self._job

    @property
    def progress(self) -> float:
        return self._job.progress if self._job else 0

    @property
    def done(self) -> bool:
        return self._job.done if self._job else self._cancelled

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        else:
            self._cancelled = True

    def wait(self) -> dict[Target, Shading]:
        if self._shadings is None:
            self._shadings = self.start().result()[: len(self._gathered.targets)]
        return dict(zip(self._gathered.targets, self._shadings, strict=True))

    def find(self, living: Living) -> None:
        """Look up the objects that are still there. Call it in the artist's mode."""
        gathered = self._gathered
        targets = (target for target in gathered.targets if target.part is None)
        self.in_place = {t: living[t.uid] for t in targets if self._is_there(t, living.get(t.uid))}
        in_scenes = (
            {o.session_uid for s in bpy.data.scenes for o in s.objects} if gathered.sources else ()
        )
        for uid, (name, parts) in list(gathered.sources.items()):
            if uid not in in_scenes or any(part.member not in living for part in parts):
                gathered.skipped.add("deleted during the bake", name)
                self._withdraw(uid)
        self.sources = [living[uid] for uid in gathered.sources]

    def verify(self, layout: Layout | None) -> None:
        """Leave out what the artist has changed meanwhile. Call it in Object Mode."""
        depsgraph, gathered = bpy.context.evaluated_depsgraph_get(), self._gathered
        self.in_place = {t: o for t, o in self.in_place.items() if self._is_fresh(t, o, depsgraph)}
        if layout is None:
            return
        affected = gathered.sources.keys() | gathered.leaving
        old = {c for s, own in layout.copies_of.items() if s.session_uid in affected for c in own}
        late = [c for c in old if c.session_uid not in gathered.replaced and layout.is_edited(c)]
        for source in copies.all_sources(layout.bound_to(late)):
            if source.session_uid in gathered.sources:
                gathered.skipped.add("its copy was edited during the bake", source.name)
            self._withdraw(source.session_uid)
        self.sources = [each for each in self.sources if each.session_uid in gathered.sources]

    def _withdraw(self, source: int) -> None:
        self._gathered.sources.pop(source, None)
        self._gathered.withdrawn.add(source)

    def write_in_place(self, journal: Journal) -> None:
        if not self.in_place:
            return
        shadings, distances = self.wait(), self._distances()
        results = [Result(obj, shadings[t].values, t.selected) for t, obj in self.in_place.items()]
        self._copies += filter(copies.is_copy, self.in_place.values())
        with edits.not_counted_on(self._copies, journal):
            results = part_from_copies(results, journal)
            self._written |= write(results, self._terms, self._gathered.notes, journal)
        for target, obj in self.in_place.items():
            self._outcomes[obj] = Outcome(distances[target.uid])
            self.errors[obj.session_uid] = shadings[target].errors

    def write_copies(self, journal: Journal) -> None:
        if not self.sources:
            return
        copier = Copier(journal, self._gathered, self._settings, self._states.looks)
        baked = [Baked(target, shading) for target, shading in self.wait().items() if target.part]
        shaded = copier.prepare(baked, self._terms.own)
        if not shaded:
            return
        results = [each.result for each in shaded]
        written = write(results, self._terms, self._gathered.notes, journal)
        self.freed = copier.arrange()
        self._copies[:0] = [copy.obj for copy in copier.copies]
        longest = max(self._distances().values())
        for each in shaded:
            for copy in each.copies:
                self._outcomes[copy.obj] = Outcome(longest, copy.sources, each.added)
                self._written[copy.obj] = written[each.result.obj]
                self.errors[copy.obj.session_uid] = each.errors

    def store(self, journal: Journal) -> Report:
        """Record what was written. Raises BakeError if that is nothing."""
        gathered, outcomes = self._gathered, self._outcomes
        if not outcomes:
            raise nothing_to_bake(gathered.skipped)
        self._states.store(outcomes, journal)
        names, findings = self._names(), self._findings()
        note_findings(gathered.notes, names, findings)
        if self._settings.detail == "NONE":
            note_coarseness(gathered.notes, names, findings)
        return Report(
            baked=tuple(obj.name for obj in outcomes),
            skipped=gathered.skipped.frozen(),
            notes=gathered.notes.frozen(without=self._superseded),
            distance=max(each.distance for each in findings),
            seconds=0,
            settings=self._terms.record.settings,
            attributes={obj.name: self._written[obj].attribute for obj in outcomes},
            ranges={obj.name: self._written[obj].range for obj in outcomes},
            copies=tuple(obj.name for obj in self._copies),
            triangles=_triangles(list(self.wait().values()), self._placements),
        )

    def _names(self) -> list[str]:
        return (self._gathered.poses[0] if self._gathered.poses else self._gathered).names

    def _findings(self) -> list[Findings]:
        return self.start().findings[: len(self._names())]

    def _distances(self) -> dict[int, float]:
        pairs = zip(self._gathered.targets, self._findings(), strict=False)
        return {target.uid: min(each.distance, UNLIMITED) for target, each in pairs}

    def _is_there(self, target: Target, obj: bpy.types.Object | None) -> bool:
        if obj is None or obj.type != "MESH":
            return self._skip(target, "deleted during the bake")
        if obj.mode != target.mode:
            return self._skip(target, "put in another mode during the bake. Bake it again")
        if reason := plan.why_skipped(obj, self._settings):
            return self._skip(target, reason)
        return True

    def _is_fresh(
        self, target: Target, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph
    ) -> bool:
        now = fingerprint(obj, depsgraph)
        if self._rough and target.fingerprint:  # it is still on the move
            now = now._replace(matrix=target.fingerprint.matrix)
        if now != target.fingerprint:
            return self._skip(target, "changed during the bake. Bake it again")
        return True

    def _skip(self, target: Target, reason: str) -> bool:
        self._gathered.skipped.add(reason, target.name)
        return False
