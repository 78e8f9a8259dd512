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

from ...baking import paint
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
    hidden_paint: list[str]  # the properties that hold paint which no longer shows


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
    marks, letters = _read_marks(file), letters_of(settings)
    kept = _paint_to_keep(file, {letter: names[letter] for letter in letters}, marks)
    stem = settings.multiply_by or PAINT
    sources = _sources(file, kept, stem, letters)
    factors = np.ones((len(values), 4))
    for letter, numbers in sources.items():
        encoded = letter != "A" and not linear
        factors[:, "RGBA".index(letter)] = srgb.decode(numbers) if encoded else numbers
    named = factors if settings.multiply_by else None
    composed, hides_paint = paint.first_colors(
        values, settings, tint=tint, current=None, paint=factors, named=named
    )
    colors = {}
    for column, fill, (letter, name) in zip(composed.T, settings.fill, names.items(), strict=True):
        # A property that is not baked keeps its bytes, and a missing alpha stands for 1.
        if letter in letters or (name not in declared and (letter != "A" or fill != 1)):
            kind = declared[name].type if name in declared else np.dtype(np.uint8)
            shade = column if letter in letters else np.full(len(values), fill)
            colors[name] = _stored(shade, kind, encoded=letter != "A" and not linear)
            marks[name] = _checksum(colors[name], kind)
    data = file.patched(VERTEX, colors | kept, _listed(marks), MARK.encode())
    later = [name for name in kept if not name.startswith(f"{PAINT}_")]  # painted over a bake
    return Patched(data, [_kept_name(stem, each) for each in sources if hides_paint] + later)


def marked(file: PlyFile, channel: str, comments: list[bytes]) -> bytes:
    """An exported file with the comment that tells a later bake which properties are baked."""
    declared = file.elements[VERTEX].properties
    names = (name for letter, name in color_names(file, VERTEX).items() if letter in channel)
    marks = {name: _checksum(file.values(VERTEX, name), declared[name].type) for name in names}
    return file.with_comments([MARK.encode() + _listed(marks), *comments])


def baked_letters(file: PlyFile) -> str:
    """Those of the colour properties that still hold what a bake wrote."""
    marks, names = _read_marks(file), color_names(file, VERTEX)
    return "".join(letter for letter, name in names.items() if _is_bake(file, name, marks))


def _is_bake(file: PlyFile, name: str, marks: dict[str, str]) -> bool:
    declared = file.elements[VERTEX].properties
    if name not in declared or name not in marks:
        return False
    return marks[name] == _checksum(file.values(VERTEX, name), declared[name].type)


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
        kind, numbers = declared[name].type, _normalized(file, name)
        if not _is_bake(file, name, marks) and paint.must_be_kept(numbers):
            stems = itertools.chain([PAINT], (f"{PAINT}{n}" for n in itertools.count(2)))
            free = next(s for s in stems if _kept_name(s, letter) not in declared)
            kept[_kept_name(free, letter)] = numbers.astype("f8" if kind.itemsize == 8 else "f4")
    return kept


def _sources(file: PlyFile, kept: Columns, stem: str, letters: str) -> Columns:
    """By letter, the properties with this stem. Paint may lack some, which are white."""
    sources = {}
    for letter in letters:
        if (name := _kept_name(stem, letter)) in kept or name in file.elements[VERTEX].properties:
            sources[letter] = (kept[name] if name in kept else _normalized(file, name)).astype("f8")
        elif stem != PAINT:
            raise FormatError(f'There is no property "{name}" to multiply by')
    return sources


def _kept_name(stem: str, letter: str) -> str:
    return f"{stem}_{letter.lower()}"


def _normalized(file: PlyFile, name: str) -> NDArray[Any]:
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
