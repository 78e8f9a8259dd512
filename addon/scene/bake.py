"""One bake, from the objects to the report."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext

import bpy

from ..arrays.geometry import Findings, Floats, Placement, Shading
from ..arrays.job import Cancelled, Job
from ..arrays.poses import PosesJob, with_one_distance
from ..arrays.settings import UNLIMITED, Settings
from .captures import start_job
from .modes import object_mode
from .read.fingerprint import fingerprint
from .read.gather import Target, gather
from .read.scope import Scope
from .report import Report, note_coarseness, note_findings, nothing_to_bake
from .select import copies, plan
from .select.plan import Destination as Destination
from .stored import held
from .stored.inventory import Inventory
from .stored.portion import Portion, continued
from .stored.states import Outcome, States
from .write.copies import switch
from .write.copies.update import Baked, Shaded, updating
from .write.results import Result, Terms, write


def _check(settings: Settings) -> None:
    if settings.detail != "NONE" and settings.pose == "ANIMATED":
        raise ValueError(
            "detail cannot be added under the pose ANIMATED: each pose needs other triangles"
        )


def _triangles(shadings: Sequence[Shading], placements: Sequence[Placement]) -> tuple[int, int]:
    before = sum(len(each.mesh.triangles) for each in placements if each.baked)
    return before, before + sum(each.detail.added for each in shadings if each.detail)


class Bake:
    """Starts tracing at once, on C threads. Raises BakeError if there is nothing to bake.

    Between calls it holds no reference to Blender's data, so the user may carry on working.
    """

    def __init__(
        self,
        objects: Iterable[bpy.types.Object],
        settings: Settings,
        destination: Destination = Destination.IN_PLACE,
    ) -> None:
        _check(settings)
        started = time.perf_counter()
        portion, inventory = continued(objects, settings), Inventory()
        self._read(portion, destination, inventory, started)
        self.start()
        self._remember(portion, inventory)  # while the job runs

    @classmethod
    def of_portion(cls, portion: Portion, destination: Destination, inventory: Inventory) -> Bake:
        """It waits for `start`."""
        bake = cls.__new__(cls)
        bake._read(portion, destination, inventory, time.perf_counter())
        bake._remember(portion, inventory)
        return bake

    def _read(
        self, portion: Portion, destination: Destination, inventory: Inventory, started: float
    ) -> None:
        self._started, self._settings, self._rough = started, portion.settings, portion.rough
        # In other modes, a mesh lags behind what the artist sees.
        shapes = inventory.shapes(self._settings) if bpy.context.mode == "OBJECT" else None
        scope = Scope(portion.selected, portion.nearby, shapes)
        self._gathered = gather(portion.objects, self._settings, destination, scope)
        self.placements = held.within_whole(self._gathered, portion)
        self._neighbours = held.neighbours(portion, len(self.placements))
        self._job: Job | None = None
        self._shadings: list[Shading] | None = None
        self._cancelled = False
        self.errors: dict[int, Floats | None] = {}  # after `finish`: by session_uid, as in Shading

    def _remember(self, portion: Portion, inventory: Inventory) -> None:
        self._states = States(portion, self._gathered, inventory)
        self._terms = Terms(
            self._states.record, portion.own, portion.same_faces, portion.spares_paint
        )

    def start(self) -> Job:
        if self._cancelled:
            raise Cancelled("The bake was cancelled")
        start = functools.partial(start_job, lighting=self._gathered.lighting)
        if self._job is None and not self._gathered.poses:
            self._job = start([*self.placements, *self._neighbours], self._settings)
        elif self._job is None:
            poses = [pose.placements for pose in self._gathered.poses]
            settings = with_one_distance(self.placements, self._settings)
            self._job = PosesJob(self.placements, poses, settings, start)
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

    def wait(self) -> list[Shading]:
        if self._shadings is None:
            self._shadings = self.start().result()[: len(self._gathered.targets)]
        return self._shadings

    def finish(self, *, check: bool = True) -> Report:
        """Wait for the job, then write every object that is still as it was read.

        Pass `check=False` only if nothing has run since the bake started. Raises Cancelled after
        `cancel`, and BakeError if no object is left.
        """
        shadings = self.wait()
        gathered, settings = self._gathered, self._settings
        names = (gathered.poses[0] if gathered.poses else gathered).names
        findings = self.start().findings[: len(names)]
        note_findings(gathered.notes, names, findings)
        if settings.detail == "NONE":
            note_coarseness(gathered.notes, names, findings)
        living = {obj.session_uid: obj for obj in bpy.data.objects}
        baked = dict(zip(gathered.targets, shadings, strict=True))
        in_place = (target for target in baked if target.part is None)
        found = {t: living[t.uid] for t in in_place if self._is_there(t, living.get(t.uid))}
        sources = [living[uid] for uid in gathered.sources if uid in living]
        if sources:
            switch.leave_modes(sources + copies.copies_in(bpy.context.scene))
        with (
            object_mode(found.values(), undoable=True),
            updating(gathered, settings) if sources else nullcontext() as update,
        ):
            if check:
                depsgraph = bpy.context.evaluated_depsgraph_get()
                found = {t: obj for t, obj in found.items() if self._is_fresh(t, obj, depsgraph)}
            copied = [Baked(target, shading) for target, shading in baked.items() if target.part]
            shaded = update.prepare(copied, check=check) if update else []
            if not found and not shaded:
                raise nothing_to_bake(gathered.skipped)
            results = [Result(obj, baked[t].values, t.selected) for t, obj in found.items()]
            results += [each.result for each in shaded]
            written = write(results, self._terms, gathered.notes)
            if update:
                update.commit()
            outcomes = self._outcomes(found, shaded, findings)
            self._states.store(outcomes)
        if update:
            update.show()
            bpy.context.view_layer.update()
        self.errors = {obj.session_uid: baked[target].errors for target, obj in found.items()}
        for each in shaded:
            for copy in each.copies:
                written[copy.obj] = written[each.result.obj]
                self.errors[copy.obj.session_uid] = each.errors
        return Report(
            baked=tuple(obj.name for obj in outcomes),
            skipped=gathered.skipped.frozen(),
            notes=gathered.notes.frozen(),
            distance=max(each.distance for each in findings),
            seconds=time.perf_counter() - self._started,
            settings=self._terms.record.settings,
            attributes={obj.name: written[obj].attribute for obj in outcomes},
            ranges={obj.name: written[obj].range for obj in outcomes},
            copies=update.names() if update else (),
            triangles=_triangles(shadings, self.placements),
        )

    def _outcomes(
        self,
        found: Mapping[Target, bpy.types.Object],
        shaded: Sequence[Shaded],
        findings: Sequence[Findings],
    ) -> dict[bpy.types.Object, Outcome]:
        pairs = zip(self._gathered.targets, findings, strict=False)
        distances = {t.uid: min(each.distance, UNLIMITED) for t, each in pairs}
        longest = max(distances.values())
        outcomes = {obj: Outcome(distances[target.uid]) for target, obj in found.items()}
        for each in shaded:
            outcomes |= {c.obj: Outcome(longest, c.sources, each.added) for c in each.copies}
        return outcomes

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
