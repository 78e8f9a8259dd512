"""Turn the scene into the placements that the core takes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

import bpy
import numpy as np

from ..arrays import job
from ..arrays.geometry import Casts, Placement
from ..arrays.settings import Settings
from . import attributes, meshes, plan
from .modes import object_mode
from .report import Remarks, nothing_to_bake


@dataclass(frozen=True)
class Gathered:
    placements: list[Placement]
    settings: Settings  # with the automatic distance filled in
    indices: dict[int, int]  # a baked object's session_uid to its place in `placements`


def gather(objects: Iterable[bpy.types.Object], settings: Settings) -> Gathered:
    """Read what a bake of `objects` would trace, and leave the scene as it was."""
    baked = [o for o in plan.chosen(objects, settings) if o.type == "MESH" and o.data.polygons]
    if not baked:
        raise nothing_to_bake(Remarks())
    others = [o for o in bpy.context.visible_objects if o.type == "MESH" and o not in baked]
    placements = []
    with object_mode(baked):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for owner, obj in enumerate(baked + others * (settings.occluders == "SCENE")):
            shown = obj.evaluated_get(depsgraph)
            placements.append(
                Placement(
                    meshes.read(shown.data, with_normals=True),
                    np.array(shown.matrix_world, np.float64, order="C"),
                    baked=owner < len(baked),
                    per_vertex=attributes.target_domain(obj.data, settings) == "POINT",
                    casts=Casts.OWNER if settings.occluders == "SELF" else Casts.EVERYBODY,
                    owner=owner,
                )
            )
    boxes = [job.bounds(p.mesh.positions, p.matrix) for p in placements if p.baked]
    distance = settings.distance or job.automatic_distance(boxes)
    indices = {obj.session_uid: index for index, obj in enumerate(baked)}
    return Gathered(placements, dataclasses.replace(settings, distance=distance), indices)
