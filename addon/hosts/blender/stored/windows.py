"""The part of a mesh that a change can shade, so that a prop on a terrain costs little."""

from __future__ import annotations

from typing import NamedTuple

import bpy

from ....core import boxes, job
from ....model.geometry import Doubles, Mesh
from ....model.settings import Settings
from ..data.meshes import Flags
from ..layout import copies
from ..read.shapes import evaluated_of, matrix_of
from ..read.staging import is_staged
from .bakes import Member
from .inventory import Inventory

_ROUNDING = 1e-6  # this fraction of the distance closes the gaps that rounding leaves
_RINGS = 2  # the fit spreads a change over this many rings of triangles beyond its reach


class Window(NamedTuple):
    triangles: Flags
    box: Doubles  # one row round the triangles, or no row if there are none


def window_on(
    member: Member, changes: Doubles, settings: Settings, inventory: Inventory
) -> Window | None:
    """None where the whole member must be baked: a copy, a shared mesh, or one with modifiers."""
    obj, state = member.obj, member.state
    if copies.COPY in obj or obj.modifiers or obj.data.users > 1 or obj.mode != "OBJECT":
        return None
    if is_staged(obj, settings.pose):
        return None
    evaluated = evaluated_of(obj, bpy.context.evaluated_depsgraph_get())
    shape, matrix = inventory.shapes(settings).read(evaluated, baked=True), matrix_of(evaluated)
    if not shape.is_finite_at(matrix):
        return None
    mesh = shape.mesh
    triangles = boxes.near_triangles(mesh, matrix, changes, settings.reach_at(state.distance))
    if triangles.all():
        return None
    if not triangles.any():
        return Window(triangles, boxes.NO_BOXES)
    gap = _ROUNDING * state.distance
    for _ in range(_RINGS):
        triangles = boxes.near_triangles(mesh, matrix, _box_of(mesh, matrix, triangles), gap)
    return Window(triangles, _box_of(mesh, matrix, triangles))


def _box_of(mesh: Mesh, matrix: Doubles, chosen: Flags) -> Doubles:
    some = Mesh(mesh.positions, mesh.corner_vertices, mesh.triangles[chosen])
    return job.bounds(some, matrix).reshape(1, 6)
