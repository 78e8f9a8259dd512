"""The bake as COLOR_0, which is the one set that engines show. Paint moves to a further set."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...model.geometry import Floats
from ...model.maps import CHANNELS, letters_of
from ...model.remarks import Remark
from ...model.settings import Settings
from .. import FormatError
from . import attributes
from .attributes import Attribute
from .container import Json
from .document import Document
from .primitives import Primitive
from .targets import Target, materials_of

FIRST = "COLOR_0"
_IMPORTED_NAME = re.compile(r"Color(?:\.(\d{3}))?")  # what Blender's importer calls the sets
_EXPORTED = "Baked ambient occlusion"
_EXPORTED_NAME = re.compile(rf"{_EXPORTED}(?: times (COLOR_\d+))?")


def exported_name(paint: str) -> str:
    """For the accessor of an exported bake, which takes no extras. `paint` is a set, or empty."""
    return f"{_EXPORTED} times {paint}" if paint else _EXPORTED


def has_bake(tree: Json) -> bool:
    meshes = tree.get("meshes", ())
    firsts = (each["attributes"].get(FIRST) for mesh in meshes for each in mesh["primitives"])
    return any(_mark_of(tree["accessors"][i]) is not None for i in firsts if i is not None)


def _mark_of(accessor: Json) -> Json | None:
    """What a patch or an export left on the accessor of its bake."""
    exported = _EXPORTED_NAME.fullmatch(str(accessor.get("name")))
    return {"paint": exported[1] or ""} if exported else attributes.mark_of(accessor)


def check(settings: Settings) -> None:
    if re.fullmatch(r"COLOR_[1-9]\d*", name := _set_name(settings.attribute)):
        raise FormatError(
            f"A glTF takes the bake in {FIRST}, not {name}. "
            f"Leave --attribute out, or use --multiply-by {name} to show that set"
        )


def holds_bake(document: Document, target: Target) -> bool:
    index = target.entry["attributes"].get(FIRST)
    return index is not None and _mark_of(document.entry("accessors", index)) is not None


def write(
    document: Document, targets: Sequence[Target], settings: Settings, times_paint: bool
) -> Iterator[tuple[Remark, Target]]:
    """Write the AO into the channel, times the paint's if `times_paint`. Yields warnings."""
    wanted = _set_name(settings.multiply_by) or (FIRST if times_paint else "")
    paints = [_paint_name(document, target) for target in targets]
    factors = [paint if wanted == FIRST else wanted for paint in paints]
    present = [target.primitive.has(name) for target, name in zip(targets, factors, strict=True)]
    if settings.multiply_by and not any(present):
        raise FormatError(
            f'It has no color set "{settings.multiply_by}" to multiply by. '
            "A glTF's sets are called COLOR_0, COLOR_1 and so on"
        )

    # Everything is read before anything is renamed.
    colors = [_colors(t, factor, settings) for t, factor in zip(targets, factors, strict=True)]
    new = []
    for target, paint, values, found in zip(targets, paints, colors, present, strict=True):
        if paint == FIRST:
            paint = f"COLOR_{attributes.free_set(target.entry, 'COLOR')}"
            attributes.rename(target.entry, FIRST, paint)
            if not wanted and letters_of(settings) != "A":
                text = f"the AO replaced paint in {FIRST}, and the paint is kept as {paint}"
                yield Remark("paint_kept", text), target
        mark = {"paint": paint} if paint else {}
        new.append(Attribute(target.primitive, target.entry, FIRST, values, mark))
        if settings.multiply_by and not found:
            text = f'no color set "{settings.multiply_by}" to multiply by, so it has plain AO'
            yield Remark("no_factor", text), target
        modes = {each.get("alphaMode", "OPAQUE") for each in materials_of(document, target.entry)}
        if "A" in letters_of(settings) and modes - {"OPAQUE"}:
            text = "its material is not opaque, so stock shaders take the AO for its opacity"
            yield Remark("not_opaque", text), target
    attributes.store(document, new)


def _set_name(name: str) -> str:
    match = _IMPORTED_NAME.fullmatch(name)
    return f"COLOR_{int(match[1] or 0)}" if match else name


def _paint_name(document: Document, target: Target) -> str:
    """The set that holds the artist's first colours, if there is one."""
    if not target.primitive.has(FIRST):
        return ""
    mark = _mark_of(document.entry("accessors", target.entry["attributes"][FIRST]))
    if mark is None:
        return FIRST
    paint = mark.get("paint", "")
    # Where another tool has dropped the original, this set is all that is left of the paint.
    return paint if not paint or target.primitive.has(paint) else FIRST


def _colors(target: Target, factor_name: str, settings: Settings) -> Floats:
    primitive, channels = target.primitive, CHANNELS[letters_of(settings)]
    if primitive.has(FIRST):
        colors = _rgba(primitive, FIRST)
    else:
        colors = np.tile(np.array(settings.fill, np.float32), (len(target.values), 1))
    factors = _rgba(primitive, factor_name)[:, channels] if primitive.has(factor_name) else 1
    colors[:, channels] = target.values * factors
    colors.clip(0, 1, out=colors)  # glTF allows nothing else in COLOR_0
    return (colors * 255).round().astype(np.uint8) if settings.data_type == "BYTE_COLOR" else colors


def _rgba(primitive: Primitive, name: str) -> Floats:
    stored = primitive.attribute(name, normalized=True)
    colors = np.ones((len(stored), 4), np.float32)
    colors[:, : stored.shape[1]] = np.nan_to_num(stored, nan=1)
    return colors
