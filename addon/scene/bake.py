"""One bake, from the objects to the report."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

import bpy

from ..arrays.job import Job
from ..arrays.poses import PosesJob, with_one_distance
from ..arrays.settings import Settings
from .captures import start_job
from .modes import object_mode
from .read.fingerprint import fingerprint
from .read.gather import Target, gather
from .report import Report, note_findings, nothing_to_bake
from .select import plan
from .write.results import Result, write
from .write.retone import Kept, RawBake


class Bake:
    """Starts tracing at once, on C threads. Raises BakeError if there is nothing to bake.

    Between calls it holds no reference to Blender's data, so the user may carry on working.
    """

    _in_place = True

    def __init__(self, objects: Iterable[bpy.types.Object], settings: Settings) -> None:
        self._started = time.perf_counter()
        self._settings = settings
        self._gathered = gather(objects, settings, in_place=self._in_place)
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
        living = {obj.session_uid: obj for obj in bpy.data.objects}
        found = {t: living[t.uid] for t in gathered.targets if self._is_there(t, living.get(t.uid))}
        with object_mode(found.values(), undoable=True):
            if check:
                depsgraph = bpy.context.evaluated_depsgraph_get()
                found = {t: obj for t, obj in found.items() if self._is_fresh(t, obj, depsgraph)}
            if not found:
                raise nothing_to_bake(gathered.skipped)
            values = [shadings[gathered.indices[target.uid]].values for target in found]
            objects, geometries = self._destinations(found)
            results = list(map(Result, objects, values, (target.selected for target in found)))
            written = write(results, settings, gathered.notes)
        self.raw = RawBake(
            settings,
            {
                obj.session_uid: Kept(written[obj].raw, obj.data.session_uid, geometry)
                for obj, geometry in zip(objects, geometries, strict=True)
            },
        )
        return Report(
            baked=tuple(obj.name for obj in objects),
            skipped=gathered.skipped.frozen(),
            notes=gathered.notes.frozen(),
            distance=max(findings.distance for findings in self._job.findings),
            seconds=time.perf_counter() - self._started,
            settings=settings,
            attributes={obj.name: written[obj].raw.attribute for obj in objects},
            ranges={obj.name: written[obj].range for obj in objects},
        )

    def _destinations(
        self, found: dict[Target, bpy.types.Object]
    ) -> tuple[Sequence[bpy.types.Object], Sequence[int]]:
        """The objects to write, and the checksum of each one's geometry."""
        return list(found.values()), [target.fingerprint.geometry for target in found]

    def _is_there(self, target: Target, obj: bpy.types.Object | None) -> bool:
        if obj is None or obj.type != "MESH":
            return self._skip(target, "deleted during the bake")
        if obj.mode != target.mode:
            return self._skip(target, "put in another mode during the bake. Bake it again")
        if reason := plan.why_skipped(obj, self._settings, in_place=self._in_place):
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
