"""Takes the raw values of a frozen bake from old copies to a new mesh, since none can be traced."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence

import bpy
import numpy as np

from ....core import job
from ....model.geometry import Doubles, Floats, Mesh, Origin, Placement, Shading
from ....model.settings import Settings
from ..data import meshes, records
from ..data.hidden import HiddenFields
from ..data.records import Record
from ..layout import copies
from ..layout.pairing import Layout, world_matrix
from ..stored.pinned import raw_at_corners

# An old mesh, and the matrix that leads from its space to that of the new one.
Former = tuple[bpy.types.Mesh, Doubles]


class Formers:
    """Finds the meshes that have shown a copy's surface until now."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def of(
        self,
        template: bpy.types.Mesh,
        sources: Sequence[bpy.types.Object],
        old: bpy.types.Object,
        matrix: Doubles,
    ) -> list[Former]:
        """`old` is its last copy, or None. A copy that moves takes its values along."""
        if old and not copies.is_joined(old):
            return [(old.data, np.eye(4))]
        if made := {c: None for s in sources for c in self._layout.copies_of.get(s, ())}:
            into = np.linalg.pinv(matrix)
            return [(c.data, into @ world_matrix(c)) for c in made if c.type == "MESH"]
        # A duplicate takes the values of the nearest copy of its shape.
        alike = self._by_box.get(_box_of(template), [])
        gaps = [np.linalg.norm(np.array(world_matrix(c))[:3, 3] - matrix[:3, 3]) for c in alike]
        return [(alike[np.argmin(gaps)].data, np.eye(4))] if alike else []

    def are_lossy(
        self, formers: Sequence[Former], mesh: bpy.types.Mesh, sources: Sequence[bpy.types.Object]
    ) -> bool:
        """Whether they lack a part of the mesh, or have detail where it has none."""
        if len(formers) == 1 and meshes.has_same_corners(formers[0][0], mesh):
            return False
        lacks_part = len(sources) > 1 and not all(s in self._layout.copies_of for s in sources)
        had_detail = any(meshes.ADDED_EDGES in each.attributes for each, _ in formers)
        has_detail = meshes.ADDED_EDGES in mesh.attributes
        return lacks_part or (had_detail and not has_detail) or not formers

    @functools.cached_property
    def _by_box(self) -> dict[bytes, list[bpy.types.Object]]:
        found, box_of = defaultdict(list), functools.cache(_box_of)
        for copy in self._layout.sources_of:
            if any(record.frozen for record, _ in self._layout.bakes_of(copy)):
                found[box_of(copy.data)].append(copy)
        return found


def _box_of(mesh: bpy.types.Mesh) -> bytes:
    """It tells a shape well enough, and added triangles do not change it."""
    return job.bounds(meshes.read(mesh, with_normals=False), np.eye(4)).round(4).tobytes()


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
    return raw_at_corners(record.destination(mesh), record.settings)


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
