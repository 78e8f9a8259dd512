"""Which parts of an object are baked to copies, and whom each of them shades."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

import bpy

from ....baking.casting import Visibility
from ....model.geometry import Casts
from ....model.remarks import NOT_FINITE, Remark, Remarks
from ....model.settings import Settings
from ..data import destinations, meshes
from ..data.roles import takes_detail, why_never_baked
from ..select import plan
from ..select.cast import Cast
from .detail import detail_limits
from .parts import Part
from .pieces import NONE_SELECTED, Piece, Receiver
from .shapes import Shape, ShapeReader


class CopiedParts:
    """Numbers the families among instances from `first_family` on."""

    def __init__(
        self,
        cast: Cast,
        settings: Settings,
        shapes: ShapeReader,
        skipped: Remarks,
        first_family: int,
    ) -> None:
        self._settings, self._shapes, self._skipped = settings, shapes, skipped
        self._cast = cast
        self._bakings: dict[Shape, Receiver | Remark] = {}  # or why it cannot take a bake
        self._families: dict[object, int] = defaultdict(itertools.count(first_family).__next__)

    def shape_of(self, evaluated: bpy.types.Object) -> Shape:
        shape = self._shapes.read(evaluated, baked=True)
        if shape not in self._bakings:
            self._bakings[shape] = self._baking(evaluated, shape)
        return shape

    def pieces(
        self, owner: bpy.types.Object, of_owner: Visibility, shown: Mapping[Part, bpy.types.Object]
    ) -> Iterator[Piece]:
        """A part that is not baked is copied as it is, and casts as it did."""
        members = self._cast.members(owner, shown.values(), copied=True)
        is_wanted = not why_never_baked(owner)
        for part, member in shown.items():
            part.rendered = member not in members.unrendered
            if part.shape is None:
                continue
            wanted = is_wanted if member == owner else member in members.wanted
            baking = self._bakings[part.shape] if wanted else None
            if isinstance(baking, Remark):
                self._skipped.add(baking, member.name)
                baking = None
            if baking and baking.detail and not (takes_detail(owner) and takes_detail(member)):
                baking = baking._replace(detail=None)
            piece = Piece(
                owner, part.shape, part.matrix, of_owner, baking, part if baking else None
            )
            if not piece.is_finite:
                self._skipped.add(NOT_FINITE, member.name)
            elif member == owner:
                part.is_level = bool(of_owner.family)
                yield piece
            elif member in members.visibilities:
                visibility = members.visibilities[member]
                part.is_level = bool(of_owner.family or visibility.family)
                yield self._as_member(piece, part, visibility)

    def _as_member(self, piece: Piece, part: Part, member: Visibility) -> Piece:
        if member == Visibility(Casts.EVERYBODY):
            return piece
        of_owner, repeat = piece.visibility, (piece.obj, part.repeat)
        family = self._families[repeat, member.family] if member.family else of_owner.family
        return piece._replace(
            visibility=Visibility(min(of_owner.casts, member.casts), family),
            owner=(repeat, member.level) if member.level else part,
        )

    def _baking(self, evaluated: bpy.types.Object, shape: Shape) -> Receiver | Remark:
        settings, mesh = self._settings, evaluated.data
        if reason := plan.why_skipped(evaluated, settings, in_place=False):
            return reason
        selected = meshes.selected_corners(mesh) if settings.only_selected else None
        if selected is not None and not selected.any():
            return NONE_SELECTED
        target = destinations.target(mesh, settings, evaluated.vertex_groups.keys())
        baking = Receiver(target.domain == "POINT", selected)
        if not settings.adds_detail or not len(shape.mesh.triangles):
            return baking
        return baking._replace(detail=detail_limits(evaluated, shape.mesh, selected, settings))
