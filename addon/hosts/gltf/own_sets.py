"""A bake in a set of its own, which no stock shader reads: a UV set, or a custom attribute."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...baking import paint
from ...baking.brightness import fitted
from ...model.destinations import DESTINATIONS
from ...model.maps import is_light, label_of
from ...model.remarks import Remark
from ...model.settings import Settings
from .. import FormatError, encoding
from ..request import is_custom
from . import attributes, colors, marks, unlit
from .attributes import Attribute
from .document import Document
from .targets import BakedPrimitive


def custom_name(name: str) -> str:
    return name if is_custom(name) else f"_{name.upper().replace(' ', '_')}"


def write(
    document: Document, targets: Sequence[BakedPrimitive], settings: Settings
) -> Iterator[Remark]:
    """Yields warnings."""
    yield from colors.missing_factors(document, targets, settings)
    name = settings.attribute or label_of(settings)
    width = len(DESTINATIONS[settings.destination].letters)
    first, new = [], []
    for target in targets:
        primitive, place = target.primitive, _place(document, target, name, settings)
        current = primitive.colors(place, settings.starting_color)
        factors = primitive.colors(colors.factor_set(document, target, settings))
        rows = fitted(paint.composed(target.values, settings, current, factors))
        rows = np.ascontiguousarray(encoding.into_file(rows, [settings])[:, :width])
        if (settings.destination, settings.data_type) == ("COLOR", "BYTE_COLOR"):
            rows = np.rint(rows * 255).astype(np.uint8)
        if place == "TEXCOORD_1" and not primitive.has("TEXCOORD_0"):  # which is the textures'
            first.append(Attribute(primitive, target.entry, "TEXCOORD_0", 0 * rows, {}))
        new.append(Attribute(primitive, target.entry, place, rows, {"name": name}))
        if is_light(settings):
            unlit.record_scale(target.mesh, settings.exposure)
    attributes.store(document, first)
    attributes.store(document, new)


def _place(document: Document, target: BakedPrimitive, name: str, settings: Settings) -> str:
    """The attribute that takes the bake. A file has nowhere to keep what that would replace."""
    present = target.entry["attributes"]
    baked = marks.own_sets(document, [target.entry])
    if settings.destination != "UV":
        place = custom_name(name)
    elif re.fullmatch(r"TEXCOORD_\d+", name) and name in present:
        place = name
    else:
        earlier = (each for each in baked if baked[each] == name and not is_custom(each))
        place = next(earlier, f"TEXCOORD_{max(attributes.free_set(target.entry, 'TEXCOORD'), 1)}")
    if place in present and place not in baked:
        raise FormatError(f"The bake would replace its {place}. Choose another --attribute")
    return place
