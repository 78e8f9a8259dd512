"""One bake, from a file's objects to a value for each corner of its meshes, and the report."""

from __future__ import annotations

import dataclasses
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np

from ..model.errors import BakeError, nothing_to_bake
from ..model.geometry import Floats, Material, Materials, Mesh
from ..model.maps import common_values
from ..model.remarks import ALL_CLEAR, AVERAGED, OTHER_USER, Remarks
from ..model.report import Report
from ..model.scene import Scene
from ..model.settings import Settings
from .casting import Placer, Visibility
from .choice import choose, matching
from .driver import Driver
from .objects import BakedMesh, FileObject
from .tone import smoothed, toned

_MOST_BAKED_INSTANCES = 256  # of one object. They share one result, so a sample stands for all


def bake_scenes(
    scenes: Sequence[Sequence[FileObject]],
    settings: Settings,
    patterns: Sequence[str],
    attribute: str,
    wait: Callable[[Driver], None],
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
        placed = _placed(visibilities, len(baked), meshes, settings)
        wait(driver := Driver(placed, settings))
        result = driver.result()
        notes.extend(result.notes)
        distance = max(distance, *result.distances)
        objects = (obj for obj in visibilities for _ in obj.matrices)
        owners = (obj for obj, each in zip(objects, placed.placements, strict=True) if each.baked)
        for obj, shading in dict(zip(owners, result.shadings, strict=True)).items():
            results[obj].append(shading.values)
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
        notes.add(ALL_CLEAR)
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


def _placed(
    visibilities: Mapping[FileObject, Visibility],
    baked_count: int,
    meshes: Mapping[Mesh | None, Mesh],
    settings: Settings,
) -> Scene:
    placements, placer = [], Placer()
    for index, (obj, visibility) in enumerate(visibilities.items()):
        step = -(-len(obj.matrices) // _MOST_BAKED_INSTANCES)
        placements += [
            placer.place(
                meshes[obj.mesh],
                matrix,
                visibility,
                owner=obj,
                role=obj.role,
                result=_result_of(obj, settings),
                name=obj.name,
                baked=index < baked_count and instance % step == 0,
                per_vertex=obj.per_vertex,
            )
            for instance, matrix in enumerate(obj.matrices)
        ]
    poses = []
    for pose in zip(*(obj.poses for obj in visibilities), strict=True):
        shown = ((meshes[mesh], matrix) for mesh, matrices in pose for matrix in matrices)
        poses.append(
            [
                dataclasses.replace(placement, mesh=mesh, matrix=matrix)
                for placement, (mesh, matrix) in zip(placements, shown, strict=True)
            ]
        )
    return Scene(placements, poses=poses)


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
            notes.add(AVERAGED, *(obj.name for obj in mesh.users))
    written, baked = {m.source for m in meshes}, {obj for m in meshes for obj in m.users}
    for obj in objects:
        if obj.mesh and obj.source in written and obj not in baked:
            notes.add(OTHER_USER, obj.name)
