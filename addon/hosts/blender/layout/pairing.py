"""Pairs a scene's copies with their sources, and says which of the two a bake takes.

A copy follows its source, and a bake then reads the source, whichever side shows. A copy that no
Update would make again stands in for its source instead.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Container, Iterable, MutableMapping
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ....model.roles import is_helper
from ..data import records
from ..data.records import Record, State
from ..data.roles import why_never_baked
from ..data.view_layer import layer_objects
from . import copies
from .copies import COLLECTION, COPY
from .edits import Inspector
from .visibility import Switches

Objects = frozenset[bpy.types.Object]


@dataclass(frozen=True, eq=False)
class View:
    """The scene as a bake takes it, in which each thing is there once."""

    layout: Layout
    objects: list[bpy.types.Object]  # of the view layer, hidden or not
    visible: set[bpy.types.Object]
    rendered: set[bpy.types.Object]
    stand_ins: Objects
    absent: set[bpy.types.Object]  # the other side of each pair


class Layout:
    """One look at the current scene. Drop it before anything changes."""

    def __init__(self, verdicts: MutableMapping[int, bool] | None = None) -> None:
        """`verdicts` has, by session_uid, whether a copy is edited, where that is known."""
        self.scene = scene = bpy.context.scene
        self.holder = holder = copies.holder_of(scene)
        self._verdicts = {} if verdicts is None else verdicts
        self._bakes: dict[bpy.types.Object, list[tuple[Record, State]]] = {}
        self._inspector = Inspector()
        self._views: dict[tuple[Objects, Objects], View] = {}
        self._in_scene = dict.fromkeys(scene.objects)
        self.in_holder = dict.fromkeys(holder.all_objects if holder else ())
        self.objects = list(self._in_scene | self.in_holder)
        recorded = [obj for obj in self.objects if COPY in obj]
        paired = copies.originals(obj for obj in recorded if not copies.is_linked(obj))
        self.sources_of: dict[bpy.types.Object, list[bpy.types.Object]] = {}
        self.copies_of: dict[bpy.types.Object, list[bpy.types.Object]] = defaultdict(list)
        self.strangers = [o for o in recorded if o not in paired and not copies.is_linked(o)]
        for copy, sources in paired.items():
            self._pair(copy, sources)
        self.copies_of = dict(self.copies_of)
        self.marks = copies.marks_of([*self.objects, *self.copies_of], holder)
        if any(map(copies.is_linked, recorded)):  # a library's copies show for its own layout
            self.marks = {o: m for o, m in self.marks.items() if not self._is_from_library(o)}
        self.shows_copies = bool(self.sources_of and copies.side_shown(scene))
        for source in self.copies_of if self.shows_copies else ():
            if source.override_library and "sources" not in (holder[COLLECTION] if holder else ()):
                self.marks.setdefault(source, {"hide_viewport": False, "hide_render": False})
        self.visibility = Switches(self.marks, holder)

    def _pair(self, copy: bpy.types.Object, sources: list[bpy.types.Object]) -> None:
        living = [each for each in sources if self._is_in_a_scene(each)]
        if not living and (copy not in self.in_holder or self.is_edited(copy)):
            self.strangers.append(copy)
        elif copy in self.in_holder or any(each in self._in_scene for each in living):
            self.sources_of[copy] = living
            for source in living:
                self.copies_of[source].append(copy)

    def _is_in_a_scene(self, obj: bpy.types.Object) -> bool:
        return obj in self._in_scene or obj in self._in_any_scene

    @functools.cached_property
    def _in_any_scene(self) -> set[bpy.types.Object]:
        return {obj for scene in bpy.data.scenes for obj in scene.objects}

    def _is_from_library(self, obj: bpy.types.Object) -> bool:
        return copies.is_linked(obj) and copies.HIDDEN in obj and obj not in self.copies_of

    @functools.cached_property
    def dropped(self) -> Objects:
        """The sources whose copies the artist has deleted, or joined to another."""
        listed = copies.listed(self.holder, "sources") if self.sources_of else ()
        return frozenset(o for o in listed if o not in self.copies_of and self._is_in_a_scene(o))

    def bakes_of(self, obj: bpy.types.Object) -> list[tuple[Record, State]]:
        if obj not in self._bakes:
            self._bakes[obj] = records.bakes_of(obj)
        return self._bakes[obj]

    def take_as_frozen(self, bakes: Container[str]) -> None:
        """For a bake that is going to freeze these, once it has succeeded."""
        for obj in self.objects if bakes else ():
            self._bakes[obj] = [
                (record._replace(frozen=True) if record.bake in bakes else record, state)
                for record, state in self.bakes_of(obj)
            ]

    def is_edited(self, copy: bpy.types.Object) -> bool:
        if (uid := copy.session_uid) not in self._verdicts:
            self._verdicts[uid] = self._inspector.is_edited(copy)
        return self._verdicts[uid]

    @functools.cached_property
    def edited(self) -> Objects:
        """The copies that the artist has edited, or of whose source another copy is deleted."""
        return frozenset(c for c in self.sources_of if self.is_edited(c) or self._lacks_sibling(c))

    def _lacks_sibling(self, copy: bpy.types.Object) -> bool:
        record = copy[COPY]
        pairs = zip(record["sources"], record.get("siblings", ()), strict=False)
        return any(0 < len(self.copies_of.get(source, ())) < count for source, count in pairs)

    @functools.cached_property
    def kept(self) -> Objects:
        """The copies that no bake makes again, since the artist has edited or hidden one."""
        layer = bpy.context.view_layer
        hidden = (c for c in self.sources_of if not self.visibility.is_enabled(c, layer))
        return self.bound_to([*self.edited, *hidden])

    @functools.cached_property
    def stand_ins(self) -> Objects:
        """The copies that cast in place of their sources: those that are kept or have no bake."""
        baked = {copy for copy in self.sources_of if self.bakes_of(copy)}
        cleared = [
            siblings[0]
            for source, siblings in self.copies_of.items()
            if baked.isdisjoint(siblings) and not self.is_helper(source)
        ]
        return self.kept | self.bound_to(cleared)

    def bound_to(self, some: Iterable[bpy.types.Object]) -> Objects:
        """These copies, the other copies of their sources, and the children of any that moved."""
        found, seen = set(some), set()
        pending = list(found)
        for copy in pending:
            sources = [source for source in self.sources_of[copy] if source not in seen]
            seen.update(sources)
            bound = [other for source in sources for other in self.copies_of[source]]
            if copy in self._children and sources and not is_at(copy, sources[0]):
                bound += self._children[copy]
            pending += [each for each in dict.fromkeys(bound) if each not in found]
            found.update(bound)
        return frozenset(found)

    def with_joined(self, sources: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
        """These sources, all that are in a joined copy with one, and their collision hulls."""
        found = list(dict.fromkeys(sources))
        listed, seen = set(found), set()
        for source in found:
            fresh = [copy for copy in self.copies_of.get(source, ()) if copy not in seen]
            seen.update(fresh)
            more = [other for copy in fresh for other in self.sources_of[copy]]
            more += self.helpers.get(source, ()) if source in self.copies_of else ()
            found += [each for each in dict.fromkeys(more) if each not in listed]
            listed.update(more)
        return found

    @functools.cached_property
    def _children(self) -> dict[bpy.types.Object, list[bpy.types.Object]]:
        found = defaultdict(list)
        for copy in self.sources_of:
            found[copy.parent].append(copy)
        return dict(found)

    def is_helper(self, source: bpy.types.Object) -> bool:
        """Whether it is a collision hull or the like, which has a copy because its parent has."""
        return is_helper(source.name) and source.parent in self.copies_of

    @functools.cached_property
    def helpers(self) -> dict[bpy.types.Object, list[bpy.types.Object]]:
        """For each source, the collision hulls that hang from it and are copied along with it."""
        found = defaultdict(list)
        for obj in self._in_scene:
            if obj.parent and obj.type == "MESH" and self.is_helper(obj) and COPY not in obj:
                made = self.copies_of.get(obj)
                is_new = not made and self.is_visible(obj) and obj not in self.dropped
                if is_new or (made and self.kept.isdisjoint(made)):
                    found[obj.parent].append(obj)
        return dict(found)

    def is_bakeable(self, source: bpy.types.Object) -> bool:
        if self.is_helper(source):
            return self.is_bakeable(source.parent)
        return not why_never_baked(source)

    @functools.cached_property
    def lapsed(self) -> Objects:
        """The copies that should go, since their sources are deleted or are never baked now."""
        gone = (
            c for c, sources in self.sources_of.items() if not any(map(self.is_bakeable, sources))
        )
        return frozenset(copy for copy in gone if copy not in self.kept)

    def is_visible(self, obj: bpy.types.Object) -> bool:
        """Whether an object shows when its side, the layout or the copies, does."""
        return obj in self._visible_if_shown if obj in self.marks else bool(obj.visible_get())

    @functools.cached_property
    def _visible_if_shown(self) -> set[bpy.types.Object]:
        layer, visibility = bpy.context.view_layer, self.visibility
        reached = visibility.in_shown_collections(layer).intersection(self.marks)
        return {obj for obj in reached if visibility.is_enabled(obj, layer)}

    def audience(self, source: bpy.types.Object) -> tuple[bool, ...]:
        """For each view layer of the file, whether it includes this object."""
        return tuple(source in each for each in self._layer_members)

    @functools.cached_property
    def _layer_members(self) -> list[set[bpy.types.Object]]:
        layers = (layer for scene in bpy.data.scenes for layer in scene.view_layers)
        return [self.visibility.in_included_collections(layer) for layer in layers]

    def has_visible_source(self, copy: bpy.types.Object) -> bool:
        return any(map(self.is_visible, self.sources_of[copy]))

    def set_aside(self) -> set[bpy.types.Object]:
        """The side that does not show, which is not exported."""
        side = [*self.marks.keys() - self.sources_of] if self.shows_copies else self.sources_of
        return {obj for obj in side if not obj.visible_get()}

    def view(self, stand_ins: Objects, *, of_copies: bool, present: Objects = frozenset()) -> View:
        """`of_copies` is the copies' side, which lacks the dropped sources but those `present`."""
        dropped = self.dropped - present if present else self.dropped
        key = stand_ins, dropped if of_copies else frozenset()
        if key not in self._views:
            self._views[key] = self._view(*key)
        return self._views[key]

    def view_as_shown(self) -> View:
        """What shows, copy or not."""
        objects = layer_objects()
        visible = {obj for obj in objects if obj.visible_get()}
        rendered = self.visibility.in_rendered_collections(bpy.context.view_layer)
        absent = self.set_aside()
        rendered = {obj for obj in rendered - absent if not obj.hide_render}
        present = [obj for obj in objects if obj not in absent]
        return View(self, present, visible, rendered, frozenset(), absent)

    def side(self, *, of_copies: bool = False) -> View:
        """The side that shows, or that of the copies even while the layout does."""
        of_copies = of_copies or self.shows_copies
        return self.view(self.stand_ins if of_copies else frozenset(), of_copies=of_copies)

    def _view(self, stand_ins: Objects, dropped: Objects) -> View:
        layer, visibility = bpy.context.view_layer, self.visibility
        replaced = {source for copy in stand_ins for source in self.sources_of[copy]}
        replaced |= dropped
        if self.shows_copies:  # what the artist has unhidden by hand is there as well
            replaced = {source for source in replaced if not source.visible_get()}
        absent = replaced | (self.sources_of.keys() - stand_ins)
        included = visibility.in_included_collections(layer)
        objects = [o for o in self.objects if o in included and o not in self.sources_of]
        visible = set(filter(self.is_visible, objects))
        rendered = visibility.in_rendered_collections(layer) - self.sources_of.keys()
        for copy in (each for each in self.sources_of if each in stand_ins):
            objects.append(copy)
            sources = self.sources_of[copy]
            if self.shows_copies and copy not in self.marks:
                shows = copy.visible_get()
            else:
                shows = visibility.is_enabled(copy, layer)
            if shows and not visible.isdisjoint(sources):
                visible.add(copy)
            if not rendered.isdisjoint(sources):
                rendered.add(copy)
        rendered = {obj for obj in rendered - absent if not visibility.flags(obj)[1]}
        objects = [obj for obj in objects if obj not in absent]
        return View(self, objects, visible - absent, rendered, stand_ins, absent)


def world_matrix(obj: bpy.types.Object) -> Matrix:
    """Blender does not keep `matrix_world` current on a disabled object."""
    if obj.parent is None:
        return obj.matrix_basis.copy()
    if obj.parent_type != "OBJECT" or obj.constraints:
        return obj.matrix_world.copy()
    return world_matrix(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis


def is_at(copy: bpy.types.Object, source: bpy.types.Object) -> bool:
    return bool(np.allclose(world_matrix(copy), world_matrix(source), atol=1e-6))
