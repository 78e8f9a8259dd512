"""One pass over the evaluated scene, for what is baked and what casts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import bpy

from ....baking.casting import Visibility
from ....core import job
from ....model.errors import BakeError, nothing_to_bake
from ....model.geometry import Casts, Origin
from ....model.maps import occluders_of
from ....model.remarks import NO_FACES, NOT_FINITE, TO_COPY, Remark
from ....model.settings import Settings
from ..data import destinations, meshes
from ..layout import copies
from ..layout.pairing import View
from ..select import limits, occluders, plan
from ..select.cast import Cast
from ..select.choice import Choice
from ..select.plan import Recipient
from .copied import CopiedParts
from .modifiers import Tracer
from .parts import Part, Shown, count_instances, read_parts
from .pieces import NONE_SELECTED, Piece, Receiver, placements_of
from .reach import Reach
from .shapes import ShapeReader, evaluated_of, is_plain, matrix_of

DIVERTED = Remark(
    "diverted",
    "it cannot hold a bake of its own, so that went to a baked copy, which now shows instead",
)
_ONLY_MODIFIERS = Remark(
    "only_modifiers",
    "the mesh has no faces of its own",
    "Apply its modifiers, or use {copy}",
    (TO_COPY,),
)
_BLACK = Remark(
    "black_faces", "its modifiers bring in faces that would show black", "Use {copy}", (TO_COPY,)
)
_INSTANCES = Remark(
    "instances", "its instances cannot hold a result, and were not baked", "Use {copy}", (TO_COPY,)
)
_CASTER_NOT_FINITE = Remark("caster_not_finite", "NaN or infinite coordinates, so it casts nothing")
_COLORS_DROPPED = Remark(
    "colors_dropped",
    "its modifiers drop color attributes, so the result shows only without them",
    "{copy} keeps it",
    (TO_COPY,),
)
_FOREIGN_FACES = Remark(
    "foreign_faces",
    "the faces that its modifiers bring in from elsewhere get no bake",
    "{copy} shades them",
    (TO_COPY,),
)


class Scope(NamedTuple):
    """What a bake knows of the scene before it reads it."""

    selected: Sequence[bpy.types.Object] = ()  # these cast as if they had been selected too
    nearby: Container[int] | None = None  # if known, the session_uid of all that rays can reach
    shapes: ShapeReader | None = None  # so that no mesh is read twice
    cast: Callable[[View, Sequence[bpy.types.Object], Settings], Cast] = Cast  # nor chosen twice


EVERYTHING = Scope()


class Reading:
    """Reads the objects that a `Choice` names, and adds to its remarks."""

    def __init__(self, choice: Choice, settings: Settings, scope: Scope) -> None:
        self._settings, self._recipient, self._scope = settings, choice.recipient, scope
        self._chosen, self._has_copies = choice.chosen, choice.view.layout.copies_of
        self.skipped, self.notes = choice.skipped, choice.notes
        self._shapes = scope.shapes or ShapeReader(settings)
        self.parts: dict[bpy.types.Object, list[Part]] = {}  # of the copied, once they are read
        self.baked, self.copied = list(choice.in_place), list(choice.copied)
        if not self.baked and not self.copied:
            raise nothing_to_bake(self.skipped)
        self.cast = scope.cast(choice.view, [*choice.chosen, *scope.selected], settings)

    @property
    def involved(self) -> list[bpy.types.Object]:
        """All that may have to be read."""
        helpers = plan.helpers_of(self.baked + self.copied, self._chosen)
        others = self._near(self.cast.casters)
        return list(dict.fromkeys([*self.baked, *self.copied, *helpers, *others]))

    def _near(self, objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
        nearby = self._scope.nearby
        return [obj for obj in objects if nearby is None or obj.session_uid in nearby]

    def read(self, depsgraph: bpy.types.Depsgraph, tracer: Tracer | None = None) -> list[Piece]:
        """The baked pieces come first, and among them those of `baked`, in its order.

        Narrows `baked` and `copied` down to what turns out to have something to bake.
        """
        self._shapes.forget_moving()
        self._route_instancers(depsgraph)
        self.baked = [obj for obj in self.baked if self._is_sound(obj, depsgraph)]
        if tracer:
            self._divert(
                [o for o in self.baked if self._loses_colors(o, depsgraph, tracer)], _BLACK
            )
        helpers = plan.helpers_of(self.copied, self._chosen)
        self.copied += helpers
        pieces, shown = self._read(depsgraph, tracer)
        baked = {piece.obj for piece in pieces if piece.part}
        baked.update([obj for obj in helpers if obj.parent in baked])
        for owner, parts in shown.items():
            self._record_parts(owner, list(parts), owner in baked)
        self._take_remarks(pieces)
        return pieces

    def read_pose(
        self, rest: Sequence[Piece], depsgraph: bpy.types.Depsgraph, tracer: Tracer
    ) -> list[Piece]:
        """The same baked pieces after they have moved, and what casts then."""

        def identity(piece: Piece) -> object:
            return piece.obj, piece.part and piece.part.key

        self._shapes.forget_moving()
        pieces = self._read(depsgraph, tracer)[0]
        posed = {identity(piece): piece for piece in pieces if piece.baking}
        baked = [posed.pop(identity(piece), piece) for piece in rest if piece.baking]
        appeared = [piece._replace(baking=None) for piece in posed.values()]
        return baked + appeared + [piece for piece in pieces if not piece.baking]

    def _read(
        self, depsgraph: bpy.types.Depsgraph, tracer: Tracer | None
    ) -> tuple[list[Piece], Shown]:
        settings = self._settings
        visibilities = self.cast.visibilities(self.baked + self.copied)
        pieces = [self._in_place(obj, visibilities[obj], depsgraph, tracer) for obj in self.baked]
        last_family = max((each.family for each in visibilities.values()), default=0)
        copied = CopiedParts(self.cast, settings, self._shapes, self.skipped, last_family + 1)
        shown = read_parts(self.copied, depsgraph, copied.shape_of, whole=True)
        for owner, parts in shown.items():
            for piece in copied.pieces(owner, visibilities.pop(owner), parts):
                member = parts[piece.part] if piece.part and piece.part.key else None
                pieces.append(piece._replace(member=member))
        pieces.sort(key=lambda piece: not piece.baking)
        baked = [piece for piece in pieces if piece.baking]
        if not baked:
            for owner, parts in shown.items():
                self._record_parts(owner, list(parts), False)
            raise nothing_to_bake(self.skipped)
        limits.check_triangles(sum(len(each.shape.mesh.triangles) for each in baked if each.part))

        reach = Reach(placements_of(baked), settings)
        visibilities = {o: visibilities[o] for o in (*self.baked, *self._near(visibilities))}
        casters = self._occluders(visibilities, reach, depsgraph)
        pieces += filter(self._can_cast, [*casters, *self._instances(visibilities, depsgraph)])
        return pieces + self._bystanders(pieces, reach, depsgraph), shown

    def _route_instancers(self, depsgraph: bpy.types.Depsgraph) -> None:
        """Only the evaluated scene tells which meshes scatter others, and how many."""
        candidates = set(filter(plan.may_instance, self.baked + self.copied))
        counts = count_instances(depsgraph, candidates) if candidates else Counter()
        if self._recipient is Recipient.IN_PLACE:
            for obj in self.baked:
                if counts.pop(obj, 0) and obj.instance_type != "COLLECTION":
                    self.skipped.add(_INSTANCES, obj.name)
        refused, reason = limits.too_many_instances(counts, self._settings)
        if refused and self._recipient is not Recipient.AUTO:
            raise BakeError("Nothing was baked", reason.about(refused[0].name))
        for obj in refused:
            self.skipped.add(
                replace(reason, fact=f"its instances were left out. {reason.fact}"), obj.name
            )
            del counts[obj]
        self.copied = [obj for obj in self.copied if obj not in refused]
        self._divert([obj for obj in self.baked if obj in counts], _INSTANCES)

    def _divert(self, unfit: Sequence[bpy.types.Object], reason: Remark) -> None:
        """Take objects out of the bake in place: to copies if that is allowed, or else skipped."""
        leaving = set(unfit)
        self.baked = [obj for obj in self.baked if obj not in leaving]
        for obj in unfit:
            if self._may_divert(obj):
                self.copied.append(obj)
            else:
                self.skipped.add(reason, obj.name)

    def _may_divert(self, obj: bpy.types.Object) -> bool:
        return self._recipient is Recipient.AUTO and copies.COPY not in obj

    def _is_sound(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bool:
        evaluated = evaluated_of(obj, depsgraph)
        shape = self._shapes.read(evaluated, baked=True)
        if not shape.is_finite_at(matrix_of(evaluated)):
            self.skipped.add(NOT_FINITE, obj.name)
        elif not len(shape.mesh.triangles):
            self._skip_faceless(obj)
        elif not obj.data.polygons and not obj.data.is_editmode:
            self.skipped.add(_ONLY_MODIFIERS, obj.name)
        elif self._settings.only_selected and not meshes.selected_corners(obj.data).any():
            self.skipped.add(NONE_SELECTED, obj.name)
        else:
            return True
        return False

    def _skip_faceless(self, obj: bpy.types.Object) -> None:
        if not self.skipped.names(obj.name):
            self.skipped.add(NO_FACES, obj.name)

    def _loses_colors(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, tracer: Tracer
    ) -> bool:
        shown = evaluated_of(obj, depsgraph).data
        if tracer.drops_colors(obj, shown):
            return self._may_divert(obj)
        if destinations.target(obj.data, self._settings).domain == "POINT":
            # A Boolean gives no colour to the vertices that it makes.
            origin = tracer.origin(obj, shown)
            return bool(origin and origin.faces is not None and (origin.faces < 0).any())
        return tracer.shows_black(obj, shown)

    def _in_place(
        self,
        obj: bpy.types.Object,
        visibility: Visibility,
        depsgraph: bpy.types.Depsgraph,
        tracer: Tracer | None,
    ) -> Piece:
        settings, evaluated = self._settings, evaluated_of(obj, depsgraph)
        is_shared = tracer and settings.shared != "SPLIT" and not copies.is_copy(obj)
        origin = tracer.origin(obj, evaluated.data) if tracer else None
        stands_alone = not origin and (obj.data.users == 1 or not is_shared)
        baking = Receiver(
            per_vertex=destinations.target(obj.data, settings).domain == "POINT",
            selected=meshes.selected_corners(obj.data) if settings.only_selected else None,
            origin=origin,
            result=obj.data if is_shared else None,
            is_refined=stands_alone and meshes.ADDED_EDGES in obj.data.attributes,
        )
        shape = self._shapes.read(evaluated, baked=True)
        return Piece(obj, shape, matrix_of(evaluated), visibility, baking)

    def _record_parts(self, owner: bpy.types.Object, parts: list[Part], is_baked: bool) -> None:
        had_copies = owner in self._has_copies
        is_empty = not any(part.shape for part in parts)
        if is_baked or (had_copies and is_empty):
            self.parts[owner] = parts
        elif is_empty and owner.type != "EMPTY" and occluders.shows_itself(owner):
            self._skip_faceless(owner)
        if is_baked and self._recipient is Recipient.AUTO and not had_copies:
            self.notes.add(DIVERTED, owner.name)

    def _occluders(
        self,
        visibilities: dict[bpy.types.Object, Visibility],
        reach: Reach,
        depsgraph: bpy.types.Depsgraph,
    ) -> Iterator[Piece]:
        baked = set(self.baked)
        for obj, visibility in visibilities.items():
            if obj.type != "MESH" or obj in baked or not occluders.shows_itself(obj):
                continue
            evaluated = evaluated_of(obj, depsgraph)
            if not reach.misses(evaluated):
                yield Piece(obj, self._shapes.read(evaluated), matrix_of(evaluated), visibility)

    def _instances(
        self, visibilities: dict[bpy.types.Object, Visibility], depsgraph: bpy.types.Depsgraph
    ) -> Iterator[Piece]:
        owners = [obj for obj, each in visibilities.items() if each.casts != Casts.NOBODY]
        for owner, parts in read_parts(owners, depsgraph, self._shapes.read, whole=False).items():
            if parts:
                casting = self.cast.members(owner, parts.values(), copied=False).visibilities
                for part, member in parts.items():
                    if part.shape and (member == owner or member in casting):
                        visibility = visibilities[owner]
                        yield Piece(owner, part.shape, part.matrix, visibility, member=member)

    def _can_cast(self, piece: Piece) -> bool:
        if not piece.is_finite and not self.skipped.names(piece.obj.name):
            self.notes.add(_CASTER_NOT_FINITE, piece.obj.name)
        return piece.is_finite and len(piece.shape.mesh.triangles) > 0

    def _bystanders(
        self, pieces: Sequence[Piece], reach: Reach, depsgraph: bpy.types.Depsgraph
    ) -> list[Piece]:
        """The objects that cast nothing, but may stand in a room or in an outline shell."""
        known = {piece.obj for piece in pieces}.union(self.copied)
        view = self.cast.view
        others = [o for o in self._near(view.objects) if o in view.visible and o not in known]
        others = [o for o in others if o.type == "MESH" and _is_at_hand(o)]
        shapes = {piece.shape.mesh for piece in pieces} if others else ()
        if not any(job.inward_materials(mesh).any() for mesh in shapes):
            others = [
                obj
                for obj in others
                if occluders_of(self._settings) != "SCENE"
                and not reach.misses(evaluated_of(obj, depsgraph))
            ]
        evaluated = ((obj, evaluated_of(obj, depsgraph)) for obj in others)
        found = (
            Piece(obj, self._shapes.read(each), matrix_of(each), Visibility(Casts.NOBODY))
            for obj, each in evaluated
        )
        return [_dark(piece) for piece in found if piece.is_finite]

    def _take_remarks(self, pieces: Sequence[Piece]) -> None:
        for obj, shape, _, visibility, baking, *_ in pieces:
            for remark in shape.remarks if baking or visibility.casts != Casts.NOBODY else ():
                self.notes.add(remark, obj.name)
            if baking and baking.origin and (lost := _on_lost_faces(baking.origin)):
                self.notes.add(lost, obj.name)


def _is_at_hand(obj: bpy.types.Object) -> bool:
    """Whether it can be read without being revealed."""
    return bool(obj.visible_get() or is_plain(obj))


def _dark(piece: Piece) -> Piece:
    shape = piece.shape
    if shape.mesh.emission is None and shape.gaps is None:
        return piece
    mesh = replace(shape.mesh, emission=None)
    return piece._replace(shape=replace(shape, mesh=mesh, gaps=None))


def _on_lost_faces(origin: Origin) -> Remark | None:
    if origin.faces is None:
        return _COLORS_DROPPED
    return _FOREIGN_FACES if (origin.faces < 0).any() else None
