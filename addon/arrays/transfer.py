"""Fits the corners of a mesh to a bake of what its modifiers made of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from . import loader
from .geometry import Floats, Indices, Mesh, Placement, Shading


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the corners of a shown mesh came from. With no tags, its own positions stand in."""

    source: Mesh  # before the modifiers, with normals, and its triangles in the order of its faces
    face_starts: Indices  # (faces + 1,) each face's first corner, and then the number of corners
    faces: NDArray[np.int32] | None = None  # (shown corners,) the source face, or -1 for none
    rest: Floats | None = None  # (shown corners, 3) the place on the source


@dataclass(frozen=True, eq=False)
class Carried:
    values: Floats  # (source corners,)
    copies: bool  # some of the source shows more than once, and its copies share these values
    landed: Placement  # the source, with each vertex where it is shown


def carry_back(origin: Origin, placement: Placement, shading: Shading, threads: int = 0) -> Carried:
    """The source's values that come closest to `shading` once the modifiers have run."""
    arrays, copies = loader.core().transfer(origin, placement, shading, threads)
    values, positions, normals = arrays
    mesh = replace(origin.source, positions=positions, normals=normals)
    return Carried(values, copies, replace(placement, mesh=mesh))


def close_seams(
    carried: Sequence[Carried], direct: Sequence[tuple[Placement, Floats]], threads: int = 0
) -> None:
    """Make carried values agree, in place, where their meshes meet other baked ones.

    The `direct` results were baked corner for corner, and keep their values. Copies are exempt:
    their values serve several places.
    """
    movable = [(each.landed, each.values) for each in carried if not each.copies]
    parts = [*movable, *direct]
    if not movable or len(parts) == 1:
        return
    placements = [replace(each, baked=True, owner=n) for n, (each, _) in enumerate(parts)]
    numbers = loader.core().weld_corners(placements, threads)
    values = np.concatenate([own for _, own in parts])
    ends = np.cumsum([len(own) for _, own in movable])
    loose, fixed = np.split(numbers, ends[-1:])
    agreed = np.bincount(numbers, values) / np.bincount(numbers)
    agreed[fixed] = values[len(loose) :]
    for (_, own), own_numbers in zip(movable, np.split(loose, ends[:-1]), strict=True):
        own[:] = agreed[own_numbers]
