"""The format of a stored bake.

A mesh holds a `Record` for each channel that a bake wrote, and the raw values in hidden fields. An
object holds a `State` for each bake that it belongs to. So duplicating, appending and undoing carry
them along, and nothing else in the file names an object. Both are JSON in a property of bytes,
which no exporter writes.
"""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....model.geometry import Floats
from ....model.maps import MAPS, letters_of
from ....model.settings import DECLARATIONS, TONE, Settings
from . import authorship, destinations, id_properties
from .destinations import Destination
from .hidden import HiddenFields
from .journal import Changes
from .meshes import Flags

PROPERTY = "vertex_ao_bakes"
OWED = "owed"  # the stamp of a copy's state until a bake is repeated on its new mesh
_VERSION = "1"  # the key in that group. What a later format stores beside it is left alone.
_FIELD = "raw."
_LEAST = np.float32(1e-30)  # is stored for 0, which stands for an element that has no value


class Record(NamedTuple):
    bake: str  # the same on all meshes that were baked together
    stamp: str  # of this write. An object whose state has another did not take part in it.
    settings: Settings  # as they were given, and so with a distance of 0 if that was automatic
    attribute: str = ""  # that was written
    frozen: bool = False  # it is never out of date, and no Update repeats it

    def destination(self, mesh: bpy.types.Mesh) -> Destination:
        return destinations.of(mesh, self.attribute, self.settings)


class State(NamedTuple):
    """An object that only cast, as one of the selected, has the defaults."""

    stamp: str = ""
    digest: int = 0  # of the object and of all within its reach
    distance: float = 0.0  # that was used
    reserved: bool = False  # keeps the places of the fields after it
    rough: bool = False  # the values are Live's first guess, or an outdated copy has shaded them
    bent: bool = False  # its border was pinned to a neighbour that was itself out of date
    added: int = 0  # triangles of detail
    users: int = 0  # of its mesh, that gave the result together; 0 if that is not known
    source: bool = False  # it has copies in this bake, which hold the result for it
    lighting: tuple[int, ...] = ()  # checksums of the lamps and of the world, where those count
    glow: int = 0  # a checksum of the glowing materials, wherever and however often they are used


def records_of(mesh: bpy.types.Mesh) -> list[Record]:
    """The mesh's records whose attribute is still there, with that attribute's present name."""
    found = []
    for record in _parsed_records(_read(mesh)):
        if name := _present_name(mesh, record):
            found.append(record if name == record.attribute else record._replace(attribute=name))
    return found


def bakes_in(mesh: bpy.types.Mesh, attribute: str) -> list[Settings]:
    """The settings of the stored bakes that have channels of this attribute."""
    return [each.settings for each in records_of(mesh) if each.attribute == attribute]


def set_record(mesh: bpy.types.Mesh, record: Record) -> None:
    """Add a record to the mesh, in place of those that had any of its channels."""
    others = _apart_from(mesh, record.attribute, letters_of(record.settings))
    set_records(mesh, [*others, record])


def set_records(mesh: bpy.types.Mesh, records: Iterable[Record]) -> None:
    _write(mesh, _records_text(tuple(records)))


def is_displaced(record: Record, attribute: str, letters: str) -> bool:
    """Whether a write to these channels of this attribute takes any of the record's."""
    return record.attribute == attribute and not set(letters).isdisjoint(
        letters_of(record.settings)
    )


def states_of(obj: bpy.types.Object) -> Mapping[str, State]:
    """The object's state in each stored bake, by the name of the bake."""
    return _parsed_states(_read(obj))


def set_states(obj: bpy.types.Object, states: Mapping[str, State]) -> None:
    _write(obj, json.dumps(states).encode() if states else b"")


def bakes_of(obj: bpy.types.Object) -> list[tuple[Record, State]]:
    """The bakes whose result the object holds, the latest last."""
    states = states_of(obj)
    if not states or obj.type != "MESH" or obj.data.library:
        return []
    pairs = ((record, states.get(record.bake)) for record in records_of(obj.data))
    return [
        (record, state) for record, state in pairs if state and state.stamp and not state.source
    ]


def is_baked(obj: bpy.types.Object) -> bool:
    return bool(bakes_of(obj))


def add_states(obj: bpy.types.Object, states: Mapping[str, State], changes: Changes) -> None:
    keep_as_is(obj, changes)
    set_states(obj, {**states_of(obj), **states})


def is_owed(obj: bpy.types.Object) -> bool:
    return any(state.stamp == OWED for state in states_of(obj).values())


def copied_in(obj: bpy.types.Object) -> list[str]:
    """The bakes that have made copies of it, or of the object that it is a duplicate of."""
    return [bake for bake, state in states_of(obj).items() if state.source]


def forget_copies(source: bpy.types.Object, changes: Changes) -> None:
    """A bake that it had handed over to its copies is its own again."""
    if copied_in(source):
        keep_as_is(source, changes)
        kept = {bake: s for bake, s in states_of(source).items() if s.stamp or not s.source}
        set_states(source, {bake: each._replace(source=False) for bake, each in kept.items()})


def keep_as_is(block: bpy.types.ID, changes: Changes) -> None:
    """Have `changes` put the records of a mesh, or the states of an object, back."""
    changes.callback(_write, block, _read(block))


def keep(fields: HiddenFields, record: Record, values: Floats, selected: Flags | None) -> None:
    """Store a bake's raw values. Outside `selected`, those of the same bake and tone stay."""
    record, channel = record._replace(attribute=fields.attribute), letters_of(record.settings)
    stored = np.maximum(values, _LEAST)
    if selected is not None:
        goes_on = any(_look_of(each) == _look_of(record) for each in records_of(fields.mesh))
        old = raw_values(fields, record.settings) if goes_on else None
        stored = np.where(selected[:, None], stored, 0 if old is None else np.nan_to_num(old))
    for index, letter in enumerate(channel):
        if index < stored.shape[1]:
            fields.write(_FIELD + letter, stored[:, index])
        else:
            fields.remove(_FIELD + letter)
    set_record(fields.mesh, record)


def raw_values(fields: HiddenFields, settings: Settings) -> Floats | None:
    """A row for each element of the attribute, which is NaN where the bake gave no value."""
    letters = letters_of(settings)
    # A grey bake has one field. A joined mesh may have brought those of other bakes along.
    letters = letters if settings.pack or not MAPS[settings.map].is_gray else letters[0]
    columns = [each for letter in letters if (each := fields.read(_FIELD + letter)) is not None]
    if len(columns) < len(letters):
        return None
    values = np.stack(columns, axis=1)
    return np.where(values > 0, values, np.float32(np.nan))


def forget(fields: HiddenFields, letters: str) -> None:
    for letter in letters:
        fields.remove(_FIELD + letter)
    if _read(fields.mesh):
        set_records(fields.mesh, _apart_from(fields.mesh, fields.attribute, letters))


def _look_of(record: Record) -> list[object]:
    return [record.bake, *(getattr(record.settings, name) for name in TONE)]


def _apart_from(mesh: bpy.types.Mesh, attribute: str, letters: str) -> list[Record]:
    return [each for each in records_of(mesh) if not is_displaced(each, attribute, letters)]


def _present_name(mesh: bpy.types.Mesh, record: Record) -> str | None:
    attribute = record.attribute
    if attribute in (names := record.destination(mesh).siblings()):
        return attribute
    for name in () if mesh.is_editmode else names:
        fields = HiddenFields(mesh, name)
        if not fields.names() and authorship.mostly_baked_channels(fields.as_named(attribute)):
            return str(name)
    return None


def _read(block: bpy.types.ID) -> bytes:
    group = id_properties.read(block, PROPERTY)
    return bytes(group.get(_VERSION, b"")) if group else b""


def _write(block: bpy.types.ID, text: bytes) -> None:
    group = id_properties.read(block, PROPERTY)
    others = (
        {key: value for key, value in group.to_dict().items() if key != _VERSION} if group else {}
    )
    id_properties.write(block, PROPERTY, others | {_VERSION: text} if text else others or None)


@functools.lru_cache(maxsize=64)
def _records_text(records: tuple[Record, ...]) -> bytes:
    plain = [each._replace(settings=dataclasses.asdict(each.settings)) for each in records]  # type: ignore[arg-type]
    return json.dumps([each._asdict() for each in plain]).encode() if records else b""


@functools.lru_cache(maxsize=4096)
def _parsed_records(text: bytes) -> tuple[Record, ...]:
    def settings(given: Mapping[str, Any]) -> Settings:
        return Settings(**{name: given[name] for name in DECLARATIONS if name in given})

    entries = json.loads(text) if text else ()
    return tuple(Record(**each | {"settings": settings(each["settings"])}) for each in entries)


@functools.lru_cache(maxsize=65536)
def _parsed_states(text: bytes) -> Mapping[str, State]:
    states = {bake: State(*each) for bake, each in json.loads(text or "{}").items()}
    return {bake: each._replace(lighting=tuple(each.lighting)) for bake, each in states.items()}
