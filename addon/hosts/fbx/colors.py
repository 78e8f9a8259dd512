"""Puts AO into a geometry's first colour layer, which is the one that engines read.

The other layers follow unchanged. An extra record, which readers skip, names the channels of
a layer that a bake wrote, or marks a layer as the paint that a bake replaced.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

from ...baking import paint
from ...model.geometry import Floats
from ...model.maps import CHANNELS, joins_paint, label_of, letters_of
from ...model.settings import Settings
from .. import FormatError
from .geometry import Geometry, color_layer, layer_name
from .records import FbxRecord

MARK, _REPLACED = b"VertexAOChannels", b"VertexAOReplaced"


class BakedLayer(NamedTuple):
    name: str
    hidden_paint: list[str]  # the names of the layers with paint that no longer shows


def write_occlusion(
    geometry: Geometry, values: Floats, settings: Settings, *, tint: bool
) -> BakedLayer:
    """`values` has a row for each corner. With `tint`, the paint is multiplied by it."""
    layers = geometry.color_layers
    names = [layer_name(each) for each in layers]
    name = settings.attribute or (
        names[0] if joins_paint(settings) and names else label_of(settings)
    )
    old = layers[names.index(name)] if name in names else None
    others = [each for each in layers if each is not old]
    if settings.multiply_by and settings.multiply_by not in map(layer_name, others):
        raise FormatError(f'There is no other color layer "{settings.multiply_by}" to multiply by')
    named = layers[names.index(settings.multiply_by)] if settings.multiply_by else None

    letters, baked = letters_of(settings), _baked_letters(old) if old else ""
    unbaked = CHANNELS["".join(letter for letter in letters if letter not in baked)]
    if old and paint.must_be_kept(geometry.colors(old)[:, unbaked]):
        others.append(_renamed(old, next(n for n in _paint_names(name) if n not in names)))
    painted = [] if joins_paint(settings) else [each for each in others if _is_paint(each)]
    current, first, factors = (
        geometry.colors(each) if each else None for each in (old, next(iter(painted), None), named)
    )
    colors, hides_paint = paint.first_colors(
        values, settings, tint=tint, current=current, paint=first, named=factors
    )
    mark = FbxRecord.of(MARK, "".join(c for c in "RGBA" if c in baked + letters).encode())
    geometry.set_color_layers([color_layer(name, colors, mark), *others])
    hidden = painted[:1] if hides_paint else []
    hidden += [e for e in others if e.all(_REPLACED) and layer_name(e).startswith(f"{name} paint")]
    return BakedLayer(name, [*map(layer_name, hidden)])


def _baked_letters(layer: FbxRecord) -> str:
    return bytes(layer.value_of(MARK, b"")).decode()


def _is_paint(layer: FbxRecord) -> bool:
    """A layer with a bake in its alpha alone still holds the artist's colours."""
    return _baked_letters(layer) in ("", "A") and not layer.all(_REPLACED)


def _paint_names(name: str) -> itertools.chain[str]:
    return itertools.chain([f"{name} paint"], (f"{name} paint {n}" for n in itertools.count(2)))


def _renamed(layer: FbxRecord, name: str) -> FbxRecord:
    title = FbxRecord.of(b"Name", name.encode(errors="surrogateescape"))
    children = [title if each.name == b"Name" else each for each in layer.children]
    return FbxRecord(layer.name, children=[*children, FbxRecord.of(_REPLACED, 1)])
