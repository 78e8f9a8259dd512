"""Puts AO into a PLY file's vertex colours, and keeps the paint that was there.

Paint that is overwritten moves to the properties `Col_r` to `Col_a`, from 0 to 1. A comment holds
a checksum of each property that a bake wrote, which tells a later bake from paint.
"""

from __future__ import annotations

import itertools
import re
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays.geometry import Floats
from ...arrays.settings import Settings
from .. import FormatError, srgb
from .file import PlyFile
from .mesh import VERTEX

PAINT = "Col"  # what Blender calls a PLY file's colours
MARK = "Vertex AO wrote"
_SPELLINGS = (
    ("red", "green", "blue", "alpha"),
    ("r", "g", "b", "a"),
    ("diffuse_red", "diffuse_green", "diffuse_blue", "diffuse_alpha"),
)
_WHITES = {"int8": 127, "uint16": 65535, "float32": 1, "float64": 1}  # 255 in any other type


class Patched(NamedTuple):
    data: bytes
    moved: list[str]  # the properties that now hold paint which no longer shows


def color_names(file: PlyFile, element: str) -> dict[str, str]:
    """The property for each of R, G, B and A, whether or not the element has it yet."""
    has = file.elements[element].properties
    names = next((each for each in _SPELLINGS if has.keys() >= set(each[:3])), _SPELLINGS[0])
    return dict(zip("RGBA", (*names[:3], "alpha" if "alpha" in has else names[3]), strict=True))


def with_occlusion(
    file: PlyFile, values: Floats, settings: Settings, *, tint: bool, linear: bool
) -> Patched:
    """`values` has one AO for each vertex. With `tint`, the paint is multiplied by it."""
    declared = file.elements[VERTEX].properties
    marks = {
        name: checksum
        for comment in file.header.comments
        if comment.startswith(MARK)
        for name, checksum in re.findall(r"(\S+)=(\w+)", comment)
    }
    colors: dict[str, NDArray[Any]] = {}
    kept: dict[str, NDArray[Any]] = {}
    moved = []
    for fill, (letter, name) in zip(settings.fill, color_names(file, VERTEX).items(), strict=True):
        kind = declared[name].type if name in declared else np.dtype(np.uint8)
        encoded = letter != "A" and not linear
        if letter not in settings.channel:
            if name not in declared and (letter != "A" or fill != 1):
                colors[name] = _stored(np.full(len(values), fill), kind, encoded)
                marks[name] = _checksum(colors[name], kind)
            continue
        source = f"{settings.multiply_by or PAINT}_{letter.lower()}"
        if name in declared and marks.get(name) != _checksum(file.values(VERTEX, name), kind):
            paint = _shares(file, name)
            if (paint != 1).any():
                place = _free_name(file, letter)
                kept[place] = paint.astype(np.float64 if kind.itemsize == 8 else np.float32)
                if not ((tint or settings.multiply_by) and place == source):
                    moved.append(place)
        shade: NDArray[Any] = values.astype(np.float64)
        if tint or settings.multiply_by:
            if source in kept or source in declared:
                factors = kept[source] if source in kept else _shares(file, source)
                factors = factors.astype(np.float64)
                shade *= srgb.decode(factors) if encoded else factors
            elif settings.multiply_by not in ("", PAINT):
                raise FormatError(f'There is no property "{source}" to multiply by')
        colors[name] = _stored(shade, kind, encoded)
        marks[name] = _checksum(colors[name], kind)
    comment = "".join(f" {name}={checksum}" for name, checksum in marks.items())
    return Patched(file.patched(VERTEX, colors | kept, comment.encode(), MARK.encode()), moved)


def _shares(file: PlyFile, name: str) -> NDArray[Any]:
    """A property's numbers, with 1 for white."""
    kind = file.elements[VERTEX].properties[name].type
    values = file.values(VERTEX, name)
    return values.astype(kind) if kind.kind == "f" else values / _WHITES.get(kind.name, 255)


def _stored(linear: NDArray[Any], kind: np.dtype[Any], encoded: bool) -> NDArray[Any]:
    values = srgb.encode(linear) if encoded else linear
    if kind.kind != "f":
        values = np.rint(np.nan_to_num(values).clip(0, 1) * _WHITES.get(kind.name, 255))
    return values.astype(kind)


def _checksum(values: NDArray[Any], kind: np.dtype[Any]) -> str:
    """The same in text and in either byte order."""
    return f"{zlib.crc32(values.astype(kind.newbyteorder('<')).tobytes()):08x}"


def _free_name(file: PlyFile, letter: str) -> str:
    stems = itertools.chain([PAINT], (f"{PAINT}{number}" for number in itertools.count(2)))
    names = (f"{stem}_{letter.lower()}" for stem in stems)
    return next(name for name in names if name not in file.elements[VERTEX].properties)
