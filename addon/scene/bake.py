"""One bake, from the objects to the report."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

import bpy

from ..arrays.geometry import Floats, Placement, Shading
from ..arrays.job import Job
from ..arrays.poses import PosesJob, with_one_distance
from ..arrays.settings import Settings
from .captures import start_job
from .modes import object_mode
from .read.fingerprint import fingerprint
from .read.gather import Target, gather
from .report import Report, note_coarseness, note_findings, nothing_to_bake
from .select import copies, plan
from .select.plan import Destination as Destination
from .write.copies import switch
from .write.copies.update import Baked, updating
from .write.results import Result, write
from .write.retone import Kept, RawBake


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
        self._started = time.perf_counter()
        self._settings = settings
        self._gathered = gather(objects, settings, destination)
        self.placements = self._gathered.placements
        self._job = self._start()
        self.raw: RawBake | None = None  # set by `finish`

    def _start(self) -> Job:
        if not self._gathered.poses:
            return start_job(self.placements, self._settings)
        poses = [pose.placements for pose in self._gathered.poses]
        settings = with_one_distance(self.placements, self._settings)
        return PosesJob(self.placements, poses, settings, start_job)

    @property
    def progress(self) -> float:
        return self._job.progress

    @property
    def done(self) -> bool:
        return self._job.done

    def cancel(self) -> None:
        self._job.cancel()

    def finish(self, *, check: bool = True) -> Report:
        """Wait for the job, then write every object that is still as it was read.

        Pass `check=False` only if nothing has run since the bake started. Raises Cancelled after
        `cancel`, and BakeError if no object is left.
        """
        shadings = self._job.result()
        gathered, settings = self._gathered, self._settings
        names = (gathered.poses[0] if gathered.poses else gathered).names
        note_findings(gathered.notes, names, self._job.findings)
        if settings.detail == "NONE":
            note_coarseness(gathered.notes, names, self._job.findings)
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
            written = write(results + [each.result for each in shaded], settings, gathered.notes)
            if update:
                update.commit()
        geometries = {obj: t.fingerprint.geometry for t, obj in found.items() if t.fingerprint}
        errors: dict[bpy.types.Object, Floats | None] = {
            o: baked[t].errors for t, o in found.items()
        }
        if update:
            update.show()
            depsgraph = bpy.context.evaluated_depsgraph_get()
            for each in shaded:
                geometry = fingerprint(each.result.obj, depsgraph).geometry
                for copy in each.copies:
                    written[copy.obj], geometries[copy.obj] = written[each.result.obj], geometry
                    errors[copy.obj] = each.errors
        self.raw = RawBake(
            settings,
            {
                obj.session_uid: Kept(written[obj].raw, obj.data.session_uid, geometry, errors[obj])
                for obj, geometry in geometries.items()
            },
        )
        return Report(
            baked=tuple(obj.name for obj in geometries),
            skipped=gathered.skipped.frozen(),
            notes=gathered.notes.frozen(),
            distance=max(findings.distance for findings in self._job.findings),
            seconds=time.perf_counter() - self._started,
            settings=settings,
            attributes={obj.name: written[obj].raw.attribute for obj in geometries},
            ranges={obj.name: written[obj].range for obj in geometries},
            copies=update.names() if update else (),
            triangles=_triangles(shadings, self.placements),
        )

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
        if fingerprint(obj, depsgraph) != target.fingerprint:
            return self._skip(target, "changed during the bake. Bake it again")
        return True

    def _skip(self, target: Target, reason: str) -> bool:
        self._gathered.skipped.add(reason, target.name)
        return False
