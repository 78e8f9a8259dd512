"""A placement for the core, with the object that it belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy

from ....baking.casting import Placer, Visibility
from ....model.geometry import DetailLimits, Doubles, Origin, Placement
from ....model.remarks import Remark
from ..data.meshes import Flags
from ..data.roles import role_of
from .materials.seams import keys_of
from .parts import Part
from .shapes import Shape

NONE_SELECTED = Remark("none_selected", "no face is selected")


class Receiver(NamedTuple):
    per_vertex: bool
    selected: Flags | None = None  # the corners to write, if not all
    origin: Origin | None = None
    result: Hashable = None  # pieces with the same one, other than None, get one result
    detail: DetailLimits | None = None
    is_refined: bool = False


class Piece(NamedTuple):
    obj: bpy.types.Object
    shape: Shape
    matrix: Doubles
    visibility: Visibility
    baking: Receiver | None = None
    part: Part | None = None  # set if it is baked to a copy
    owner: Hashable = None  # where that is neither the object nor its level of detail
    member: bpy.types.Object | None = None  # the object that it repeats, if it is an instance

    @property
    def chain(self) -> tuple[bpy.types.Object, ...]:
        return (self.member, self.obj) if self.member else (self.obj,)

    @property
    def is_finite(self) -> bool:
        return self.shape.is_finite_at(self.matrix)


def placements_of(pieces: Sequence[Piece]) -> list[Placement]:
    placer = Placer()
    return [
        placer.place(
            shape.mesh,
            matrix,
            visibility,
            owner=owner or obj,
            role=role_of(obj) if shape.mesh.materials else "AUTO",  # reading it is slow
            name=obj.name,
            key=(obj.session_uid, part and part.key) if baking else None,
            baked=baking is not None,
            per_vertex=baking is not None and baking.per_vertex,
            origin=baking and baking.origin and _with_seams(baking.origin, obj, shape),
            result=baking and baking.result,
            detail=baking and baking.detail,
            is_refined=baking is not None and baking.is_refined,
        )
        for obj, shape, matrix, visibility, baking, part, owner, _ in pieces
    ]


def _with_seams(origin: Origin, obj: bpy.types.Object, shape: Shape) -> Origin:
    """Or the values would be blended across the seams on their way back through the modifiers."""
    if not shape.seams:
        return origin
    return replace(origin, source=replace(origin.source, seam_keys=keys_of(obj.data, shape.seams)))
