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

from ...model.geometry import Floats
from ...model.maps import letters_of
from ...model.settings import Settings
from .. import FormatError, srgb
from .file import PlyFile
from .mesh import VERTEX

Columns = dict[str, NDArray[Any]]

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
    """`values` has a row for each vertex. With `tint`, the paint is multiplied by it."""
    declared, names = file.elements[VERTEX].properties, color_names(file, VERTEX)
    marks = _read_marks(file)
    shades = dict(zip(letters_of(settings), itertools.cycle(values.T)))
    kept = _paint_to_keep(file, {c: names[c] for c in shades}, marks)
    sources = _sources(file, kept, settings) if tint or settings.multiply_by else {}
    colors = {}
    for fill, (letter, name) in zip(settings.fill, names.items(), strict=True):
        encoded = letter != "A" and not linear
        if letter in shades:
            factors = sources.get(_kept_name(settings.multiply_by or PAINT, letter), np.ones(1))
            shade = shades[letter] * (srgb.decode(factors) if encoded else factors)
        elif name not in declared and (letter != "A" or fill != 1):
            shade = np.full(len(values), fill)
        else:
            continue
        kind = declared[name].type if name in declared else np.dtype(np.uint8)
        colors[name] = _stored(shade, kind, encoded)
        marks[name] = _checksum(colors[name], kind)
    data = file.patched(VERTEX, colors | kept, _listed(marks), MARK.encode())
    return Patched(data, [name for name in kept if name not in sources])


def marked(file: PlyFile, channel: str) -> bytes:
    """An exported file with the comment that tells a later bake which properties are baked."""
    declared = file.elements[VERTEX].properties
    names = (name for letter, name in color_names(file, VERTEX).items() if letter in channel)
    marks = {name: _checksum(file.values(VERTEX, name), declared[name].type) for name in names}
    return file.with_comments([MARK.encode() + _listed(marks)])


def _listed(marks: dict[str, str]) -> bytes:
    return "".join(f" {name}={checksum}" for name, checksum in marks.items()).encode()


def _read_marks(file: PlyFile) -> dict[str, str]:
    comments = (each for each in file.header.comments if each.startswith(MARK))
    return dict(re.findall(r"(\S+)=(\w+)", " ".join(comments)))


def _paint_to_keep(file: PlyFile, names: dict[str, str], marks: dict[str, str]) -> Columns:
    """What these properties hold, unless it is a bake or white, under names that are free."""
    declared, kept = file.elements[VERTEX].properties, {}
    for letter, name in names.items():
        if name not in declared:
            continue
        kind, paint = declared[name].type, _shares(file, name)
        if marks.get(name) != _checksum(file.values(VERTEX, name), kind) and (paint != 1).any():
            stems = itertools.chain([PAINT], (f"{PAINT}{n}" for n in itertools.count(2)))
            free = next(s for s in stems if _kept_name(s, letter) not in declared)
            kept[_kept_name(free, letter)] = paint.astype("f8" if kind.itemsize == 8 else "f4")
    return kept


def _sources(file: PlyFile, kept: Columns, settings: Settings) -> Columns:
    """The properties to multiply by. A channel that has none is white."""
    stem, sources = settings.multiply_by or PAINT, {}
    for name in (_kept_name(stem, letter) for letter in letters_of(settings)):
        if name in kept or name in file.elements[VERTEX].properties:
            sources[name] = (kept[name] if name in kept else _shares(file, name)).astype(np.float64)
        elif stem != PAINT:
            raise FormatError(f'There is no property "{name}" to multiply by')
    # Some programs fill unused colours with black, which would hide the bake.
    unused = len(sources) == 3 and not any(each.any() for each in sources.values())
    return {} if unused and not settings.multiply_by else sources


def _kept_name(stem: str, letter: str) -> str:
    return f"{stem}_{letter.lower()}"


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
