"""Turn the scene into the placements that the core takes."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np

from ...arrays import job
from ...arrays.geometry import Casts, Doubles, Origin, Placement
from ...arrays.settings import Settings
from ...rules.casting import Visibility
from ...rules.roles import ALWAYS_CASTS
from ..modes import object_mode
from ..report import OUTLINE_NOTE, Remarks, nothing_to_bake
from ..select import occluders, plan
from ..select.roles import role_of
from ..write import attributes
from . import meshes
from .actions import Actions
from .fingerprint import Fingerprint, fingerprint
from .meshes import Flags
from .modifiers import Tracer, tracing
from .reach import Reach
from .shapes import Shape, ShapeReader, matrix_of
from .staging import staged

_NOT_FINITE = "NaN or infinite coordinates, so it casts nothing either. Repair it"
_ONLY_MODIFIERS = "the mesh has no faces of its own. Apply its modifiers, or use Bake to Copy"
_LEVELS = "baked without the other levels of detail"


@dataclass(frozen=True, eq=False)
class Target:
    """A baked object as it was when it was read. It holds no reference to Blender's data."""

    uid: int
    name: str
    mode: str
    fingerprint: Fingerprint
    selected: Flags | None  # the corners to write, if not all


@dataclass(frozen=True)
class Gathered:
    placements: list[Placement]  # the baked ones first
    names: list[str]  # of the object that each placement belongs to
    indices: dict[int, int]  # a baked object's session_uid to its place in `placements`
    targets: list[Target]  # one for each baked placement; none from `gather_as_shown`
    skipped: Remarks
    notes: Remarks
    poses: list[Gathered] = field(default_factory=list)  # the same objects, under pose ANIMATED


def gather(
    objects: Iterable[bpy.types.Object], settings: Settings, *, in_place: bool = True
) -> Gathered:
    """Read all that a bake of `objects` needs, and leave the scene as it was.

    Without `in_place`, the values are meant for copies that have their modifiers applied.
    """
    reading = _Reading(objects, settings, in_place)
    modes = {obj: obj.mode for obj in reading.baked}
    with object_mode(reading.baked):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        prints = {obj: fingerprint(obj, depsgraph) for obj in reading.baked}
        involved = list(dict.fromkeys(reading.baked + reading.casting))
        with (
            staged(involved, settings.pose) as outlined,
            tracing(reading.baked) if in_place else nullcontext() as tracer,
        ):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            gathered = reading.read(depsgraph, outlined, tracer)
            for obj in reading.baked:
                written = obj.data if in_place else obj.evaluated_get(depsgraph).data
                selected = meshes.selected_corners(written) if settings.only_selected else None
                gathered.targets.append(
                    Target(obj.session_uid, obj.name, modes[obj], prints[obj], selected)
                )
        if settings.pose == "ANIMATED":
            gathered.poses.extend(_read_poses(reading, involved, settings.quality, in_place))
    return gathered


def _read_poses(
    reading: _Reading, involved: Sequence[bpy.types.Object], quality: str, in_place: bool
) -> Iterator[Gathered]:
    actions = Actions(reading.baked, quality)
    with (
        staged(involved, "CURRENT"),
        tracing(reading.baked) if in_place else nullcontext() as tracer,
        actions.playing(),
    ):
        for pose in actions.poses:
            actions.show(pose)
            yield reading.read_again(bpy.context.evaluated_depsgraph_get(), tracer)


def gather_as_shown(objects: Iterable[bpy.types.Object], settings: Settings) -> Gathered:
    """Like `gather`, for overlays: it switches no mode and changes nothing, even for a moment.

    Hidden occluders and Solidify outlines are therefore taken as the viewport has them.
    """
    settings = dataclasses.replace(settings, only_selected=False)
    return _Reading(objects, settings, True).read(bpy.context.evaluated_depsgraph_get(), [])


def survey_distances(objects: Iterable[bpy.types.Object], settings: Settings) -> job.Survey:
    """Start to find the distances that a bake would choose. It changes nothing either."""
    method = "VERTEX" if settings.method == "VERTEX" else "SURFACE"
    settings = dataclasses.replace(settings, method=method, distance=0)
    return job.Survey(gather_as_shown(objects, settings).placements, settings)


def _note_lost_faces(notes: Remarks, name: str, origin: Origin) -> None:
    if origin.faces is None:
        notes.add(
            "its modifiers drop color attributes, so the result shows only without them. "
            "Bake to Copy keeps it",
            name,
        )
    elif (origin.faces < 0).any():
        notes.add(
            "the faces that its modifiers bring in from elsewhere get no AO, and can be black. "
            "Bake to Copy shades them",
            name,
        )


class Piece(NamedTuple):
    name: str  # of the object that owns it
    placement: Placement


class _Reading:
    """One pass over the evaluated scene."""

    def __init__(
        self, objects: Iterable[bpy.types.Object], settings: Settings, in_place: bool
    ) -> None:
        bpy.context.view_layer.update()  # visibility is stale after a script has changed the scene
        self._settings, self._in_place = settings, in_place
        self._skipped, self._notes = Remarks(), Remarks()
        self._shapes = ShapeReader(settings.transparency)
        self._owners: dict[bpy.types.Object, int] = {}
        self._level_owners: dict[int, int] = {}
        chosen = plan.chosen(objects, settings)
        self.baked = plan.bakeable(chosen, settings, self._skipped, in_place=in_place)
        if not self.baked:
            raise nothing_to_bake(self._skipped)
        plan.note_instancers(chosen, self.baked, self._notes)
        self.casting = occluders.casters(chosen, settings)

    def read(
        self, depsgraph: bpy.types.Depsgraph, outlined: Sequence[str], tracer: Tracer | None = None
    ) -> Gathered:
        """Narrows `baked` down to the objects that turn out to have something to bake."""
        self.baked = [obj for obj in self.baked if self._is_sound(obj, depsgraph)]
        if not self.baked:
            raise nothing_to_bake(self._skipped)
        if outlined:
            self._notes.add(OUTLINE_NOTE, *outlined)
        return self._read(depsgraph, tracer)

    def read_again(self, depsgraph: bpy.types.Depsgraph, tracer: Tracer | None) -> Gathered:
        """The same objects, after they have moved."""
        self._shapes.forget_moving()
        self._owners, self._level_owners = {}, {}
        return self._read(depsgraph, tracer)

    def _read(self, depsgraph: bpy.types.Depsgraph, tracer: Tracer | None) -> Gathered:
        visibilities = occluders.visibilities(self.baked, self.casting, self._settings)
        pieces = [self._baked_piece(o, visibilities[o], depsgraph, tracer) for o in self.baked]
        reach = Reach([piece.placement for piece in pieces], self._settings)
        pieces += self._occluding_pieces(visibilities, reach, depsgraph)
        pieces += self._instanced_pieces(visibilities, depsgraph)
        pieces += self._bystanders(pieces, reach, depsgraph)
        return Gathered(
            [piece.placement for piece in pieces],
            [piece.name for piece in pieces],
            {obj.session_uid: index for index, obj in enumerate(self.baked)},
            [],
            self._skipped,
            self._notes,
        )

    def _is_sound(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bool:
        evaluated = obj.evaluated_get(depsgraph)
        shape = self._shapes.read(evaluated, baked=True)
        if not shape.finite or not np.isfinite(matrix_of(evaluated)).all():
            self._skipped.add(_NOT_FINITE, obj.name)
        elif not len(shape.mesh.triangles):
            self._skipped.add("it has no faces to show", obj.name)
        elif self._in_place and not obj.data.polygons and not obj.data.is_editmode:
            self._skipped.add(_ONLY_MODIFIERS, obj.name)
        elif self._settings.only_selected and not meshes.selected_corners(obj.data).any():
            self._skipped.add("no face is selected", obj.name)
        else:
            return True
        return False

    def _baked_piece(
        self,
        obj: bpy.types.Object,
        visibility: Visibility,
        depsgraph: bpy.types.Depsgraph,
        tracer: Tracer | None,
    ) -> Piece:
        if visibility.family:
            self._notes.add(_LEVELS, obj.name)
        evaluated = obj.evaluated_get(depsgraph)
        shape = self._shapes.read(evaluated, baked=True)
        per_vertex = attributes.target_domain(obj.data, self._settings) == "POINT"
        origin = tracer.origin(obj, evaluated.data) if tracer else None
        if origin:
            _note_lost_faces(self._notes, obj.name, origin)
        matrix = matrix_of(evaluated)
        return self._piece(
            obj, visibility, shape, matrix, baked=True, per_vertex=per_vertex, origin=origin
        )

    def _occluding_pieces(
        self,
        visibilities: dict[bpy.types.Object, Visibility],
        reach: Reach,
        depsgraph: bpy.types.Depsgraph,
    ) -> Iterator[Piece]:
        for obj, visibility in visibilities.items():
            if obj.type != "MESH" or obj in self._owners or not occluders.shows_itself(obj):
                continue
            evaluated = obj.evaluated_get(depsgraph)
            if not reach.misses(evaluated):
                shape = self._shapes.read(evaluated)
                yield from self._if_sound(obj, visibility, shape, matrix_of(evaluated))

    def _instanced_pieces(
        self, visibilities: dict[bpy.types.Object, Visibility], depsgraph: bpy.types.Depsgraph
    ) -> Iterator[Piece]:
        """Instances, which is also how curves and text arrive as meshes."""
        instancers = {
            obj for obj, visibility in visibilities.items() if visibility.casts != Casts.NOBODY
        }
        found = defaultdict(list)
        for instance in depsgraph.object_instances:
            if instance.is_instance and instance.object.type == "MESH":
                instancer, temporary = instance.parent.original, instance.object
                if instancer in instancers:
                    shape = self._shapes.read(temporary)
                    found[instancer].append((temporary.original, shape, matrix_of(instance)))
        withheld = occluders.Withheld()
        for instancer, instances in found.items():
            sources = {source for source, _, _ in instances}
            casting = occluders.casting_sources(instancer, sources, withheld)
            for source, shape, matrix in instances:
                if source in casting:
                    yield from self._if_sound(instancer, visibilities[instancer], shape, matrix)

    def _bystanders(
        self, pieces: Sequence[Piece], reach: Reach, depsgraph: bpy.types.Depsgraph
    ) -> list[Piece]:
        """The objects that cast nothing, but may stand in a room or in an outline shell."""
        in_scene = bpy.context.view_layer.objects
        others = [
            o for o in in_scene if o.type == "MESH" and o not in self._owners and o.visible_get()
        ]
        shapes = {piece.placement.mesh for piece in pieces} if others else ()
        if not any(job.inward_materials(mesh).any() for mesh in shapes):
            others = [
                obj
                for obj in others
                if self._settings.occluders != "SCENE"
                and not reach.misses(obj.evaluated_get(depsgraph))
            ]
        found = []
        for obj in others:
            evaluated = obj.evaluated_get(depsgraph)
            shape, matrix = self._shapes.read(evaluated), matrix_of(evaluated)
            if shape.finite and np.isfinite(matrix).all():
                found.append(Piece(obj.name, Placement(shape.mesh, matrix, casts=Casts.NOBODY)))
        return found

    def _if_sound(
        self, obj: bpy.types.Object, visibility: Visibility, shape: Shape, matrix: Doubles
    ) -> Iterator[Piece]:
        if not shape.finite or not np.isfinite(matrix).all():
            if not self._skipped.names(obj.name):
                self._notes.add("NaN or infinite coordinates, so it casts nothing", obj.name)
        elif len(shape.mesh.triangles):
            yield self._piece(obj, visibility, shape, matrix)

    def _piece(
        self,
        obj: bpy.types.Object,
        visibility: Visibility,
        shape: Shape,
        matrix: Doubles,
        *,
        baked: bool = False,
        per_vertex: bool = False,
        origin: Origin | None = None,
    ) -> Piece:
        for remark in shape.remarks:
            self._notes.add(remark, obj.name)
        owner = self._owners.setdefault(obj, len(self._owners))
        if visibility.level:
            owner = self._level_owners.setdefault(visibility.level, owner)
        placement = Placement(
            shape.mesh,
            matrix,
            casts=visibility.casts,
            owner=owner,
            family=visibility.family,
            always_casts=shape.mesh.materials is not None and role_of(obj) in ALWAYS_CASTS,
            baked=baked,
            per_vertex=per_vertex,
            origin=origin,
        )
        return Piece(obj.name, placement)
