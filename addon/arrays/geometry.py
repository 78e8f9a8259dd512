"""The plain data that goes into the native core. Arrays are C-contiguous, in the stated type."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.uint32]


class Wrap(enum.IntEnum):
    """What an image shows outside the unit square, by the names of Blender's image node."""

    REPEAT = 0
    EXTEND = 1
    CLIP = 2
    MIRROR = 3


class Casts(enum.IntEnum):
    """Whom a placement shades."""

    NOBODY = 0
    OWNER = 1  # placements with the same owner, itself included
    EVERYBODY = 2  # and those of other owners, except within its family


@dataclass(frozen=True, eq=False)
class Alpha:
    """A material's opacity: `factor` times the image's nearest texel."""

    factor: float = 1.0
    image: NDArray[np.uint8] | None = None  # (height, width), bottom row first, 255 opaque
    wrap: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)  # along u and along v

    @property
    def is_clear(self) -> bool:
        return self.factor == 0 or (self.image is not None and not self.image.any())


@dataclass(frozen=True, eq=False)
class Opacity:
    alphas: tuple[Alpha, ...]
    triangle_alphas: Indices  # (triangles,) into `alphas`
    uvs: Floats | None = None  # (corners, 2); needed where an alpha has an image


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in their own space, laid out as Blender holds them."""

    positions: Floats  # (vertices, 3), finite
    corner_vertices: Indices  # (corners,) into `positions`
    triangles: Indices  # (triangles, 3) corners, counter-clockwise from the front
    normals: Floats | None = None  # (corners, 3); needed to be baked
    opacity: Opacity | None = None


@dataclass(frozen=True, eq=False)
class Placement:
    """A mesh in the world. Placements of one `Mesh` object share its memory."""

    mesh: Mesh
    matrix: Doubles = field(default_factory=lambda: np.eye(4))  # (4, 4), for column vectors
    baked: bool = False
    per_vertex: bool = False  # all corners of a vertex get one value, for the point domain
    probed: bool = False  # measure `Shading.escape`, which is otherwise 1
    casts: Casts = Casts.EVERYBODY
    owner: int = 0  # the object that it is part of; below the number of placements
    family: int = 0  # owners with the same family above 0 are levels of detail of one model


@dataclass(frozen=True, eq=False)
class Shading:
    """What a bake found on one baked placement. All values are in [0, 1]."""

    values: Floats  # (corners,) 1 is open
    exposure: Floats  # (triangles,) 0 where the triangle lies inside other geometry
    escape: Floats  # (triangles,) share of a few endless rays that miss its own mesh
    hidden: bool = False  # all of it lies inside other geometry


@dataclass(frozen=True, eq=False)
class Rays:
    """The rays of one point, as a bake casts them, in world space."""

    normal: Floats  # (3,)
    origins: Doubles  # (rays, 3)
    directions: Floats  # (rays, 3)
    lengths: Floats  # (rays,) to the first hit; infinite for a miss
