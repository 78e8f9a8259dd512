"""The plain data that goes into the native core. Arrays are C-contiguous, in the stated type."""

from __future__ import annotations

import enum
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.uint32]

NO_VERTEX = 2**32 - 1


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
class Material:
    alpha: Alpha = Alpha()
    culled: bool = False  # a viewer sees its faces from the front only


@dataclass(frozen=True, eq=False)
class Materials:
    slots: tuple[Material, ...]
    triangle_slots: Indices  # (triangles,) into `slots`
    uvs: Floats | None = None  # (corners, 2); needed where an alpha has an image


@dataclass(frozen=True, eq=False)
class Color:
    """An image. A plain colour has one texel."""

    texels: NDArray[Any]  # (height * width, 3), bottom row first: linear, or bytes for `table`
    width: int = 1
    wrap: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)
    smooth: bool = False  # texels are blended, where otherwise the nearest counts
    table: Floats | None = None  # (768, 3): what each level of red, of green and of blue adds


def level_table(linear: Floats, primaries: Floats) -> Floats:
    """From the value of each of 256 levels, and a row for the colour of each channel in full."""
    return (primaries[:, None] * linear[:, None]).reshape(-1, 3).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Coloring:
    slots: tuple[Color, ...]
    triangle_slots: Indices  # (triangles,) into `slots`
    uvs: Floats | None = None  # (corners, 2); needed where a colour has several texels
    tints: Floats | None = None  # (corners, 3) to multiply by


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in their own space, laid out as Blender holds them."""

    positions: Floats  # (vertices, 3), finite
    corner_vertices: Indices  # (corners,) into `positions`
    triangles: Indices  # (triangles, 3) corners, counter-clockwise from the front
    normals: Floats | None = None  # (corners, 3); None is smooth
    materials: Materials | None = None  # None is opaque and two-sided
    # The rest counts for light. The first three are multiplied by the alpha, and the last by what
    # the alpha lets through.
    base_color: Coloring | None = None  # None reflects 0.8
    emission: Coloring | None = None  # None emits nothing
    translucency: Coloring | None = None  # scattered out of the other side; None is 0
    transmittance: Coloring | None = None  # tints the light that goes straight on; None is 1
    seam_keys: Floats | None = None  # (corners, 3); only corners with one key can share a value


COLORINGS = ("base_color", "emission", "translucency", "transmittance")  # fields of a `Mesh`


@dataclass(frozen=True, eq=False)
class Origin:
    """The mesh that modifiers made a baked one from. With no tags, the two match by distance."""

    source: Mesh  # with normals, and its triangles in the order of its faces
    face_starts: Indices  # (faces + 1,) each face's first corner, and then the number of corners
    faces: NDArray[np.int32] | None = None  # (baked corners,) the source face, or -1 for none
    rest: Floats | None = None  # (baked corners, 3) the place on the source


@dataclass(frozen=True, eq=False)
class DetailLimits:
    """What added triangles must respect. vertex_ao.h says more of each field."""

    attributes: Floats  # (corners, any); an edge stays unless these go on linearly over it
    creased: NDArray[np.bool_] | None = None  # (vertices,) an edge between two of these stays
    wanted: NDArray[np.bool_] | None = None  # (triangles,) where detail is of use


class Detail(NamedTuple):
    """Added triangles. New vertices and corners are numbered on from the mesh's own."""

    positions: Floats  # (new vertices, 3)
    vertex_edges: Indices  # (new vertices, 2) the ends of the edge that it is on, or NO_VERTEX
    corner_vertices: Indices  # (new corners,)
    corner_sources: Indices  # (new corners, n) the mesh's corners that it lies between
    corner_weights: Floats  # (new corners, n)
    values: Floats  # (new corners, channels)
    triangles: Indices  # (new triangles, 3) corners
    triangle_sources: Indices  # (new triangles,) a triangle of the mesh that it lies in or beside
    replaced: NDArray[np.bool_]  # (the mesh's triangles,)

    @property
    def added(self) -> int:
        return len(self.triangles) - int(self.replaced.sum())


class LightLinks(NamedTuple):
    """The sets of placements that a lamp or an emissive placement ignores, with a bit for each."""

    excluded_receivers: int = 0  # it gives them no direct light
    excluded_blockers: int = 0  # its shadow rays pass through them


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
    always_casts: bool = False  # it is never taken for a toon outline shell
    origin: Origin | None = None  # the values are then for the corners of its source
    pinned: Floats | None = None  # (corners, channels) values to keep; NaN where a corner is free
    heights: tuple[float, float] = (0, 0)  # the lowest and highest z of a bake that it is part of
    result_id: int = 0  # baked placements with the same number above 0 get one result
    detail: DetailLimits | None = None  # None: no triangles may be added
    # These five count for light.
    shadowless: bool = False  # direct light passes it, and it still reflects and emits
    hidden_from_diffuse: bool = False  # it neither reflects nor emits, and still casts shadows
    receiver_set: int = 0  # 0 to 63: its bit in `LightLinks.excluded_receivers`
    blocker_set: int = 0  # 0 to 63: its bit in `LightLinks.excluded_blockers`
    links: LightLinks = field(default_factory=LightLinks)  # of its emission
    # The driver reads the rest, and the core does not.
    is_refined: bool = False  # its mesh has added triangles already
    name: str = ""  # of its object, for remarks
    key: Hashable = field(default_factory=object)  # the same in every pose and every served bake


class Findings(NamedTuple):
    """What a bake found out about one placement."""

    distance: float  # how far its rays went, if it is baked
    outline: bool  # some of it is a toon outline shell, and cast nothing
    turned: bool  # some of it is inside out, and was baked from the back
    turned_cards: bool  # some of its cards were, since that side is more open
    hidden: bool  # all of it lies inside other geometry
    overlapped: bool  # much of it lies inside other baked placements
    copies: bool  # the source of its origin shows more than once, with one set of values
    differs: bool  # its result is shared, and some of the users would look different alone
    coarse: bool  # its triangles are too large for its shade


@dataclass(frozen=True, eq=False)
class Shading:
    """What a bake measured on one baked placement. vertex_ao.h says more of each field."""

    values: Floats  # (corners, channels); for AO, one channel in which 1 is open
    exposure: Floats  # (triangles,) 0 where the triangle lies inside other geometry
    errors: Floats  # (triangles,) the RMS of what the values cannot show
    escape: Floats  # (triangles,) share of a few endless rays that miss its own mesh
    detail: Detail | None = None


@dataclass(frozen=True, eq=False)
class Rays:
    """The rays of one point, as a bake casts them, in world space."""

    normal: Floats  # (3,)
    origins: Doubles  # (rays, 3)
    directions: Floats  # (rays, 3)
    lengths: Floats  # (rays,) to the first hit; infinite for a miss
    surfaces: Indices  # (rays, 2) the placement and the triangle that were hit; all ones for none
