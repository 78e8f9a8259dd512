"""Toon outline shells: inside out, backface-culled, and wrapped closely round another surface.

A shell would black out the model inside it, so it casts nothing. A room with inward normals is
inside out and culled too; what tells them apart is that a shell's inward rays hit something at
once.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...arrays.geometry import Casts, Doubles, Floats, Mesh, Placement
from ...arrays.job import Job
from ...arrays.settings import Settings
from .facing import faces_inward
from .meshes import Flags
from .shapes import Piece, Shape

_PROBES = 96  # rays from each suspect
_WIDEST_GAP = 0.06  # between a shell and its model, in diagonals of the shell
_MOST = 0.65  # share of the probes that must agree


@dataclasses.dataclass(frozen=True, eq=False)
class _Suspect:
    piece: Piece
    triangles: Flags
    probes: Mesh
    diagonal: float


def find(pieces: Sequence[Piece], bystanders: Callable[[], Iterable[Piece]]) -> dict[Shape, Flags]:
    """The shell triangles of each shape that has any.

    `bystanders` reads the objects that take no part in the bake, which a shell may hug too.
    """
    samples = {p.shape: p for p in reversed(pieces) if p.shape.suspects and not p.always_casts}
    suspects = [_suspect(p, part) for p in samples.values() for part in p.shape.suspects]
    if not suspects:
        return {}
    chords = _first_hits(suspects, [_alone(s, owner) for owner, s in enumerate(suspects)])
    inverted = {s: c for s, c in zip(suspects, chords, strict=True) if _is_inverted(s, c)}
    if not inverted:
        return {}
    hulls = _by_shape(inverted)
    everything = [*pieces, *bystanders()]
    shapes = {piece.shape for piece in everything}
    solids = {shape: _opaque(shape.mesh, hulls.get(shape)) for shape in shapes}
    others = [Placement(solids[piece.shape], piece.placement.matrix) for piece in everything]
    gaps = _first_hits(list(inverted), others)
    return _by_shape(s for s, gap in zip(inverted, gaps, strict=True) if _hugs(s, gap, inverted[s]))


def _is_inverted(suspect: _Suspect, chords: Floats) -> bool:
    """A closed hull's rays end on its own far side. An open one must show it by its volume."""
    closed = (chords < 0.99 * suspect.diagonal).mean() >= _MOST
    return bool(closed) or faces_inward(suspect.piece.shape.mesh, suspect.triangles)


def _hugs(suspect: _Suspect, gaps: Floats, chords: Floats) -> bool:
    return bool((gaps < np.minimum(_WIDEST_GAP * suspect.diagonal, chords)).mean() >= _MOST)


def _by_shape(suspects: Iterable[_Suspect]) -> dict[Shape, Flags]:
    found: dict[Shape, Flags] = {}
    for suspect in suspects:
        shape = suspect.piece.shape
        found[shape] = suspect.triangles | found.get(shape, False)
    return found


def disarmed(pieces: Sequence[Piece], shells: dict[Shape, Flags]) -> list[Placement]:
    """The pieces' placements, in order, with no shell casting. A baked shell is still baked."""
    bodies = {shape: _without(shape.mesh, shell) for shape, shell in shells.items()}
    placements, added = [], []
    for piece in pieces:
        placement, body = piece.placement, bodies.get(piece.shape)
        if body is None or piece.always_casts:
            placements.append(placement)
            continue
        placements.append(dataclasses.replace(placement, casts=Casts.NOBODY))
        if len(body.triangles):
            added.append(dataclasses.replace(placement, mesh=body, baked=False))
    return placements + added


def _without(mesh: Mesh, dropped: Flags) -> Mesh:
    """The mesh less some triangles. Its vertices and corners keep their numbers."""
    opacity = mesh.opacity and dataclasses.replace(
        mesh.opacity, triangle_alphas=mesh.opacity.triangle_alphas[~dropped]
    )
    return dataclasses.replace(mesh, triangles=mesh.triangles[~dropped], opacity=opacity)


def _opaque(mesh: Mesh, dropped: Flags | None) -> Mesh:
    bare = Mesh(mesh.positions, mesh.corner_vertices, mesh.triangles)
    return bare if dropped is None else _without(bare, dropped)


def _alone(suspect: _Suspect, owner: int) -> Placement:
    mesh = _opaque(suspect.piece.shape.mesh, ~suspect.triangles)
    return Placement(mesh, suspect.piece.placement.matrix, casts=Casts.OWNER, owner=owner)


def _suspect(piece: Piece, triangles: Flags) -> _Suspect:
    """Spread small probe triangles over the suspect, evenly by area."""
    mesh = piece.shape.mesh
    corners: Doubles = mesh.positions[mesh.corner_vertices[mesh.triangles[triangles]]].astype(float)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    picked = np.searchsorted(areas.cumsum(), (np.arange(_PROBES) + 0.5) / _PROBES * areas.sum())
    spots = np.random.default_rng(0).dirichlet((1, 1, 1), (_PROBES, 1)) @ corners[picked]
    numbers = np.arange(3 * _PROBES, dtype=np.uint32)
    probes = Mesh(
        (0.9 * spots + 0.1 * corners[picked]).reshape(-1, 3).astype(np.float32),
        numbers,
        numbers.reshape(-1, 3),
        np.repeat(normals[picked] / areas[picked, None], 3, axis=0).astype(np.float32),
    )
    extent = np.ptp(corners.reshape(-1, 3), axis=0)
    diagonal = np.linalg.norm(piece.placement.matrix[:3, :3] * extent)
    return _Suspect(piece, triangles, probes, float(diagonal))


def _first_hits(suspects: Sequence[_Suspect], targets: Sequence[Placement]) -> list[Floats]:
    """How far each probe's ray goes along its normal; the longest diagonal for a miss."""
    reach = max(suspect.diagonal for suspect in suspects)
    probes = [
        Placement(s.probes, s.piece.placement.matrix, baked=True, casts=Casts.NOBODY, owner=owner)
        for owner, s in enumerate(suspects)
    ]
    # With full falloff, a single ray's value is its length as a share of the distance.
    ruler = Settings(method="VERTEX", rays=1, spread=0.05, falloff=1, distance=reach)
    solid = [target for target in targets if len(target.mesh.triangles)]
    return [shading.values * reach for shading in Job(probes + solid, ruler).result()]
