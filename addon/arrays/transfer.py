"""Fits the corners of a mesh to a bake of what its modifiers made of it."""

from __future__ import annotations

from dataclasses import dataclass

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


def carry_back(origin: Origin, placement: Placement, shading: Shading, threads: int = 0) -> Carried:
    """The source's values that come closest to `shading` once the modifiers have run."""
    return Carried(*loader.core().transfer(origin, placement, shading, threads))
