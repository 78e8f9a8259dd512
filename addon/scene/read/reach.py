"""How far a bake's rays go, and what lies beyond them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import bpy
import numpy as np

from ...arrays import job
from ...arrays.geometry import Doubles, Floats, Indices, Placement
from ...arrays.settings import UNLIMITED, Settings
from ..select import plan
from . import meshes
from .shapes import matrix_of, shown_mesh


def automatic_distance(objects: Iterable[bpy.types.Object], settings: Settings) -> float:
    """The distance that a bake of `objects` would choose, or 0. It changes nothing."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    boxes = []
    for obj in plan.bakeable(plan.chosen(objects, settings), settings):
        evaluated = obj.evaluated_get(depsgraph)
        with shown_mesh(evaluated) as mesh:
            if mesh.polygons:
                points, corners = meshes.positions(mesh), meshes.corner_vertices(mesh)
                boxes.append(_face_bounds(points, corners, matrix_of(evaluated)))
    boxes = [box for box in boxes if np.isfinite(box).all()]
    return job.automatic_distance(boxes) if boxes else 0.0


class Reach:
    """The distance of one bake, and the box that its rays cannot leave."""

    def __init__(self, baked: Sequence[Placement], settings: Settings) -> None:
        boxes = [_face_bounds(p.mesh.positions, p.mesh.corner_vertices, p.matrix) for p in baked]
        if settings.method == "VIEWPOINT":
            self.distance = UNLIMITED
        else:
            self.distance = settings.distance or job.automatic_distance(boxes)
        low, high = np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
        # The last term is room for the automatic lift, and for Blender's single-precision boxes.
        margin = self.distance + settings.offset + 0.01 * np.linalg.norm(high - low)
        self._low, self._high = low - margin, high + margin

    def misses(self, evaluated: bpy.types.Object) -> bool:
        """Whether no ray gets to this object, so that it need not even be read."""
        low, high = job.bounds(np.array(evaluated.bound_box, np.float32), matrix_of(evaluated))
        return bool((low > self._high).any() or (high < self._low).any())


def _face_bounds(positions: Floats, corner_vertices: Indices, matrix: Doubles) -> Doubles:
    """A stray loose vertex must not stretch the distance."""
    used = np.zeros(len(positions), np.bool_)
    used[corner_vertices] = True
    return job.bounds(positions if used.all() else positions[used], matrix)
