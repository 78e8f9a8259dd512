"""A placement for the core, with the object that it belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import bpy

from ....baking.casting import Visibility
from ....model.geometry import DetailLimits, Doubles, Origin, Placement
from ....model.roles import ALWAYS_CASTS
from ..data.meshes import Flags
from ..data.roles import role_of
from .parts import Part
from .shapes import Shape

NOT_FINITE = "NaN or infinite coordinates, so it casts nothing either. Repair it"
NO_FACES = "it has no faces to show"
NONE_SELECTED = "no face is selected"


class Baking(NamedTuple):
    per_vertex: bool
    selected: Flags | None = None  # the corners to write, if not all
    origin: Origin | None = None
    share: Hashable = None  # pieces with the same one, other than None, get one result
    detail: DetailLimits | None = None


class Piece(NamedTuple):
    obj: bpy.types.Object
    shape: Shape
    matrix: Doubles
    visibility: Visibility
    baking: Baking | None = None
    part: Part | None = None  # set if it is baked to a copy
    owner: Hashable = None  # where that is neither the object nor its level of detail

    @property
    def is_finite(self) -> bool:
        return self.shape.is_finite_at(self.matrix)


def placements_of(pieces: Sequence[Piece]) -> list[Placement]:
    owners: dict[Hashable, int] = {}
    shares: dict[Hashable, int] = {None: 0}
    return [
        Placement(
            shape.mesh,
            matrix,
            casts=visibility.casts,
            owner=owners.setdefault(owner or visibility.level or obj, len(owners)),
            family=visibility.family,
            always_casts=shape.mesh.materials is not None and role_of(obj) in ALWAYS_CASTS,
            baked=baking is not None,
            per_vertex=baking is not None and baking.per_vertex,
            origin=baking and baking.origin,
            result_id=shares.setdefault(baking and baking.share, len(shares)),
            detail=baking and baking.detail,
        )
        for obj, shape, matrix, visibility, baking, _, owner in pieces
    ]
