"""Tells the values that a bake wrote from those that somebody painted.

A hidden field holds a copy of each written channel. An edit of the mesh interpolates both alike,
so they differ only where something else has changed the colours.
"""

from __future__ import annotations

import itertools

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ....model.destinations import DESTINATIONS
from ....model.geometry import Floats
from . import destinations, meshes
from .destinations import Destination
from .hidden import HiddenFields
from .meshes import Flags

_FIELD = "baked."
_GRAY = "RGB"  # one field serves the three channels while they are equal
_OFFSET = 1  # added to each value, so that 0 stands for an element that no bake wrote
_TOLERANCE, _BYTE_TOLERANCE = 1e-4, 2 / 255  # for the rounding of an edit


def fields_of(mesh: bpy.types.Mesh, attribute: str) -> HiddenFields:
    """An attribute's hidden fields, with those that it had before it was renamed."""
    fields = HiddenFields(mesh, attribute)
    if not fields.names():
        for orphan in fields.orphans():
            if mostly_baked_channels(orphan):
                fields.adopt(orphan)
                break
    return fields


def mostly_baked_channels(fields: HiddenFields) -> str:
    """The letters of the channels in which most values are a bake's."""
    marked = "".join(name.removeprefix(_FIELD) for name in fields.names() if _FIELD in name)
    letters = "".join(letter for letter in "RGBA" if letter in marked)
    if not letters:
        return ""
    baked = is_baked(fields, letters)
    return "".join(itertools.compress(letters, 2 * baked.sum(axis=0) > len(baked)))


def is_baked(fields: HiddenFields, letters: str) -> Flags:
    """(elements, letters): whether each value is still the one that a bake wrote."""
    return _compared(fields, letters)[0]


def paint_of(fields: HiddenFields, letters: str) -> tuple[Flags, Flags]:
    """(elements, letters): which values are a bake's, and which are paint.

    Whatever has replaced a bake's value is paint. Where no bake has been, new faces are white and
    a new attribute has one colour, and neither is paint. Other destinations start at 0.
    """
    baked, was_baked, values = _compared(fields, letters)
    if baked.all():
        return baked, ~baked
    if _destination(fields).kind != "COLOR":
        return baked, ~baked & (was_baked | (values != _OFFSET))
    varies = (values != values[:1]).any()
    return baked, ~baked & (was_baked | (varies & (values != 1 + _OFFSET)))


def is_painted(fields: HiddenFields, letters: str) -> Flags:
    """For each element, whether it holds paint in these channels."""
    return paint_of(fields, letters)[1].any(axis=1)


def _compared(fields: HiddenFields, letters: str) -> tuple[Flags, Flags, Floats]:
    """Which values are a bake's, which ever were, and the values in the form of marks."""
    values = _marks(fields, letters)
    tolerance = _BYTE_TOLERANCE if _destination(fields).holds_bytes else _TOLERANCE
    recorded = _recorded(fields, letters, values)
    was_baked = recorded >= _OFFSET - tolerance
    return was_baked & (np.abs(values - recorded) <= tolerance), was_baked, values


def _recorded(fields: HiddenFields, letters: str, like: Floats) -> Floats:
    recorded, gray = np.zeros_like(like), fields.read(_FIELD + _GRAY)
    for index, letter in enumerate(letters):
        marks = fields.read(_FIELD + letter)
        if marks is None and letter in _GRAY:
            marks = gray
        if marks is not None:
            recorded[:, index] = marks
    return recorded


def mark(
    fields: HiddenFields, letters: str, written: Flags | None = None, colors: Floats | None = None
) -> None:
    """Record that the present values are a bake's: all, or those of the `written` elements.

    `colors` are those that were just written, which saves reading them.
    """
    marks = _marks(fields, letters, colors)
    if written is not None:
        marks = np.where(written, marks, _recorded(fields, letters, marks))
    if letters == _GRAY and all(np.array_equal(marks[:, 0], marks[:, other]) for other in (1, 2)):
        for letter in letters:
            fields.remove(_FIELD + letter)
        fields.write(_FIELD + _GRAY, marks[:, 0])
    else:
        for index, letter in enumerate(letters):
            fields.write(_FIELD + letter, marks[:, index])


def create(destination: Destination, colors: ArrayLike, letters: str = "") -> None:
    """Make a destination that holds a bake in these channels, and a fill in the others."""
    rows = destination.create(colors)
    # Only in a colour does a fill tell itself from paint, by being the same everywhere.
    if ours := letters if destination.kind == "COLOR" else DESTINATIONS[destination.kind].letters:
        mark(HiddenFields(destination.mesh, destination.name), ours, colors=rows)


def forget(fields: HiddenFields, letters: str) -> None:
    """Record that these channels hold no bake any more."""
    gray = fields.read(_FIELD + _GRAY)
    if gray is not None:
        for letter in set(_GRAY) - {name.removeprefix(_FIELD) for name in fields.names()}:
            fields.write(_FIELD + letter, gray)
    for name in (_GRAY, *letters):
        fields.remove(_FIELD + name)


def _destination(fields: HiddenFields) -> Destination:
    return destinations.named(fields.mesh, fields.attribute)


def _marks(fields: HiddenFields, letters: str, values: Floats | None = None) -> Floats:
    destination = _destination(fields)
    if destination.holds_bytes:
        # Edit Mode interpolates a byte colour's bytes, which are sRGB.
        colors = fields.mesh.color_attributes[fields.attribute]
        values = meshes.column(colors.data, "color_srgb", np.float32, 4)
    elif values is None:
        values = destination.read()
    return values[:, ["RGBA".index(letter) for letter in letters]] + np.float32(_OFFSET)
