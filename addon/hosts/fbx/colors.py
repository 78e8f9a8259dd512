"""Puts AO into a geometry's first colour layer, which is the one that engines read.

The other layers follow unchanged. A record of our own, which readers skip, names the channels of
a layer that a bake wrote, or marks a layer as the paint that a bake replaced.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ...model.geometry import Floats
from ...model.maps import joins_paint, label_of, letters_of
from ...model.settings import Settings
from .. import FormatError
from .geometry import Geometry, color_layer, layer_name
from .records import Record

MARK, _REPLACED = b"VertexAOChannels", b"VertexAOReplaced"


class Written(NamedTuple):
    name: str
    kept_as: str | None  # the new name of paint that the bake replaced
    hides_paint: bool  # painted layers now follow the first, and do not show in it


def write_occlusion(
    geometry: Geometry, values: Floats, settings: Settings, *, tint: bool
) -> Written:
    """`values` has a row for each corner. With `tint`, the paint is multiplied by it."""
    layers = geometry.color_layers
    names = [layer_name(each) for each in layers]
    name = settings.attribute or (
        names[0] if joins_paint(settings) and names else label_of(settings)
    )
    old = layers[names.index(name)] if name in names else None
    others = [each for each in layers if each is not old]
    painted = [each for each in others if not each.all(MARK) and not each.all(_REPLACED)]

    # Some programs fill unused colours with black, which would hide the bake.
    source = painted[0] if tint and painted and geometry.colors(painted[0])[:, :3].any() else None
    if settings.multiply_by:
        if settings.multiply_by == name or settings.multiply_by not in names:
            raise FormatError(
                f'There is no other color layer "{settings.multiply_by}" to multiply by'
            )
        source = layers[names.index(settings.multiply_by)]
    factors = geometry.colors(source) if source else np.ones((len(values), 4))
    colors = np.tile(settings.fill, (len(values), 1))
    if old:
        colors = geometry.colors(old)
    elif source and tint:
        colors[:, 3] = factors[:, 3]  # a shader that blends by the paint's alpha still finds it

    baked = old.value_of(MARK, b"").decode() if old else ""
    replaced = colors[:, _columns(set(letters_of(settings)) - set(baked))]
    kept_as = None
    if old and (replaced != replaced[0]).any():
        kept_as = next(each for each in _paint_names(name) if each not in names)
        others.append(_renamed(old, kept_as))
    columns = _columns(set(letters_of(settings)))
    colors[:, columns] = factors[:, columns] * values
    mark = Record.of(MARK, "".join(c for c in "RGBA" if c in baked + letters_of(settings)).encode())
    geometry.set_color_layers([color_layer(name, colors, mark), *others])
    hides = (
        old is None
        and not tint
        and source is None
        and any((geometry.colors(p) != 1).any() for p in painted)
    )
    return Written(name, kept_as, hides)


def _columns(letters: set[str]) -> list[int]:
    return sorted(map("RGBA".index, letters))


def _paint_names(name: str) -> itertools.chain[str]:
    return itertools.chain([f"{name} paint"], (f"{name} paint {n}" for n in itertools.count(2)))


def _renamed(layer: Record, name: str) -> Record:
    title = Record.of(b"Name", name.encode(errors="surrogateescape"))
    children = [title if each.name == b"Name" else each for each in layer.children]
    return Record(layer.name, children=[*children, Record.of(_REPLACED, 1)])
