"""Stored values that a bake must keep: at its neighbours' borders, and where nothing changed."""

from __future__ import annotations

import dataclasses

import bpy
import numpy as np

from ....core import boxes
from ....model.geometry import Casts, Floats, Mesh, Placement
from ....model.settings import Settings
from ..data import authorship, destinations, meshes, records
from ..data.destinations import Destination
from ..data.meshes import Flags
from ..read.gather import Gathered
from ..read.shapes import evaluated_of, matrix_of, shown_mesh
from ..read.staging import staged_if_needed
from .inventory import gap_of
from .portion import Portion


def within_whole(gathered: Gathered, portion: Portion) -> list[Placement]:
    """The gathered placements, with what they take over from the stored bake."""
    placements = list(gathered.placements)
    if portion.heights != (0, 0):
        placements[0] = dataclasses.replace(placements[0], heights=portion.heights)
    for obj in portion.objects if portion.windows else ():
        uid = obj.session_uid
        if uid in portion.windows and (index := gathered.indices.get(uid)) is not None:
            free = portion.windows[uid].triangles
            placements[index] = _pinned_outside(
                free, placements[index], obj.data, portion.member_settings[uid]
            )
    return placements


def neighbours(portion: Portion, owner: int) -> list[Placement]:
    """The neighbours' triangles along the portion's border, with their values pinned.

    They cast nothing, since the scene has the neighbours as casters already.
    """
    objects = [each.obj for each in portion.neighbours]
    if not objects:
        return []
    found = []
    with staged_if_needed(objects, portion.settings.pose):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for obj, record, state, *_ in portion.neighbours:
            evaluated = evaluated_of(obj, depsgraph)
            matrix = matrix_of(evaluated)
            with shown_mesh(evaluated) as source:
                mesh = meshes.read(source, with_normals=True)
                if not (np.isfinite(mesh.positions).all() and np.isfinite(matrix).all()):
                    continue
                gap = gap_of(portion.boxes, state.distance)
                near = boxes.near_triangles(mesh, matrix, portion.boxes, gap)
                groups = obj.vertex_groups.keys()
                stored = destinations.of(source, record.attribute, record.settings, groups)
                values = raw_at_corners(stored, record.settings) if near.any() else None
            if values is not None:
                border, pinned = _cropped(mesh, near, values)
                found.append(
                    Placement(border, matrix, True, casts=Casts.NOBODY, owner=owner, pinned=pinned)
                )
    return found


def _pinned_outside(
    free: Flags, placement: Placement, mesh: bpy.types.Mesh, settings: Settings
) -> Placement:
    pinned = raw_at_corners(destinations.target(mesh, settings), settings)
    if pinned is not None:
        pinned[placement.mesh.triangles[free]] = np.nan
    return dataclasses.replace(placement, pinned=pinned)


def raw_at_corners(stored: Destination, settings: Settings) -> Floats | None:
    if not stored.exists:
        return None
    values = records.raw_values(authorship.fields_of(stored.mesh, stored.name), settings)
    if values is None:
        return None
    return meshes.in_domain(values, stored.mesh, stored.domain, "CORNER")


def _cropped(mesh: Mesh, chosen: Flags, values: Floats) -> tuple[Mesh, Floats]:
    corners, triangles = np.unique(mesh.triangles[chosen], return_inverse=True)
    vertices, corner_vertices = np.unique(mesh.corner_vertices[corners], return_inverse=True)
    assert mesh.normals is not None
    cropped = Mesh(
        mesh.positions[vertices],
        corner_vertices.astype(np.uint32),
        triangles.reshape(-1, 3).astype(np.uint32),
        mesh.normals[corners],
    )
    return cropped, values[corners]
