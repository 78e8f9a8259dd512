"""The forms of OBJ, STL, PLY and text FBX that Blender's importers would misread."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from ...hosts.ply.file import PlyFile
from ...hosts.ply.mesh import read_faces
from ..tasks import ending
from ..work import LoadError

_DECIMAL_COMMA = re.compile(rb"^[ \t]*(v|vertex)\s[^#\n]*\d,\d", re.MULTILINE)
_LIBRARY = re.compile(rb'^[ \t]*mtllib[ \t]+"?([^"\r\n]*[^"\s])', re.MULTILINE)
# Most exporters write a white filter for every opaque material, and Blender makes glass of it.
_WHITE_FILTER = re.compile(
    rb"^[ \t]*Tf([ \t]+1(\.0*)?(e[-+]?0+)?)+[ \t]*(?=[#\r\n]|\Z)", re.M | re.I
)
_STL_WORD = re.compile(rb"\bend ?solid.*|\bsolid\b|\bfacet\b")
_STL_COUNT, _STL_TRIANGLE_BYTES = slice(80, 84), 50


def readable_contents(source: Path) -> dict[Path, bytes]:
    """What Blender must read in place of the file and its material libraries, if anything.

    Raises LoadError or FormatError where no such thing can be made.
    """
    if ending(source) not in (".obj", ".stl", ".ply", ".fbx"):
        return {}
    data = source.read_bytes()
    if ending(source) == ".ply":
        read_faces(PlyFile(data))  # the importer trusts the header's counts
        return {}
    if ending(source) == ".fbx":
        text = data if data.startswith(b"Kaydara FBX Binary") else _plain(data)
        return {} if text == data else {source: text}
    stored = {source: data}
    contents = {source: _stl(data) if ending(source) == ".stl" else _model_text(data)}
    if ending(source) == ".obj":
        names = (name.decode(errors="replace") for name in _LIBRARY.findall(contents[source]))
        libraries = [*(source.parent / name for name in names), source.with_suffix(".mtl")]
        for library in filter(os.path.isfile, libraries):
            stored[library] = library.read_bytes()
            contents[library] = _WHITE_FILTER.sub(b"", _plain(stored[library]))
    return {} if contents == stored else contents


def _stl(data: bytes) -> bytes:
    """Blender takes a binary file for text unless its size is exactly what its count gives."""
    count = int.from_bytes(data[_STL_COUNT], "little")
    size = _STL_COUNT.stop + count * _STL_TRIANGLE_BYTES
    if size == len(data):
        return data
    if re.search(rb"\b(facet|endsolid)\b", _plain(data[:4096]), re.IGNORECASE):
        text = _model_text(data).lower()  # Blender knows the words only in small letters
        if (corners := len(re.findall(rb"\bvertex\s+[-+.\d]", text))) != 3 * text.count(b"endloop"):
            raise LoadError(
                f"It is cut short or damaged: its {corners:,} corners make no triangles"
            )
        last_words = _STL_WORD.findall(text.rpartition(b"endloop")[2])
        if not last_words or not last_words[-1].startswith(b"end"):
            raise LoadError('It is cut short: it does not end with "endsolid"')
        if not corners:
            raise LoadError("It holds no triangles")
        return text
    if size > len(data) or not count:
        raise LoadError(
            f"It is no text STL, and a binary one of {count:,} triangles has {size:,} bytes, "
            f"not {len(data):,}"
        )
    return data[:size]


def _model_text(data: bytes) -> bytes:
    text = _plain(data)
    if _DECIMAL_COMMA.search(text):
        raise LoadError("Its numbers have decimal commas, which Blender misreads. Use points")
    return text


def _plain(data: bytes) -> bytes:
    """Without a byte-order mark, which hides the first line, or line ends of a lone return."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    return re.sub(rb"\r(?!\n)", b"\n", data.removeprefix(codecs.BOM_UTF8))
