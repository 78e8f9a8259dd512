"""One bake, from a file's objects to a value for each corner of its meshes, and the report."""

from __future__ import annotations

import dataclasses
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from ..model.errors import BakeError, nothing_to_bake
from ..model.geometry import Detail, DetailLimits, Floats, Material, Materials, Mesh
from ..model.lighting import Lighting
from ..model.maps import is_light, needs_lamps, shared_values
from ..model.remarks import ALL_CLEAR, AVERAGED, OTHER_USER, Remarks
from ..model.report import Report
from ..model.scene import Result, Scene
from ..model.settings import Settings
from .brightness import LitSurface, lit_surface, too_bright
from .casting import Placer, Visibility
from .choice import choose, named
from .driver import Driver
from .objects import BakedMesh, FileObject
from .tone import smoothed, toned, unlit

_MOST_BAKED_INSTANCES = 256  # of one object. They get one result, so a sample stands for all

Wait = Callable[[Driver], None]
Limits = Callable[[FileObject], DetailLimits | None]


def find_detail(
    scenes: Sequence[Sequence[FileObject]],
    settings: Settings,
    patterns: Sequence[str],
    limits: Limits,
    wait: Wait,
) -> dict[FileObject, Detail]:
    """The triangles that the objects need, each in the first scene that bakes it."""
    details: dict[FileObject, Detail | None] = {}
    for objects, scene in _prepared(scenes, settings, patterns, Remarks(), Remarks()):
        placements = [
            dataclasses.replace(each, detail=limits(obj))
            if each.baked and obj.takes_detail and obj not in details
            else each
            for obj, each in zip(objects, scene.placements, strict=True)
        ]
        result, baked = _run(objects, Scene(placements, scene.lighting), settings, wait)
        details = {obj: result.shadings[index].detail for obj, index in baked.items()} | details
    return {obj: each for obj, each in details.items() if each and len(each.triangles)}


def bake_scenes(
    scenes: Sequence[Sequence[FileObject]],
    settings: Settings,
    patterns: Sequence[str],
    attribute: str,
    wait: Wait,
) -> tuple[list[BakedMesh], Report]:
    """Bake each scene apart: the objects that `patterns` name, or all that are visible.

    It adds no triangles, so the host applies those of `find_detail` first. `attribute` is what the
    report calls the place of the values. Raises BakeError.
    """
    started = time.perf_counter()
    skipped, notes = Remarks(), Remarks()
    results: dict[FileObject, list[Floats]] = defaultdict(list)  # one for each of its scenes
    distance = 0.0
    for objects, scene in _prepared(scenes, settings, patterns, skipped, notes):
        result, baked = _run(objects, scene, dataclasses.replace(settings, detail="NONE"), wait)
        notes.extend(n for n in result.notes if n.code != "coarse" or not settings.adds_detail)
        distance = max(distance, *result.distances)
        for obj, index in baked.items():
            results[obj].append(result.shadings[index].values)
    if not results:
        raise nothing_to_bake(skipped) if skipped.frozen() else BakeError("It holds no mesh")

    found, surfaces = _by_mesh(results, settings)
    notes.extend(too_bright(surfaces))
    if settings.shared != "SPLIT":
        _note_sharing(found, (obj for scene in scenes for obj in scene), settings, notes)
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


def _prepared(
    scenes: Sequence[Sequence[FileObject]],
    settings: Settings,
    patterns: Sequence[str],
    skipped: Remarks,
    notes: Remarks,
) -> Iterator[tuple[list[FileObject], Scene]]:
    """Each scene that has something to bake, with the object of each of its placements."""
    everything = list(dict.fromkeys(obj for scene in scenes for obj in scene))
    if patterns:
        named(everything, patterns)
    meshes = _traced_meshes(everything, settings, notes)
    for scene in scenes:
        baked, visibilities = choose(scene, patterns, settings, skipped)
        if not baked:
            continue
        placed = _placed(visibilities, len(baked), meshes, settings)
        if needs_lamps(settings):
            lamps = [o.lamp for o in scene if o.lamp and o.visible and o.role != "IGNORE"]
            cameras = np.array([o.camera for o in scene if o.camera is not None]).reshape(-1, 3)
            placed = dataclasses.replace(placed, lighting=Lighting(lamps, cameras=cameras))
        yield [obj for obj in visibilities for _ in obj.matrices], placed


def _run(
    objects: Sequence[FileObject], scene: Scene, settings: Settings, wait: Wait
) -> tuple[Result, dict[FileObject, int]]:
    """The result, and the index of each baked object's shading in it."""
    wait(driver := Driver(scene, settings))
    baked = (obj for obj, each in zip(objects, scene.placements, strict=True) if each.baked)
    return driver.result(), {obj: index for index, obj in enumerate(baked)}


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
                per_vertex=True,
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


def _by_mesh(
    results: Mapping[FileObject, list[Floats]], settings: Settings
) -> tuple[list[BakedMesh], list[LitSurface]]:
    groups: dict[Hashable, list[FileObject]] = defaultdict(list)
    for obj in results:
        groups[_result_of(obj, settings)].append(obj)
    found, surfaces = [], []
    for users in groups.values():
        values = shared_values([each for obj in users for each in results[obj]], settings)
        mesh = users[0].mesh
        assert mesh
        if is_light(settings):
            unexposed = dataclasses.replace(settings, exposure=0)
            light = unlit(values, mesh, unexposed) if settings.times_base_color else values
            for obj in users:
                surface = lit_surface(obj.name, light, mesh, obj.matrices[0], settings.exposure)
                surfaces.append(surface._replace(areas=surface.areas * len(obj.matrices)))
        values = toned(smoothed(values, mesh, settings), settings)
        if settings.times_base_color:
            values = unlit(values, mesh, settings)
        found.append(BakedMesh(users[0].source, users, values))
    return found, surfaces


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
