"""Keeps the paint that a bake replaces, and brings it back.

Each value has two places in hidden fields. The first paint that a bake replaced stays until it is
restored. Strokes that were painted over a bake go in the second place, and come back first.
"""

from __future__ import annotations

from collections.abc import Iterable

import bpy
import numpy as np

from ....model.errors import BakeError
from ....model.geometry import Floats
from ....model.maps import CHANNELS
from ....model.remarks import Fix, Remark, Remarks
from . import attributes, authorship, destinations, records
from .destinations import Destination
from .hidden import HiddenFields, is_hidden_field
from .meshes import Flags
from .modes import object_mode

PAINT_KEPT = Remark(
    "paint_kept",
    "the bake replaced paint, which the mesh keeps",
    "Restore Paint brings it back",
    (Fix("Restore Paint", "object.restore_vertex_ao_paint"),),
)
_OLDER_PAINT = Remark("older_paint", "it keeps older paint too", "Restore Paint again for that")

# For each place, the field of the values and the field that is 1 where there is a value.
_FIRST, _LATER = ("paint.", "has_paint."), ("stroke.", "has_stroke.")


def keeps_paint(attribute: str) -> bool:
    """Whether this is the name of a hidden field that holds paint."""
    return is_hidden_field(attribute) and any(
        f".{each[0]}" in attribute for each in (_FIRST, _LATER)
    )


def overwrite(
    destination: Destination, letters: str, colors: Floats, selected: Flags | None = None
) -> bool:
    """Write a bake's colours, which are new in these channels of the selected elements.

    Returns whether that replaced paint.
    """
    fields = authorship.fields_of(destination.mesh, destination.name)
    baked, painted = authorship.paint_of(fields, letters)
    written = np.ones((len(baked), 1), np.bool_) if selected is None else selected[:, None]
    if kept := bool((painted & written).any()):
        old = destination.read()[:, CHANNELS[letters]]
        # A stroke comes back in its own hue, even where one channel happens to equal the bake.
        replaced = (~baked | (painted.sum(axis=1, keepdims=True) > 1)) & written
        for index, letter in enumerate(letters):
            _keep(fields, letter, old[:, index], replaced[:, index])
    destination.write(colors)
    authorship.mark(fields, letters, None if selected is None else written, colors)
    return kept


def restore(objects: Iterable[bpy.types.Object]) -> tuple[tuple[str, ...], tuple[Remark, ...]]:
    """Return the names of the objects that have their paint back, and remarks on any of them.

    Raises BakeError if there is none.
    """
    remarks = Remarks()
    writable = []
    for obj in (each for each in objects if each.type == "MESH"):
        if reason := attributes.why_unwritable(obj):
            remarks.add(reason, obj.name)
        else:
            writable.append(obj)
    restored, unfinished = set(), set()
    with object_mode(writable, undoable=True):
        for mesh in {obj.data for obj in writable}:
            for name in destinations.all_names(mesh):
                fields = authorship.fields_of(mesh, name)
                if _restore(fields, _LATER) or _restore(fields, _FIRST):
                    restored.add(mesh)
                if _kept_channels(fields, _FIRST):
                    unfinished.add(mesh)
    if not restored:
        raise BakeError("No paint to restore", *remarks.frozen() or ["No bake has replaced any"])
    for obj in writable:
        if obj.data in unfinished:
            remarks.add(_OLDER_PAINT, obj.name)
    return tuple(obj.name for obj in writable if obj.data in restored), remarks.frozen()


def _keep(fields: HiddenFields, letter: str, values: Floats, replaced: Flags) -> None:
    taken = _read(fields, _FIRST, letter, len(values))[1]
    for place, flags in ((_FIRST, replaced & ~taken), (_LATER, replaced & taken)):
        if flags.any():
            before, present = _read(fields, place, letter, len(values))
            fields.write(place[0] + letter, np.where(flags, values, before))
            fields.write(place[1] + letter, (flags | present).astype(np.float32))


def _read(
    fields: HiddenFields, place: tuple[str, str], letter: str, count: int
) -> tuple[Floats, Flags]:
    values, weights = (fields.read(field + letter) for field in place)
    if values is None or weights is None:
        return np.zeros(count, np.float32), np.zeros(count, np.bool_)
    # An edit can blend an element that has a value with one that has none.
    present = weights >= 0.5
    return np.divide(values, weights, out=np.zeros_like(values), where=present), present


def _kept_channels(fields: HiddenFields, place: tuple[str, str]) -> str:
    names = fields.names()
    return "".join(letter for letter in "RGBA" if place[0] + letter in names)


def _restore(fields: HiddenFields, place: tuple[str, str]) -> bool:
    letters = _kept_channels(fields, place)
    if not letters:
        return False
    destination = destinations.named(fields.mesh, fields.attribute)
    colors = destination.read()
    for letter in letters:
        values, present = _read(fields, place, letter, len(colors))
        colors[present, "RGBA".index(letter)] = values[present]
        for field in place:
            fields.remove(field + letter)
        if present.all():
            authorship.forget(fields, letter)
    destination.write(colors)
    if place is _FIRST:
        records.forget(fields, letters)
    return True
