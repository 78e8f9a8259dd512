"""Takes the raw values of a frozen bake from old copies to a new mesh, since none can be traced."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ....core import job
from ....model.geometry import Doubles, Floats, Mesh, Origin, Placement, Shading
from ....model.settings import Settings
from ..data import authorship, meshes, records
from ..data.hidden import HiddenFields
from ..data.records import Record

# An old mesh, and the matrix that leads from its space to that of the new one.
Former = tuple[bpy.types.Mesh, Doubles]


def carry(record: Record, formers: Sequence[Former], mesh: bpy.types.Mesh) -> None:
    """The mesh has the bake's destination already. Its tone is for the caller to apply."""
    found = [(old, at, raw) for old, at in formers if (raw := _raw_of(record, old)) is not None]
    if not found:
        return
    if len(found) == 1 and meshes.has_same_corners(found[0][0], mesh):
        values = found[0][2]
    else:
        surface = _joined([(meshes.read(old, with_normals=True), at) for old, at, _ in found])
        values = _resampled(surface, np.concatenate([raw for *_, raw in found]), mesh, record)
    values = meshes.in_domain(values, mesh, "CORNER", record.destination(mesh).domain)
    is_missing = np.isnan(values[:, 0])
    records.keep(HiddenFields(mesh, record.attribute), record, values, ~is_missing)


def _raw_of(record: Record, mesh: bpy.types.Mesh) -> Floats | None:
    if not any(each.bake == record.bake for each in records.records_of(mesh)):
        return None
    values = records.raw_values(authorship.fields_of(mesh, record.attribute), record.settings)
    domain = record.destination(mesh).domain
    return None if values is None else meshes.in_domain(values, mesh, domain, "CORNER")


def _joined(parts: Sequence[tuple[Mesh, Doubles]]) -> Mesh:
    positions, corner_vertices, triangles, normals = [], [], [], []
    vertices = corners = 0
    for part, matrix in parts:
        assert part.normals is not None
        is_mirrored = np.linalg.det(matrix) < 0
        positions.append(part.positions @ matrix[:3, :3].T + matrix[:3, 3])
        corner_vertices.append(part.corner_vertices + np.uint32(vertices))
        triangles.append(part.triangles[:, :: -1 if is_mirrored else 1] + np.uint32(corners))
        normals.append(part.normals @ np.linalg.pinv(matrix[:3, :3]))
        vertices, corners = vertices + len(part.positions), corners + len(part.corner_vertices)
    return Mesh(
        np.concatenate(positions, dtype=np.float32),
        np.concatenate(corner_vertices),
        np.concatenate(triangles),
        np.concatenate(normals, dtype=np.float32),
    )


def _resampled(surface: Mesh, values: Floats, mesh: bpy.types.Mesh, record: Record) -> Floats:
    """By the nearest surface, as a bake comes back through a modifier that rebuilds the mesh."""
    origin = Origin(meshes.read(mesh, with_normals=True), meshes.face_starts(mesh))
    placement = Placement(surface, baked=True, origin=origin)
    whole = np.ones(len(surface.triangles), np.float32)

    def carried(rows: Floats, settings: Settings) -> Floats:
        return job.carry_back(placement, Shading(rows, whole, 0 * whole, whole), settings)[0]

    result = carried(np.nan_to_num(values, nan=1), record.settings)
    if (is_missing := np.isnan(values[:, :1])).any():
        result[carried(is_missing.astype(np.float32), Settings())[:, 0] > 0.5] = np.nan
    return result
