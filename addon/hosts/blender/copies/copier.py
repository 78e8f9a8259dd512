"""Makes, updates and removes copies, so that they match the layout that was baked."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np

from ....model.geometry import Floats, Shading
from ....model.maps import is_direction, turned_normals
from ....model.remarks import Remark
from ....model.settings import Settings
from ..data import records
from ..data.journal import Journal
from ..data.records import Record, State
from ..data.roles import role_of
from ..data.weights import vertex_weights
from ..layout import copies
from ..layout.copies import COLLECTION, COPY, HIDDEN
from ..layout.edits import Inspector
from ..layout.pairing import Layout, is_at
from ..read.gather import Gathered, Target
from ..read.parts import ITSELF, Part
from ..read.staging import outline_modifiers, staged_if_needed
from ..stored import looks
from ..stored.looks import SourceLooks
from ..write.results import MeshValues
from ..write.retone import set_tone
from . import objects, rigs
from .carrying import Carrier, Start
from .detail import DetailedMesh
from .joins import JoinedPart, join_by_material
from .meshes import Templates, agreeing, take_materials

HOLDER_NAME = "Baked Copies"
_POSE_APPLIED = Remark(
    "pose_applied", "its modifiers give each pose other faces, so its copy has one pose and no rig"
)
_FROZEN_LOSS = Remark(
    "frozen_loss",
    "it has a new mesh, on which its frozen bake is blurred or missing",
    "Undo this, or bring that bake's light back and bake it again",
)
CHANGED = Remark("changed", "changed during the bake", "Bake it again")


class Baked(NamedTuple):
    target: Target
    shading: Shading
    distance: float
    added: Mapping[str, int]  # the triangles of detail, by the bake that they were added for


@dataclass(eq=False)
class Copy:
    """An object that the bake makes or updates."""

    sources: list[bpy.types.Object]
    key: str
    model: bpy.types.Object | None  # gives it its name and its properties; None if it is joined
    part: Part | None
    data: bpy.types.ID | None = None
    record: dict[str, object] = field(default_factory=dict)
    start: Start | None = None  # if it is baked
    obj: bpy.types.Object = None
    added: Counter[str] = field(default_factory=Counter)  # as in Baked
    keeps_triangles: bool = False  # for a frozen bake. The present one is then owed.
    is_rigged: bool = False  # its mesh is at rest, and follows the armatures and keys of its source

    @property
    def name(self) -> str:
        return str(self.model.name) if self.model else self.key


class Shaded(NamedTuple):
    """One mesh to write, and the copies that show it."""

    result: MeshValues  # for the first of them
    copies: list[Copy]
    errors: Floats | None = None  # of each triangle


class Copier:
    """Call `prepare`, write the colours, and call `arrange`."""

    def __init__(
        self, journal: Journal, gathered: Gathered, settings: Settings, source_looks: SourceLooks
    ) -> None:
        self._journal, self._gathered, self._settings = journal, gathered, settings
        self._layout = Layout()
        self._living = living = {obj.session_uid: obj for obj in bpy.data.objects}
        self._shown = {living[uid]: parts for uid, (_, parts) in gathered.sources.items()}
        self._templates = Templates(journal)
        withdrawn = self._make_templates()
        leaving = [living[uid] for uid in gathered.leaving & living.keys()]
        leaving = [source for source in leaving if source not in withdrawn]
        self._old = {
            copy: None
            for source in (*self._shown, *leaving)
            for copy in self._layout.copies_of.get(source, ())
        }
        self._reusable = {
            (source, copies.key_of(copy)): copy
            for copy in self._old
            if copy.session_uid not in gathered.replaced
            for source in copies.sources_of(copy)
        }
        self._reused_copies: set[bpy.types.Object] = set()
        models = {
            living[a]: living[b] for a, b in gathered.models.items() if {a, b} <= living.keys()
        }
        self._carrier = Carrier(journal, self._layout, settings, source_looks, models)
        self.copies: list[Copy] = []

    def prepare(
        self, baked: Sequence[Baked], member_settings: Mapping[int, Settings]
    ) -> list[Shaded]:
        """Give the copies their new meshes, which are then ready for the colours.

        `own` has, by session_uid, the settings of the copies that keep a tone of their own.
        """
        by_part: dict[Part | None, Copy] = {}
        for source, parts in self._shown.items():
            for part in parts:
                member = self._living[part.member]
                # An Empty takes the place of an object that shows only instances.
                data = member.data if member.type in {"LIGHT", "CAMERA", "LIGHT_PROBE"} else None
                data = self._templates.of.get(part, data if part.key != ITSELF else None)
                by_part[part] = Copy([source], part.key, member, part, data)
        alive = {by_part[b.target.part]: b for b in baked if b.target.part in by_part}
        joinable = dict.fromkeys(filter(self._may_join, alive) if self._settings.join else ())
        self._keep_rigs([copy for copy in by_part.values() if copy not in joinable])
        for copy, each in alive.items():
            keeps = copy not in joinable and self._keeps_triangles(copy, each)
            alive[copy] = self._as_is(copy, each) if keeps else self._with_detail(copy, each)
        joining = {copy: alive[copy] for copy in joinable}
        self.copies = _needed_beside(list(by_part.values()), joining)
        apart = {copy: each for copy, each in alive.items() if copy not in joining}
        # No scene or view layer may get more than it has of the layout.
        audiences: dict[object, dict[Copy, Baked]] = defaultdict(dict)
        for copy, each in joining.items():
            audiences[self._layout.audience(copy.sources[0])][copy] = each
        # The joins come first, since the others may write on the templates.
        joined = [shaded for some in audiences.values() for shaded in self._join(some)]
        return self._separate(list(apart), list(apart.values()), member_settings) + joined

    def arrange(self) -> set[bpy.types.Object]:
        """Put the copies in their places, and remove the rest. Returns the sources left without."""
        journal = self._journal
        for copy in self.copies:
            self._attach(copy)
            if copy.start and copy.start.owed:
                records.add_states(copy.obj, _inherited_states(copy.start, copy.added), journal)
        current, before = {copy.obj for copy in self.copies}, copies.all_sources(self._old)
        made = [copy for copy in self.copies if copy.obj not in self._old]
        left_over = [copy for copy in self._old if copy not in current]
        holder = self._layout.holder or self._new_holder()
        for copy in made:
            journal.link(holder.objects, copy.obj)
        self._place()
        objects.remove(journal, left_over)
        self._take_names(made, left_over)
        self._record()
        self._tone_frozen()
        journal.mesh_names |= {c.obj.data: c.obj.name for c in self.copies if c.obj.type == "MESH"}
        return before - copies.all_sources(current)

    def _make_templates(self) -> set[bpy.types.Object]:
        """Returns the sources that keep their copies, since one of their join has changed."""
        with staged_if_needed(self._shown, self._settings.pose):
            self._templates.make(self._shown, bpy.context.evaluated_depsgraph_get())
        changed = [
            source
            for source, parts in self._shown.items()
            if any(part.shape and part not in self._templates.of for part in parts)
        ]
        changed += [self._living[uid] for uid in self._gathered.withdrawn & self._living.keys()]
        withdrawn = self._layout.with_joined(changed)
        for source in withdrawn:
            if self._shown.pop(source, None) is not None:
                self._gathered.skipped.add(CHANGED, source.name)
        return set(withdrawn)

    def _keep_rigs(self, apart: Sequence[Copy]) -> None:
        rigged = {
            c.sources[0]: c for c in apart if c.key == ITSELF and c.data and rigs.has_rig(c.model)
        }
        posed = {source: copy.data for source, copy in rigged.items()}
        at_rest = rigs.unposed(self._journal, posed) if posed else {}
        for source, copy in rigged.items():
            copy.data, copy.is_rigged = at_rest.get(source, copy.data), source in at_rest
            if not copy.is_rigged:
                self._gathered.notes.add(_POSE_APPLIED, source.name)

    def _may_join(self, copy: Copy) -> bool:
        """What moves, has an outline, or does not show and cast like the rest must stay apart."""
        if any(
            not o.visible_shadow or role_of(o) == "BAKE_ONLY"
            for o in (copy.model, *copy.sources)
            if o
        ):
            return False
        above = source = copy.sources[0]
        while above and not (above.animation_data or above.constraints or above.rigid_body):
            above = above.parent
        is_level = copy.part and copy.part.is_level
        if rigs.has_rig(source) and rigs.is_animated(source):
            return False
        return not (above or is_level or outline_modifiers(source) or self._is_unrendered(copy))

    def _is_unrendered(self, copy: Copy) -> bool:
        flags = self._layout.visibility.flags
        return bool(copy.part and (flags(copy.sources[0])[1] or not copy.part.rendered))

    def _keeps_triangles(self, copy: Copy, baked: Baked) -> bool:
        """Whether its old mesh has triangles of a frozen bake, and was cut from the same mesh."""
        old = self._reused(copy)
        before = old[COPY].get("cut_from") if old else None
        if before is None and baked.shading.detail is None:
            return False
        groups = copy.model.vertex_groups.keys() if copy.model else ()
        cut_from = looks.of_layers(copy.data, groups)
        keeps = before == cut_from and not self._settings.only_selected
        others = self._carrier.start_as_is(copy.sources, old).owed if keeps else ()
        keeps = any(record.frozen for record, _ in others)
        if keeps or baked.shading.detail is not None:
            copy.record["cut_from"] = cut_from
        return keeps

    def _as_is(self, copy: Copy, baked: Baked) -> Baked:
        """Its mesh stays but for the materials. White stands in for the values that are owed."""
        old = self._reused(copy)
        assert old
        start = self._carrier.start_as_is(copy.sources, old)
        mesh = self._journal.new(old.data.copy())
        take_materials(mesh, copy.data)
        copy.data, copy.start, copy.keeps_triangles = mesh, start._replace(mesh=mesh), True
        copy.added.update({bake: each.added for bake, each in records.states_of(old).items()})
        white = np.ones((len(mesh.loops), baked.shading.values.shape[1]), np.float32)
        return baked._replace(shading=replace(baked.shading, values=white, detail=None))

    def _with_detail(self, copy: Copy, baked: Baked) -> Baked:
        target, shading, *_ = baked
        if shading.detail is None:
            return baked
        copy.added.update(baked.added)
        assert copy.part and copy.part.shape
        detailed = DetailedMesh(copy.data, copy.part.shape.mesh, shading.detail)
        weighted = bool(copy.model and copy.model.vertex_groups)
        copy.data = detailed.build(self._journal, weighted=weighted, deforms=copy.is_rigged)
        selected = None if target.selected is None else detailed.at_corners(target.selected)
        values = detailed.at_corners(shading.values, shading.detail.values)
        return baked._replace(
            target=replace(target, selected=selected), shading=replace(shading, values=values)
        )

    def _separate(
        self, made: Sequence[Copy], baked: Sequence[Baked], member_settings: Mapping[int, Settings]
    ) -> list[Shaded]:
        starts = [self._start(copy) for copy in made]
        values = [each.shading.values for each in baked]
        split = self._settings.shared == "SPLIT"
        shaded = []
        tones = [old and member_settings.get(old.session_uid) for old in map(self._reused, made)]
        alike = list(zip(starts, tones, map(self._own_colors, made), strict=True))
        groups = agreeing(range(len(made)) if split else alike, values)
        # The last group to need a new mesh takes it as it is, since a deletion is slow.
        last = {starts[group[0]]: group[0] for group in groups}
        others = {copy.data for copy in self.copies if copy.start is None}
        for group in groups:
            first, mesh = group[0], starts[group[0]]
            if last[mesh] != first or mesh in others or mesh.users:
                mesh = self._journal.new(mesh.copy())
            for index in group:
                made[index].data = mesh
            self._attach(made[first])
            target, shading, *_ = baked[first]
            copy = made[first]
            model = (copy.model, copy.part.matrix) if copy.part else None
            result = MeshValues(copy.obj, values[first], target.selected, is_copy=True, model=model)
            shaded.append(Shaded(result, [made[i] for i in group], shading.errors))
        return shaded

    def _own_colors(self, copy: Copy) -> Copy | None:
        """The copy, if it is multiplied by colours that other users of its mesh do not have."""
        gaps = copy.part and copy.part.shape and copy.part.shape.gaps
        return copy if self._settings.times_base_color and gaps and gaps.tell_users_apart else None

    def _join(self, joining: Mapping[Copy, Baked]) -> list[Shaded]:
        parts, mask = list(joining), self._settings.mask
        templates = list({copy.data: None for copy in parts})
        weights = dict(zip(templates, vertex_weights(templates, mask), strict=True)) if mask else {}
        members = [
            JoinedPart(
                c.data,
                c.part.matrix,
                self._in_world(shading.values, c.part),
                target.selected,
                weights.get(c.data),
            )
            for c, (target, shading, *_) in joining.items()
            if c.part
        ]
        shaded = []
        for joined in join_by_material(members, self._journal):
            sources = list(dict.fromkeys(parts[index].sources[0] for index in joined.members))
            name = joined.material.name if joined.material else "Joined"
            copy = Copy(sources, name, None, None, joined.mesh, {"parts": len(joined.members)})
            for index in joined.members:  # a part with several materials counts in its first join
                copy.added.update(parts[index].added)
                parts[index].added.clear()
            if (start := self._start(copy)) != joined.mesh:
                copy.data = self._journal.new(start.copy())
            self._attach(copy)
            self.copies.append(copy)
            result = MeshValues(
                copy.obj, joined.values, joined.selected, joined.weights, is_copy=True
            )
            shaded.append(Shaded(result, [copy]))
        return shaded

    def _in_world(self, values: Floats, part: Part) -> Floats:
        return turned_normals(values, part.matrix) if is_direction(self._settings) else values

    def _start(self, copy: Copy) -> bpy.types.Mesh:
        matrix = copy.part.matrix if copy.part else np.eye(4)
        if not copy.start:
            copy.start = self._carrier.start(copy.data, copy.sources, self._reused(copy), matrix)
        if copy.start.is_lossy:
            self._gathered.notes.add(_FROZEN_LOSS, copy.name)
        copy.record["look"] = looks.as_recorded(copy.start.look)
        return copy.start.mesh

    def _reused(self, copy: Copy) -> bpy.types.Object | None:
        """An old copy of one of its sources. Of a join that is split, the first part gets it."""
        found = (self._reusable.get((source, copy.key)) for source in copy.sources)
        old = next((each for each in found if each and each not in self._reused_copies), None)
        return old if old and type(old.data) is type(copy.data) else None

    def _attach(self, copy: Copy) -> None:
        """Find or make the object, and give it its data."""
        if copy.obj:
            return
        old, source = self._reused(copy), copy.model if copy.key == ITSELF else None
        if old and (source is None or objects.can_follow(old, source)):
            self._journal.discard([old.data] if old.type == "MESH" else [])
            self._journal.set(old, "data", copy.data)
            self._reused_copies.add(old)
            copy.obj = old
        else:
            copy.obj = objects.new_copy(self._journal, copy.name, copy.data, source)

    def _place(self) -> None:
        journal = self._journal
        placed = {(c.sources[0], c.key): c for c in self.copies if c.model}
        for copy in placed.values():
            obj, source, part = copy.obj, copy.sources[0], copy.part
            assert part
            objects.take_properties(journal, obj, copy.model, source)
            if copy.key == ITSELF:
                above = placed.get((source.parent, ITSELF))
                objects.take_place(
                    journal,
                    obj,
                    source,
                    above.obj if above else self._root(source),
                    rigged=copy.is_rigged,
                )
                objects.take_stacks(journal, obj, source, rigged=copy.is_rigged)
            else:
                parent = placed.get((source, part.parent)) or placed.get((source, ITSELF))
                matrix = parent.part.matrix if parent and parent.part else np.eye(4)
                objects.hang(journal, obj, part.matrix, parent.obj if parent else None, matrix)
            if "hide_render" in obj.get(HIDDEN, ()):
                journal.set_field(obj, HIDDEN, "hide_render", self._is_unrendered(copy))
            else:
                journal.set(obj, "hide_render", self._is_unrendered(copy))

    def _root(self, child: bpy.types.Object) -> bpy.types.Object | None:
        """The copy that an earlier bake made of its parent, if it stands where the parent does."""
        parents = self._layout.copies_of.get(child.parent, ())
        roots = (c for c in parents if c not in self._old and copies.key_of(c) == ITSELF)
        return next((copy for copy in roots if is_at(copy, child.parent)), None)

    def _take_names(self, made: Sequence[Copy], left_over: Sequence[bpy.types.Object]) -> None:
        """A copy that is about to be deleted must not keep a new one from having its name."""
        for obj in left_over if made else ():
            self._journal.set(obj, "name", f"Vertex AO {obj.session_uid}")
        for copy in made if left_over else ():
            self._journal.set(copy.obj, "name", objects.name_for(copy.name))

    def _record(self) -> None:
        siblings = Counter(source for copy in self.copies for source in copy.sources)
        inspector, settings = Inspector(), self._settings
        for copy in self.copies:
            record = {
                "sources": copy.sources,
                "key": copy.key,
                "siblings": [siblings[source] for source in copy.sources],
                "join": settings.join,
                "pose": settings.pose,
                "beside": copy.obj.get(COPY, {}).get("beside", ""),
            }
            self._journal.set_custom(
                copy.obj, COPY, record | copy.record | inspector.stamp(copy.obj)
            )

    def _tone_frozen(self) -> None:
        carried: dict[tuple[str, str], dict[bpy.types.Object, Record]] = defaultdict(dict)
        for copy in self.copies:
            for record, _ in copy.start.owed if copy.start else ():
                if record.frozen:
                    carried[record.bake, record.attribute][copy.obj] = record
        for baked in carried.values():
            set_tone(baked, {})

    def _new_holder(self) -> bpy.types.Collection:
        holder = self._journal.new(bpy.data.collections.new(HOLDER_NAME))
        holder[COLLECTION] = {}
        holder.hide_viewport = holder.hide_render = not self._layout.shows_copies
        self._layout.scene.collection.children.link(holder)
        return holder


def _inherited_states(start: Start, added: Counter[str]) -> dict[str, State]:
    """A frozen bake is not owed, but is out of date as soon as it is unfrozen."""
    return {
        record.bake: state._replace(
            added=added[record.bake],
            stamp=state.stamp if record.frozen else records.OWED,
            rough=state.rough or record.frozen,
        )
        for record, state in start.owed
    }


def _needed_beside(all_copies: Sequence[Copy], joined: Container[Copy]) -> list[Copy]:
    """The copies that stay objects. An Empty is not kept merely to hold parts that were joined."""
    left = [copy for copy in all_copies if copy not in joined]
    emptied = {copy.sources[0] for copy in all_copies if copy in joined}
    emptied -= {copy.sources[0] for copy in left if copy.key != ITSELF}
    return [copy for copy in left if copy.data or copy.sources[0] not in emptied]
