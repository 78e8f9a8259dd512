"""Makes, updates and removes copies, so that they match the layout that was baked."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np

from ....arrays.geometry import Floats, Shading
from ....arrays.maps import kind_of, letters_of, turned_normals
from ....arrays.settings import Settings
from ...read.gather import Gathered, Target
from ...read.parts import ITSELF, Part
from ...read.staging import outline_modifiers, staged
from ...read.weights import vertex_weights
from ...report import Fix
from ...select import copies
from ...select.copies import COLLECTION, COPY
from ...simulations import caches_kept
from .. import attributes
from ..results import Result
from . import edits, objects, switch
from .detail import DetailedMesh
from .joins import Member, join_by_material
from .meshes import Templates, agreeing
from .removal import ORPHAN_NOTE, remove_orphans

COLLECTION_NAME = "Baked Copies"
_EDITED = "edited by hand, so it was shaded as it is, and does not follow the layout"
_REPLACE = Fix("Replace with Fresh Copies", "object.replace_vertex_ao_copies")


class Baked(NamedTuple):
    target: Target
    shading: Shading


@dataclass(eq=False)
class Copy:
    """An object that the bake makes or updates."""

    sources: list[bpy.types.Object]
    key: str
    model: bpy.types.Object | None  # gives it its name and its properties; None if it is joined
    part: Part | None
    data: bpy.types.ID | None = None
    record: dict[str, object] = field(default_factory=dict)
    obj: bpy.types.Object = None

    @property
    def name(self) -> str:
        return str(self.model.name) if self.model else self.key


class Shaded(NamedTuple):
    """One mesh to write, and the copies that show it."""

    result: Result  # for the first of them
    copies: list[Copy]
    errors: Floats | None = None  # of each triangle
    added: int = 0  # triangles of detail


class Update:
    """Until `commit`, leaving its block takes back all that it has done."""

    def __init__(self, gathered: Gathered, settings: Settings, undo: ExitStack) -> None:
        self._gathered, self._settings, self._undo = gathered, settings, undo
        self._scene = bpy.context.scene
        self._living = {obj.session_uid: obj for obj in bpy.data.objects}
        self._existing = copies.copies_in(self._scene)
        self._made: list[bpy.types.ID] = []
        undo.callback(lambda: bpy.data.batch_remove(self._made))
        self._old_meshes: set[bpy.types.Mesh] = set()
        self._templates = Templates(self._made)
        self._shown: dict[bpy.types.Object, list[Part]] = {}
        self._alone: set[bpy.types.Object] = set()
        self._reusable: dict[tuple[bpy.types.Object | None, str], bpy.types.Object] = {}
        self.copies: list[Copy] = []

    def prepare(self, baked: Sequence[Baked], *, check: bool) -> list[Shaded]:
        """Give the copies their new meshes, which are then ready for the colours."""
        self._find_sources(check)
        self._make_templates()
        by_part: dict[Part | None, Copy] = {}
        for source, parts in self._shown.items():
            for part in parts:
                member = self._living[part.member]
                # An Empty takes the place of an object that shows only instances.
                data = member.data if member.type in {"LIGHT", "CAMERA", "LIGHT_PROBE"} else None
                data = self._templates.of.get(part, data if part.key != ITSELF else None)
                by_part[part] = Copy([source], part.key, member, part, data)
        alive = {by_part[t.part]: Baked(t, shading) for t, shading in baked if t.part in by_part}
        alive = {copy: self._with_detail(copy, each) for copy, each in alive.items()}
        joining = {c: each for c, each in alive.items() if self._settings.join and _may_join(c)}
        self.copies = _needed_beside(list(by_part.values()), joining)
        apart = {copy: each for copy, each in alive.items() if copy not in joining}
        return self._separate(list(apart), list(apart.values())) + self._join(joining)

    def commit(self) -> None:
        """Put the copies in their places, and remove those that are left over."""
        for copy in self.copies:
            self._attach(copy)
        self._undo.pop_all()
        collection = copies.collection_of(self._scene) or self._new_collection()
        existing = set(self._existing)
        for copy in self.copies:
            if copy.obj not in existing:
                collection.objects.link(copy.obj)
        self._arrange()
        objects.remove_unused(
            self._old_meshes | {each for each in self._made if isinstance(each, bpy.types.Mesh)}
        )
        self._remove_left_over()
        for copy in self.copies if self._gathered.replaced else ():  # their names are free now
            if copy.obj not in existing:
                copy.obj.name = objects.name_for(copy.name)
        for mesh, name in {
            c.obj.data: c.obj.name for c in self.copies if c.obj.type == "MESH"
        }.items():
            mesh.name = name
        edits.stamp(copy.obj for copy in self.copies)
        self._record_complete_kinds(collection)

    def show(self) -> None:
        """Hide the layout, once the block has ended."""
        rendered = switch.show_copies(self._scene)
        text = "instances without copies need it, so it is hidden only in the viewport"
        for obj in rendered:
            self._gathered.notes.add(text, obj.name)

    def names(self) -> tuple[str, ...]:
        return tuple(obj.name for obj in (*(copy.obj for copy in self.copies), *self._alone))

    def _find_sources(self, check: bool) -> None:
        gathered = self._gathered
        for uid, (name, parts) in gathered.sources.items():
            if uid in self._living and all(part.member in self._living for part in parts):
                self._shown[self._living[uid]] = parts
            else:
                gathered.skipped.add("deleted during the bake", name)
        affected = [copy for copy in self._existing if self._is_affected(copy)]
        self._alone = {copy for copy in affected if copy.session_uid in gathered.edited}
        known = gathered.edited | gathered.replaced
        late = edits.edited(c for c in affected if c.session_uid not in known) if check else []
        for source in copies.all_sources(late):
            if self._shown.pop(source, None) is not None:
                gathered.skipped.add("its copy was edited during the bake", source.name)
        for copy in affected:
            if copy in self._alone:
                gathered.notes.add(_EDITED, copy.name, fixes=[_REPLACE])
            elif self._is_affected(copy) and copy.session_uid not in gathered.replaced:
                source = None if copies.is_joined(copy) else copies.sources_of(copy)[0]
                self._reusable[source, copies.key_of(copy)] = copy

    def _is_affected(self, copy: bpy.types.Object) -> bool:
        return any(source in self._shown for source in copies.sources_of(copy))

    def _make_templates(self) -> None:
        with staged(list(self._shown), self._settings.pose):
            self._templates.make(self._shown, bpy.context.evaluated_depsgraph_get())
        for source, parts in list(self._shown.items()):
            if any(part.shape and part not in self._templates.of for part in parts):
                self._gathered.skipped.add("changed during the bake. Bake it again", source.name)
                del self._shown[source]

    def _with_detail(self, copy: Copy, baked: Baked) -> Baked:
        target, shading = baked
        if shading.detail is None:
            return baked
        detailed = DetailedMesh(copy.data, shading.detail)
        copy.data = detailed.build(
            self._made, weighted=bool(copy.model and copy.model.vertex_groups)
        )
        selected = None if target.selected is None else detailed.at_corners(target.selected)
        values = detailed.at_corners(shading.values, shading.detail.values)
        return Baked(replace(target, selected=selected), replace(shading, values=values))

    def _separate(self, made: Sequence[Copy], baked: Sequence[Baked]) -> list[Shaded]:
        states = {mesh: edits.mesh_state(mesh) for mesh in {copy.data for copy in made}}
        starts = [self._start_of(copy, states[copy.data]) for copy in made]
        values = [each.shading.values for each in baked]
        split = self._settings.shared == "SPLIT"
        shaded = []
        for group in agreeing(range(len(made)) if split else starts, values):
            first, mesh = group[0], starts[group[0]].copy()
            self._made.append(mesh)
            for index in group:
                made[index].data = mesh
            self._attach(made[first])
            result = Result(made[first].obj, values[first], baked[first].target.selected)
            shading = baked[first].shading
            added = shading.detail.added if shading.detail else 0
            shaded.append(Shaded(result, [made[i] for i in group], shading.errors, added))
        return shaded

    def _join(self, joining: Mapping[Copy, Baked]) -> list[Shaded]:
        parts, mask = list(joining), self._settings.mask
        templates = list({copy.data: None for copy in parts})
        weights = dict(zip(templates, vertex_weights(templates, mask), strict=True)) if mask else {}
        members = [
            Member(
                c.data,
                c.part.matrix,
                self._in_world(shading.values, c.part),
                target.selected,
                weights.get(c.data),
            )
            for c, (target, shading) in joining.items()
            if c.part
        ]
        shaded = []
        for joined in join_by_material(members, self._made):
            keys = defaultdict(list)
            for index in joined.members:
                keys[parts[index].sources[0]].append(parts[index].key)
            name = joined.material.name if joined.material else "Joined"
            copy = Copy(list(keys), name, None, None, joined.mesh)
            if (start := self._start_of(copy, edits.mesh_state(joined.mesh))) != joined.mesh:
                copy.data = start.copy()
                self._made.append(copy.data)
            copy.record["parts"] = [copies.KEY_SEPARATOR.join(own) for own in keys.values()]
            self._attach(copy)
            self.copies.append(copy)
            result = Result(copy.obj, joined.values, joined.selected, joined.weights)
            shaded.append(Shaded(result, [copy]))
        return shaded

    def _in_world(self, values: Floats, part: Part) -> Floats:
        is_direction = kind_of(self._settings) == "BENT_NORMAL"
        return turned_normals(values, part.matrix) if is_direction else values

    def _start_of(self, copy: Copy, state: str) -> bpy.types.Mesh:
        """The mesh to write on: the copy's present one, if it holds a bake that this one spares."""
        settings, template = self._settings, copy.data
        assert template
        output = f"{attributes.target_name(template, settings)}/{letters_of(settings)}"
        copy.record = {"template": state, "outputs": {output: True}}
        old = self._old(copy)
        spared = set(old[COPY].get("outputs", ())) if old else set()
        spared -= set() if settings.only_selected else {output}
        if not old or not spared:
            return template
        same = len(old.data.loops) == len(template.loops) and old[COPY]["template"] == state
        if same and old.data.materials[:] == template.materials[:]:
            copy.record["outputs"] = dict.fromkeys([*spared, output], True)
            return old.data
        text = "its mesh changed, so the bakes in its other channels are gone. Bake them again"
        self._gathered.notes.add(text, old.name)
        return template

    def _old(self, copy: Copy) -> bpy.types.Object | None:
        old = self._reusable.get((copy.sources[0] if copy.model else None, copy.key))
        return old if old and type(old.data) is type(copy.data) else None

    def _attach(self, copy: Copy) -> None:
        """Find or make the object, and give it its data."""
        if copy.obj:
            return
        if old := self._old(copy):
            if old.data != copy.data:
                self._undo.callback(setattr, old, "data", old.data)
                if old.type == "MESH":
                    self._old_meshes.add(old.data)
                old.data = copy.data
            copy.obj = old
        else:
            source = copy.model if copy.key == ITSELF else None
            copy.obj = objects.new_copy(copy.name, copy.data, source)
            self._made.append(copy.obj)

    def _arrange(self) -> None:
        placed = {(c.sources[0], c.key): c for c in self.copies if c.model}
        roots = {source: copy.obj for (source, key), copy in placed.items() if key == ITSELF}
        for other in self._existing:
            if not copies.is_joined(other) and copies.key_of(other) == ITSELF:
                for source in copies.sources_of(other):
                    if source not in self._shown or other in self._alone:
                        roots.setdefault(source, other)
        for copy in self.copies:
            obj, source, part = copy.obj, copy.sources[0], copy.part
            objects.take_properties(obj, copy.model)
            if part and copy.key == ITSELF:
                objects.take_place(obj, source, roots.get(source.parent))
                objects.take_outlines(obj, source)
            elif part:
                parent = placed.get((source, part.parent)) or placed.get((source, ITSELF))
                above = parent.part.matrix if parent and parent.part else np.eye(4)
                objects.hang(obj, part.matrix, parent.obj if parent else None, above)
            hidden = bool(part and (source.hide_render or not part.rendered))
            if obj.hide_render != hidden:
                obj.hide_render = hidden
            obj[COPY] = {
                "id": uuid.uuid4().hex,
                "sources": copy.sources,
                "key": copy.key,
                **copy.record,
            }

    def _remove_left_over(self) -> None:
        current = {copy.obj for copy in self.copies} | self._alone
        others = [copy for copy in self._existing if copy not in current]
        replaced = [copy for copy in others if self._is_affected(copy)]
        orphans = remove_orphans(self._scene, set(others) - set(replaced))
        if orphans:
            self._gathered.notes.add(ORPHAN_NOTE, *orphans)
        objects.remove(replaced)

    def _new_collection(self) -> bpy.types.Collection:
        collection = bpy.data.collections.new(COLLECTION_NAME)
        collection[COLLECTION] = {}
        collection.hide_viewport = collection.hide_render = True  # until the layout is hidden
        self._scene.collection.children.link(collection)
        return collection

    def _record_complete_kinds(self, collection: bpy.types.Collection) -> None:
        sources = copies.all_sources(copies.copies_in(self._scene))
        kinds = copies.kinds(self._scene).items()
        collection[COLLECTION].pop("complete", None)
        if complete := [kind for kind, members in kinds if members and sources.issuperset(members)]:
            collection[COLLECTION]["complete"] = complete


def _may_join(copy: Copy) -> bool:
    """Levels of detail never show together, and what moves or has an outline must stay apart."""
    above = copy.sources[0]
    while above and not (above.animation_data or above.constraints or above.rigid_body):
        above = above.parent
    return not (above or (copy.part and copy.part.is_level) or outline_modifiers(copy.sources[0]))


def _needed_beside(all_copies: Sequence[Copy], joined: Container[Copy]) -> list[Copy]:
    """Those that stay objects. An Empty is not kept merely to hold parts that were joined."""
    left = [copy for copy in all_copies if copy not in joined]
    emptied = {copy.sources[0] for copy in all_copies if copy in joined}
    emptied -= {copy.sources[0] for copy in left if copy.key != ITSELF}
    return [copy for copy in left if copy.data or copy.sources[0] not in emptied]


@contextmanager
def updating(gathered: Gathered, settings: Settings) -> Iterator[Update]:
    with switch.layout_shown(), caches_kept(), ExitStack() as undo:
        yield Update(gathered, settings, undo)
