"""One bake, from a file's objects to a value for each corner of its meshes, and the report."""

from __future__ import annotations

import dataclasses
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np

from ..core.job import Job
from ..model.geometry import Floats, Material, Materials, Mesh, Placement, Shading
from ..model.maps import common_values
from ..model.report import AVERAGE_NOTE, BakeError, Remarks, Report, note_findings, nothing_to_bake
from ..model.roles import ALWAYS_CASTS
from ..model.settings import Settings
from .casting import Visibility
from .choice import choose, matching
from .objects import BakedMesh, FileObject
from .poses import PosesJob, with_one_distance
from .tone import smoothed, toned

_POLL_SECONDS = 0.002
_MOST_BAKED_INSTANCES = 256  # of one object. They share one result, so a sample stands for all


def bake_scenes(
    scenes: Sequence[Sequence[FileObject]],
    settings: Settings,
    patterns: Sequence[str],
    attribute: str,
    show: Callable[[str], None],
) -> tuple[list[BakedMesh], Report]:
    """Bake each scene apart: the objects that `patterns` name, or all that are visible.

    `attribute` is what the report calls the place of the values. Raises BakeError.
    """
    started = time.perf_counter()
    _check(settings)
    everything = list(dict.fromkeys(obj for scene in scenes for obj in scene))
    if patterns and not matching(everything, patterns):
        raise BakeError(f"No object's name matches {' or '.join(patterns)}")
    skipped, notes = Remarks(), Remarks()
    meshes = _traced_meshes(everything, settings, notes)
    results: dict[FileObject, list[Floats]] = defaultdict(list)  # one for each of its scenes
    distance = 0.0
    for scene in scenes:
        baked, visibilities = choose(scene, patterns, settings, skipped)
        if not baked:
            continue
        placements = _placements(visibilities, len(baked), meshes, settings)
        job = _start(placements, list(visibilities), meshes, settings)
        shadings = _wait(job, show)
        objects = [obj for obj in visibilities for _ in obj.matrices]
        note_findings(notes, [obj.name for obj in objects], job.findings)
        distance = max(distance, *(findings.distance for findings in job.findings))
        owners = (obj for obj, each in zip(objects, placements, strict=True) if each.baked)
        for obj, shading in dict(zip(owners, shadings, strict=True)).items():
            results[obj].append(shading.values)
            if visibilities[obj].family:
                notes.add("baked without the other levels of detail", obj.name)
    if not results:
        raise nothing_to_bake(skipped) if skipped.frozen() else BakeError("It holds no mesh")

    found = _by_mesh(results, settings)
    if settings.shared != "SPLIT":
        _note_sharing(found, everything, settings, notes)
    ranges = {
        obj.name: (float(mesh.values.min()), float(mesh.values.max()))
        for mesh in found
        for obj in mesh.users
    }
    return found, Report(
        baked=tuple(obj.name for obj in results),
        skipped=skipped.frozen(),
        notes=notes.frozen(),
        distance=distance,
        seconds=time.perf_counter() - started,
        settings=settings,
        attributes=dict.fromkeys(ranges, attribute),
        ranges=ranges,
    )


def _check(settings: Settings) -> None:
    needs_blender = {
        "--mask names a vertex group": settings.mask,
        "--only-selected needs selected faces": settings.only_selected,
        "--occluders COLLECTION names a collection": settings.occluders == "COLLECTION",
        "--device GPU draws with Blender": (settings.method, settings.device)
        == ("VIEWPOINT", "GPU"),
    }
    for cause, asked in needs_blender.items():
        if asked:
            raise BakeError(
                f"{cause}, and this file is baked without Blender. "
                "Leave that out, or import the model and bake the .blend"
            )


def _traced_meshes(
    objects: Iterable[FileObject], settings: Settings, notes: Remarks
) -> dict[Mesh | None, Mesh]:
    """Each mesh as rays meet it. A model that cannot be seen at all was saved wrongly."""
    shown = (each for obj in objects for each in (obj.mesh, *(pose.mesh for pose in obj.poses)))
    meshes = {mesh for mesh in shown if mesh and len(mesh.triangles)}
    if settings.transparency:
        if not all(map(_is_clear, meshes)):
            return {mesh: mesh for mesh in meshes}
        notes.add("Every material is fully clear, so the model was baked as if opaque")
    return {mesh: _opaque(mesh) for mesh in meshes}


def _opaque(mesh: Mesh) -> Mesh:
    if mesh.materials is None:
        return mesh
    slots = tuple(Material(culled=slot.culled) for slot in mesh.materials.slots)
    return dataclasses.replace(mesh, materials=Materials(slots, mesh.materials.triangle_slots))


def _is_clear(mesh: Mesh) -> bool:
    if mesh.materials is None:
        return False
    used = (mesh.materials.slots[slot].alpha for slot in np.unique(mesh.materials.triangle_slots))
    return all(alpha.is_clear for alpha in used)


def _placements(
    visibilities: Mapping[FileObject, Visibility],
    baked_count: int,
    meshes: Mapping[Mesh | None, Mesh],
    settings: Settings,
) -> list[Placement]:
    placements = []
    shares: dict[Hashable, int] = {}
    level_owners: dict[int, int] = {}
    for index, (obj, visibility) in enumerate(visibilities.items()):
        owner = level_owners.setdefault(visibility.level, index) if visibility.level else index
        share = shares.setdefault(_result_of(obj, settings), len(shares) + 1)
        step = -(-len(obj.matrices) // _MOST_BAKED_INSTANCES)
        placements += [
            Placement(
                meshes[obj.mesh],
                matrix,
                baked=index < baked_count and instance % step == 0,
                per_vertex=obj.per_vertex,
                casts=visibility.casts,
                owner=owner,
                family=visibility.family,
                always_casts=obj.role in ALWAYS_CASTS,
                result_id=share,
            )
            for instance, matrix in enumerate(obj.matrices)
        ]
    return placements


def _start(
    placements: Sequence[Placement],
    objects: Sequence[FileObject],
    meshes: Mapping[Mesh | None, Mesh],
    settings: Settings,
) -> Job:
    poses = []
    for pose in zip(*(obj.poses for obj in objects), strict=True):
        shown = ((meshes[mesh], matrix) for mesh, matrices in pose for matrix in matrices)
        poses.append(
            [
                dataclasses.replace(placement, mesh=mesh, matrix=matrix)
                for placement, (mesh, matrix) in zip(placements, shown, strict=True)
            ]
        )
    if not poses:
        return Job(placements, settings)
    return PosesJob(placements, poses, with_one_distance(placements, settings))


def _wait(job: Job, show: Callable[[str], None]) -> list[Shading]:
    try:
        while not job.done:
            show(f"baking {job.progress:.0%}")
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        job.cancel()
        raise
    return job.result()


def _result_of(obj: FileObject, settings: Settings) -> Hashable:
    return obj if settings.shared == "SPLIT" else obj.source


def _by_mesh(results: Mapping[FileObject, list[Floats]], settings: Settings) -> list[BakedMesh]:
    groups: dict[Hashable, list[FileObject]] = defaultdict(list)
    for obj in results:
        groups[_result_of(obj, settings)].append(obj)
    found = []
    for users in groups.values():
        of_scenes = [each for obj in users for each in results[obj]]
        values = (
            np.mean(of_scenes, 0)
            if settings.shared == "AVERAGE"
            else common_values(of_scenes, settings)
        )
        assert users[0].mesh
        values = smoothed(values.astype(np.float32), users[0].mesh, settings)
        found.append(BakedMesh(users[0].source, users, toned(values, settings)))
    return found


def _note_sharing(
    meshes: Sequence[BakedMesh], objects: Iterable[FileObject], settings: Settings, notes: Remarks
) -> None:
    for mesh in meshes:
        if len(mesh.users) > 1 and settings.shared == "AVERAGE":
            notes.add(AVERAGE_NOTE, *(obj.name for obj in mesh.users))
    written, baked = {m.source for m in meshes}, {obj for m in meshes for obj in m.users}
    for obj in objects:
        if obj.mesh and obj.source in written and obj not in baked:
            notes.add("not baked, but changed too through a shared mesh", obj.name)
