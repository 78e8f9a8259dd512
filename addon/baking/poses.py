"""One result for a scene that is baked in several poses."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..model.geometry import Detail, Findings, Placement, Shading
from ..model.maps import common_values
from ..model.scene import Scene
from ..model.settings import Settings

Pose = Sequence[Placement]


def completed(scene: Scene) -> list[Pose]:
    """The scene's poses, and its rest too if some mesh has its corners in none of them."""
    rest = _baked(scene.placements)
    fits = [list(map(_has_same_corners, rest, _baked(pose))) for pose in scene.poses]
    return [*scene.poses, *([] if np.any(fits, axis=0).all() else [scene.placements])]


def fitted(
    rest: Pose, pose: Pose, details: Mapping[Hashable, Detail]
) -> tuple[Pose, dict[Hashable, Detail]]:
    """The details that fit this pose, and the pose with the triangles that they were made for."""
    pairs = zip(rest, _baked(pose), strict=True)
    fitting = {a.key: a.mesh for a, b in pairs if a.key in details and _has_same_corners(a, b)}
    placements = [
        replace(each, mesh=replace(each.mesh, triangles=mesh.triangles))
        if each.baked and (mesh := fitting.get(each.key))
        else each
        for each in pose
    ]
    return placements, {key: details[key] for key in fitting}


def common_shadings(
    rest: Pose, poses: Sequence[Pose], results: Sequence[Sequence[Shading]], settings: Settings
) -> list[Shading]:
    """Only the shade that every pose has: a shadow that is baked in cannot move away."""
    found = []
    for index, (placement, *posed) in enumerate(zip(rest, *map(_baked, poses), strict=True)):
        pairs = zip(posed, results, strict=True)
        fitting = [(a, each[index]) for a, each in pairs if _has_same_corners(placement, a)]
        moved = [shading for each, shading in fitting if each is not placement]
        found.append(_common(placement, moved or [fitting[0][1]], settings))
    return found


def common_findings(poses: Sequence[Pose], found: Sequence[Sequence[Findings]]) -> list[Findings]:
    """The first pose's findings, except that a mesh is not hidden if any pose shows it."""
    common = list(found[0])
    for pose, findings in zip(poses, found, strict=True):
        for first, other in zip(_baked_indices(poses[0]), _baked_indices(pose), strict=True):
            if not findings[other].hidden:
                common[first] = common[first]._replace(hidden=False)
    return common


def _baked(placements: Pose) -> list[Placement]:
    return [each for each in placements if each.baked]


def _baked_indices(placements: Pose) -> list[int]:
    return [index for index, each in enumerate(placements) if each.baked]


def _has_same_corners(rest: Placement, posed: Placement) -> bool:
    """False for a copy whose modifiers, such as Remesh, give each pose other faces."""
    carried_back = rest.origin or posed.origin
    return bool(carried_back) or np.array_equal(
        rest.mesh.corner_vertices, posed.mesh.corner_vertices
    )


def _common(rest: Placement, shadings: Sequence[Shading], settings: Settings) -> Shading:
    count, detail = len(rest.mesh.triangles), shadings[0].detail
    alike = [shading for shading in shadings if len(shading.exposure) == count]
    ones = np.ones(count, np.float32)
    added = [each.detail.values for each in shadings if each.detail]
    return Shading(
        common_values([shading.values for shading in shadings], settings),
        np.max([each.exposure for each in alike] or [ones], axis=0),
        np.min([each.errors for each in alike] or [0 * ones], axis=0),
        np.max([each.escape for each in alike] or [ones], axis=0),
        detail and detail._replace(values=common_values(added, settings)),
    )
