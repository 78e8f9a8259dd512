"""The forms of OBJ that Blender's importer would misread without a word."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from ..work import LoadError

_DECIMAL_COMMA = re.compile(rb"^[ \t]*v\s[^#\n]*\d,\d", re.MULTILINE)
_LIBRARY = re.compile(rb'^[ \t]*mtllib[ \t]+"?([^"\r\n]*[^"\s])', re.MULTILINE)


def readable_contents(source: Path) -> dict[Path, bytes]:
    """The file and its material libraries as plain UTF-8, or nothing if they are that already."""
    stored = {source: source.read_bytes()}
    text = plain(stored[source])
    if _DECIMAL_COMMA.search(text):
        raise LoadError("Its numbers have decimal commas, which Blender misreads. Use points")
    named = (source.parent / name.decode(errors="replace") for name in _LIBRARY.findall(text))
    for library in filter(os.path.isfile, [*named, source.with_suffix(".mtl")]):
        stored[library] = library.read_bytes()
    contents = {path: plain(data) for path, data in stored.items()}
    return {} if contents == stored else contents


def plain(data: bytes) -> bytes:
    """Without a byte-order mark, which makes the importer skip the first line."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)
