"""Put a bake's values on the meshes: the only step that changes the user's data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import bpy

from ....model.geometry import Doubles, Floats
from ....model.remarks import AVERAGED, OTHER_USER, Remark, Remarks
from ....model.settings import Settings
from ..data import attributes, authorship, destinations, records
from ..data.hidden import HiddenFields
from ..data.journal import Journal
from ..data.meshes import Flags
from ..data.paint import PAINT_KEPT
from ..data.records import Record
from ..data.weights import vertex_weights
from ..read.materials.colorings import colored_meshes
from ..select.cutters import cutters_of
from .raw_values import RawValues
from .snapshots import keep_values

# KhronosGroup/glTF-Blender-IO#2731
_GLTF_WHITENS = (5, 2, 0) <= bpy.app.version < (5, 2, 6)
SECOND_ATTRIBUTE = Remark(
    "second_attribute",
    "a second color attribute was added, and this Blender's own glTF export can then turn the "
    "first one white",
    "Use File > Export > Vertex AO, which keeps both",
)
_SPLIT = Remark("split", "given a mesh of its own")
_CUTTER = Remark("cutter", "a Boolean cutter, given a white attribute so that no cut is black")


class MeshValues(NamedTuple):
    obj: bpy.types.Object
    values: Floats  # (corners of the object's own mesh, channels)
    selected: Flags | None
    weights: Floats | None = None  # of the mask, where the mesh has no vertex groups
    is_copy: bool = False  # only copies that get the same values share its mesh
    model: tuple[bpy.types.Object, Doubles] | None = None  # of a new copy, with its matrix


class Written(NamedTuple):
    attribute: str
    range: tuple[float, float]


class Terms(NamedTuple):
    """How a bake is written."""

    record: Record  # with the settings
    member_settings: Mapping[int, Settings]  # by session_uid, where an object keeps its own
    same_faces: Container[int]  # objects that are written only where they have raw values
    spares_paint: bool  # what the user has painted over an earlier bake stays


def write(
    results: Sequence[MeshValues], terms: Terms, notes: Remarks, journal: Journal
) -> dict[bpy.types.Object, Written]:
    settings = terms.record.settings
    groups = _grouped(results, settings)
    sources = [group[0].obj.data for group in groups]
    masks = vertex_weights(sources, settings.mask) if settings.mask else [None] * len(sources)
    firsts = {g[0].obj: terms.member_settings.get(g[0].obj.session_uid, settings) for g in groups}
    colored = colored_meshes(firsts, {each.obj: each.model for each in results if each.model})
    written, pending = {}, []
    for group, mesh, weights in zip(groups, sources, masks, strict=True):
        obj, values, selected, given, *_ = group[0]
        its_settings = firsts[obj]
        keep_values(journal, destinations.target(mesh, its_settings))
        raw = RawValues.on(
            mesh, its_settings, values, selected, weights if given is None else given
        )
        if obj.session_uid in terms.same_faces:
            raw.keep_to_stored(mesh, its_settings)
        if terms.spares_paint:
            raw.spare_paint(mesh, its_settings)
        colors = raw.current(mesh, its_settings)
        outcome = Written(raw.attribute, raw.apply(colors, mesh, its_settings, colored.get(obj)))
        written.update({result.obj: outcome for result in group})
        pending.append((group, its_settings, raw, colors))

    if settings.shared == "SPLIT":
        _split([result.obj for result in results if not result.is_copy], notes, journal)
    else:
        _note_sharing([each for each in groups if not each[0].is_copy], settings, notes)
    for group, its_settings, raw, colors in pending:
        mesh = group[0].obj.data
        adds_second = mesh.color_attributes and raw.attribute not in mesh.color_attributes
        if adds_second and settings.destination == "COLOR" and _GLTF_WHITENS:
            notes.add(SECOND_ATTRIBUTE, *(result.obj.name for result in group))
        # Modifiers blend weights and UVs otherwise than their marks, which only looks like paint.
        is_derived = group[0].model is not None and settings.destination != "COLOR"
        if raw.store(colors, mesh, its_settings) and not is_derived:
            notes.add(PAINT_KEPT, *(result.obj.name for result in group))
        record = terms.record._replace(settings=its_settings)
        records.keep(HiddenFields(mesh, raw.attribute), record, raw.values, raw.selected)
    for obj, outcome in written.items():
        _whiten_cutters(obj, outcome.attribute, notes, journal)
    return written


def _grouped(results: Sequence[MeshValues], settings: Settings) -> list[list[MeshValues]]:
    """The results that end up on one mesh. The job has given them the same values."""
    groups = defaultdict(list)
    for result in results:
        splits = settings.shared == "SPLIT" and not result.is_copy
        groups[result.obj if splits else result.obj.data].append(result)
    return list(groups.values())


def _other_users(baked: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    shared = {obj.data for obj in baked if obj.data.users > 1}
    if not shared:
        return []
    written = set(baked)
    return [obj for obj in bpy.data.objects if obj.data in shared and obj not in written]


def _split(baked: Sequence[bpy.types.Object], notes: Remarks, journal: Journal) -> None:
    taken = {obj.data for obj in _other_users(baked)}
    for obj in baked:
        if obj.data in taken:
            journal.set(obj, "data", journal.new(obj.data.copy()))
            notes.add(_SPLIT, obj.name)
        taken.add(obj.data)


def _note_sharing(
    groups: Sequence[Sequence[MeshValues]], settings: Settings, notes: Remarks
) -> None:
    for group in groups:
        if len(group) > 1 and settings.shared == "AVERAGE":
            notes.add(AVERAGED, *(result.obj.name for result in group))
    for obj in _other_users([result.obj for group in groups for result in group]):
        notes.add(OTHER_USER, obj.name)


def _whiten_cutters(obj: bpy.types.Object, name: str, notes: Remarks, journal: Journal) -> None:
    """A cut takes its colours from the cutter, and is black if that lacks the attribute."""
    for cutter in cutters_of(obj):
        mesh = cutter.data
        destination = destinations.named(obj.data, name).on(mesh)
        if destination.exists or mesh.is_editmode:
            continue
        if attributes.why_read_only(mesh) or destination.why_refused(cutter):
            continue
        keep_values(journal, destination)
        authorship.create(destination, 1)
        notes.add(_CUTTER, cutter.name)
