"""Carries a copy's other bakes, and Use in Material, over to the mesh that a bake gives it.

If the source is as it was, the copy's present mesh stays. Otherwise the new one gets the records of
the other bakes, which are then owed: the same operation repeats them before it ends. A frozen bake
brings its raw values along instead.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ....model.geometry import Doubles
from ....model.maps import letters_of
from ....model.settings import Settings
from ..data import authorship, destinations, meshes, records, wiring
from ..data.destinations import Destination
from ..data.hidden import HiddenFields
from ..data.journal import Journal
from ..data.records import Record, State
from ..data.shader_group import MESH_MARK
from ..layout.pairing import Layout
from ..stored import looks
from ..stored.freezing import NOTHING
from ..stored.looks import Look, SourceLooks
from . import frozen

Bakes = tuple[tuple[Record, State], ...]


class Start(NamedTuple):
    mesh: bpy.types.Mesh  # to duplicate and write on
    look: Look  # that it was made from
    owed: Bakes = ()
    is_lossy: bool = False  # a frozen bake has lost detail or parts on its way to this mesh


class _Heritage(NamedTuple):
    """What some old copies pass on."""

    bakes: Bakes
    model: bpy.types.Mesh | None  # one of their meshes


class Carrier:
    """`models` gives each source that has no copies yet the one that it takes after."""

    def __init__(
        self,
        journal: Journal,
        layout: Layout,
        settings: Settings,
        source_looks: SourceLooks,
        models: Mapping[bpy.types.Object, bpy.types.Object],
    ) -> None:
        self._journal, self._layout, self._settings = journal, layout, settings
        self._look_of, self._models = source_looks.reader(), models
        self._heritages: dict[tuple[bpy.types.Object, ...], _Heritage] = {}
        self._formers = frozen.Formers(layout)
        self._meshes: dict[Hashable, bpy.types.Mesh] = {}

    def start(
        self,
        template: bpy.types.Mesh,
        sources: Sequence[bpy.types.Object],
        old: bpy.types.Object,
        matrix: Doubles,
    ) -> Start:
        """The mesh on which the copy of these sources, at `matrix`, is baked.

        `old` is its last copy, or None.
        """
        settings, look = self._settings, self._look_of(sources)
        bakes, model = _heritage_of([old]) if old else self._heritage_of_sources(sources)
        if model is None:
            return Start(template, look)
        name, letters = destinations.target(model, settings).name, letters_of(settings)
        outputs = {(record.attribute, letters_of(record.settings)) for record, _ in bakes}
        # A bake of the selected faces spares the others, and is repeated on the same faces.
        written = [*(record for record, _ in bakes), Record("", "", settings, name)]
        partial = {each.attribute: each for each in written if each.settings.only_selected}
        is_needed = partial or not outputs <= {(name, letters)}
        if old and is_needed and (before := self._look_if_current(old, template, look, name)):
            return Start(old.data, before)
        owed = tuple(each for each in bakes if not records.is_displaced(each[0], name, letters))
        kept = partial if old and meshes.has_same_corners(old.data, template) else {}
        if not owed and not kept and MESH_MARK not in model:
            return Start(template, look)
        records_key = (record._replace(stamp="") for record, _ in owed)
        carried = [record for record, _ in owed if record.frozen]
        formers = self._formers.of(template, sources, old, matrix) if carried else []
        places = ((mesh, at.tobytes()) for mesh, at in formers)
        key = template, *records_key, MESH_MARK in model, model if kept else None, *places
        if key not in self._meshes:
            self._meshes[key] = mesh = self._with_heritage(template, owed, model, name)
            for record in kept.values():
                if (destination := record.destination(model)).exists:
                    _take_destination(mesh, destination)
            for record in carried:
                frozen.carry(record, formers, mesh)
        is_lossy = bool(carried) and self._formers.are_lossy(formers, template, sources)
        return Start(self._meshes[key], look, owed, is_lossy)

    def start_as_is(self, sources: Sequence[bpy.types.Object], old: bpy.types.Object) -> Start:
        """For a copy that keeps the triangles of its frozen bake."""
        name = destinations.target(old.data, self._settings).name
        others = (
            each
            for each in records.bakes_of(old)
            if not records.is_displaced(each[0], name, letters_of(self._settings))
        )
        return Start(old.data, self._look_of(sources), tuple(others))

    def _heritage_of_sources(self, sources: Sequence[bpy.types.Object]) -> _Heritage:
        key = tuple(self._models.get(source, source) for source in sources)
        if key not in self._heritages:
            old = {copy: None for each in key for copy in self._layout.copies_of.get(each, ())}
            self._heritages[key] = _heritage_of(list(old))
        return self._heritages[key]

    def _look_if_current(
        self, old: bpy.types.Object, template: bpy.types.Mesh, look: Look, name: str
    ) -> Look | None:
        """The look that its mesh was made from, if a new mesh would be no different."""
        if self._settings.adds_detail:
            return None
        written = [record for record, _ in records.bakes_of(old)]
        covered = looks.channels_of([*written, Record("", "", self._settings, name)])
        before = looks.recorded(old)
        now = {key: value for key, value in look.items() if key not in covered}
        fits = meshes.has_same_corners(old.data, template) and np.array_equal(
            meshes.positions(old.data), meshes.positions(template)
        )
        return before if fits and before and not looks.differs(now, before) else None

    def _with_heritage(
        self, template: bpy.types.Mesh, owed: Bakes, model: bpy.types.Mesh, name: str
    ) -> bpy.types.Mesh:
        mesh = self._journal.new(template.copy())
        wanted = {} if self._settings.attribute == NOTHING else {name: self._settings}
        wanted |= {each.attribute: each.settings for each, _ in owed}
        # In the old order, which decides the colour sets and UV sets of an export.
        for attribute in dict.fromkeys([*model.attributes.keys(), *wanted]) if owed else ():
            if (settings := wanted.get(attribute)) and attribute not in mesh.attributes:
                destination = destinations.of(mesh, attribute, settings)
                if not destination.exists:
                    authorship.create(destination, settings.starting_color)
        for record, _ in owed:
            records.set_record(mesh, record)
        if MESH_MARK in model:
            mesh[MESH_MARK] = model[MESH_MARK]
            # Use in Material gives a material to a mesh that has none.
            given = [
                each for each in model.materials[:1] if each and wiring.our_nodes(each.node_tree)
            ]
            for material in given if not mesh.materials else ():
                mesh.materials.append(material)
        return mesh


def _take_destination(mesh: bpy.types.Mesh, old: Destination) -> None:
    """Copy it from a mesh with the same corners, with its hidden fields and its records."""
    model, name, new = old.mesh, old.name, old.on(mesh)
    if not new.exists and name not in mesh.attributes:
        new.create(1)
    if not new.exists or new.domain != old.domain:
        return
    new.write(old.read())
    fields, given = HiddenFields(mesh, name), HiddenFields(model, name)
    for field in given.names():
        if (values := given.read(field)) is not None:
            fields.write(field, values)
    present = {(each.bake, each.attribute) for each in records.records_of(mesh)}
    for record in records.records_of(model):
        if record.attribute == name and (record.bake, name) not in present:
            records.set_record(mesh, record)


def _heritage_of(old: Sequence[bpy.types.Object]) -> _Heritage:
    found = {
        (record.attribute, letters_of(record.settings)): (record, state)
        for copy in old
        for record, state in records.bakes_of(copy)
    }
    shown = [copy.data for copy in old if copy.type == "MESH"]
    model = max(
        shown, key=lambda mesh: (MESH_MARK in mesh, len(mesh.color_attributes)), default=None
    )
    return _Heritage(tuple(found.values()), model)
