"""The two ways of storing a glTF: JSON text, or a GLB's chunks."""

from __future__ import annotations

import json
import struct
from dataclasses import dataclass
from typing import Any

from .. import FormatError

Json = dict[str, Any]

_MAGIC, _JSON, _BINARY = b"glTF", b"JSON", b"BIN\0"
_FILE_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")


@dataclass
class Container:
    tree: Json
    chunk: bytearray | None = None  # the buffer inside a GLB
    other_chunks: bytes = b""  # those of extensions, with their headers
    indented: bool = False

    @classmethod
    def parse(cls, data: bytes) -> Container:
        if not data.startswith(_MAGIC):
            return cls(_parse_json(data), indented=b"\n" in data.strip())
        if len(data) < _FILE_HEADER.size:
            raise FormatError("The file is cut off in its header")
        _, version, size = _FILE_HEADER.unpack_from(data)
        _check_version(str(version))
        if size > len(data):
            raise FormatError(f"The file is cut off: it has {len(data):,} of its {size:,} bytes")
        text, end = _chunk(data, _FILE_HEADER.size, _JSON)
        if text is None:
            raise FormatError("The file does not start with a JSON chunk")
        chunk, end = _chunk(data, end, _BINARY)
        return cls(_parse_json(bytes(text).rstrip(b"\0")), chunk, data[end:size])

    def as_text(self) -> bytes:
        return _json_bytes(self.tree, self.indented) + b"\n"

    def as_binary(self) -> bytes:
        chunks = [(_JSON, _json_bytes(self.tree, False), b" "), (_BINARY, self.chunk, b"\0")]
        parts: list[bytes | bytearray] = []
        for kind, data, filler in chunks:
            if data is not None:
                padding = filler * (-len(data) % 4)
                parts += (_CHUNK_HEADER.pack(len(data) + len(padding), kind), data, padding)
        size = _FILE_HEADER.size + sum(map(len, parts)) + len(self.other_chunks)
        if size >= 2**32:
            raise FormatError("A GLB cannot hold more than 4 GB. Write a .gltf file")
        return b"".join([_FILE_HEADER.pack(_MAGIC, 2, size), *parts, self.other_chunks])


def _chunk(data: bytes, start: int, wanted: bytes) -> tuple[bytearray | None, int]:
    """The chunk at `start` if it is of this kind, and where the next begins."""
    if data[start + 4 : start + 8] != wanted:
        return None, start
    length, _ = _CHUNK_HEADER.unpack_from(data, start)
    start += _CHUNK_HEADER.size
    if start + length > len(data):
        raise FormatError(f"The file is cut off in a chunk that claims {length:,} bytes")
    return bytearray(memoryview(data)[start : start + length]), start + length


def _parse_json(text: bytes) -> Json:
    try:
        tree = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"It is no glTF file, since its JSON is damaged: {error}") from None
    if not isinstance(tree, dict) or not isinstance(tree.get("asset"), dict):
        raise FormatError('It is no glTF file, since it has no "asset"')
    _check_version(str(tree["asset"].get("version", "2.0")))
    return tree


def _check_version(version: str) -> None:
    if version.partition(".")[0] != "2":
        raise FormatError(f"It is glTF {version}, and only version 2 is read. Convert it first")


def _json_bytes(tree: Json, indented: bool) -> bytes:
    layout: Json = {"indent": 2} if indented else {"separators": (",", ":")}
    # Half a surrogate pair has no UTF-8, and goes back to being the escape that it came from.
    return json.dumps(tree, ensure_ascii=False, **layout).encode(errors="backslashreplace")
