"""Puts AO into a geometry's first colour layer, which is the one that engines read.

The other layers follow unchanged. An extra record, which readers skip, names the channels of
a layer that a bake wrote, marks a layer as the paint that a bake replaced, or says that an export
wrote a layer's paint as sRGB.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

from ...baking import paint
from ...baking.brightness import fitted
from ...model.geometry import Doubles, Floats
from ...model.maps import CHANNELS, joins_paint, label_of, letters_of
from ...model.settings import Settings
from .. import FormatError, encoding, srgb
from .geometry import Geometry, color_layer, geometries, layer_name
from .records import FbxFile, FbxRecord

_MARK, _REPLACED, _SRGB = b"VertexAOChannels", b"VertexAOReplaced", b"VertexAOSrgb"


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
    current = geometry.colors(old) if old else None
    first, factors = (_factors(geometry, each) for each in (next(iter(painted), None), named))
    colors, hides_paint = paint.first_colors(
        values, settings, tint=tint, current=current, paint=first, named=factors
    )
    if letters == "RGB":  # Unreal wraps a value above 1 round
        colors[:, :3] = fitted(colors[:, :3])
    colors = encoding.into_file(colors, [settings])
    mark = FbxRecord.of(_MARK, "".join(c for c in "RGBA" if c in baked + letters).encode())
    geometry.set_color_layers([color_layer(name, colors, mark), *others])
    hidden = painted[:1] if hides_paint else []
    hidden += [e for e in others if e.all(_REPLACED) and layer_name(e).startswith(f"{name} paint")]
    return BakedLayer(name, [*map(layer_name, hidden)])


def mark_exported(layer: FbxRecord, letters: str) -> None:
    """`letters` name the channels that hold a bake. An export writes the others as sRGB."""
    layer.children.append(FbxRecord.of(_SRGB, 1))
    mark_baked(layer, letters)


def mark_baked(layer: FbxRecord, letters: str) -> None:
    if letters:
        layer.children.append(FbxRecord.of(_MARK, letters.encode()))


def baked_layers(file: FbxFile) -> dict[str, str]:
    """The letters of the baked channels, by the name of their layer."""
    layers = (
        each for geometry in geometries(file) for each in geometry.color_layers + geometry.uv_layers
    )
    return {layer_name(each): letters for each in layers if (letters := _baked_letters(each))}


def _factors(geometry: Geometry, layer: FbxRecord | None) -> Doubles | None:
    """Paint that an export encoded is decoded, so that a patch gives the product that it gave."""
    if layer is None:
        return None
    colors = geometry.colors(layer)
    if layer.all(_SRGB):
        painted = [i for i, letter in enumerate("RGB") if letter not in _baked_letters(layer)]
        colors[:, painted] = srgb.decode(colors[:, painted])
    return colors


def _baked_letters(layer: FbxRecord) -> str:
    marked = layer.text_of(_MARK).decode(errors="replace")
    return "".join(letter for letter in "RGBA" if letter in marked)


def _is_paint(layer: FbxRecord) -> bool:
    """A layer with a bake in its alpha alone still holds the artist's colours."""
    return _baked_letters(layer) in ("", "A") and not layer.all(_REPLACED)


def _paint_names(name: str) -> itertools.chain[str]:
    return itertools.chain([f"{name} paint"], (f"{name} paint {n}" for n in itertools.count(2)))


def _renamed(layer: FbxRecord, name: str) -> FbxRecord:
    title = FbxRecord.of(b"Name", name.encode(errors="surrogateescape"))
    children = [title if each.name == b"Name" else each for each in layer.children]
    return FbxRecord(layer.name, children=[*children, FbxRecord.of(_REPLACED, 1)])
