"""The tree of records in a binary FBX file. Properties stay as bytes until they are asked for."""

from __future__ import annotations

import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import FormatError

_MAGIC = b"Kaydara FBX Binary  \0\x1a\0"  # the last byte is 1 in a big-endian file
_OLDEST_VERSION = 7100  # earlier files keep their meshes in other records
_WIDE_VERSION = 7500  # from here on, a record's sizes have 64 bits
_FIRST_RECORD = len(_MAGIC) + 4
_FOOTER_CODE, _FOOTER_END = 16, 140  # bytes before and after the footer's padding
_MOST_DEPTH = 100
_NUMBERS = {
    "Y": "<i2",
    "C": "u1",
    "B": "u1",
    "Z": "i1",
    "I": "<i4",
    "L": "<i8",
    "F": "<f4",
    "D": "<f8",
}
_ARRAY_HEAD = struct.Struct("<III")  # count, whether it is compressed, bytes


@dataclass(eq=False)
class FbxRecord:
    name: bytes
    count: int = 0  # of its properties
    properties: bytes | memoryview = b""
    children: list[FbxRecord] = field(default_factory=list)
    closed: bool = False  # it ends in an empty record, even if it has no children

    @classmethod
    def of(cls, name: bytes, *values: Any, children: list[FbxRecord] | None = None) -> FbxRecord:
        """From whole numbers of 32 bits, doubles, strings, and arrays of int32 or float64."""
        return cls(name, len(values), b"".join(map(_encode, values)), children or [])

    def all(self, name: bytes) -> list[FbxRecord]:
        return [each for each in self.children if each.name == name]

    def value_of(self, name: bytes, default: Any = None) -> Any:
        """The first property of the first child with this name."""
        found = next((each for each in self.all(name) if each.count), None)
        return found.values()[0] if found else default

    def number(self) -> int:
        """The first property, which must be a whole number."""
        if not isinstance(value := self.values()[0], int):
            raise _damaged(self.name)
        return value

    def text_of(self, name: bytes) -> bytes:
        """The string that the first child with this name holds, or an empty one."""
        if not isinstance(value := self.value_of(name, b""), bytes):
            raise _damaged(name)
        return value

    def array_of(self, name: bytes) -> NDArray[Any]:
        """The numbers that the first child with this name holds, or none."""
        if isinstance(value := self.value_of(name, ()), bytes):
            raise _damaged(name)
        return np.atleast_1d(value)

    def values(self) -> list[Any]:
        values, place = [], 0
        try:
            for _ in range(self.count):
                value, place = _decode(self.properties, place)
                values.append(value)
        except (LookupError, ValueError, struct.error, zlib.error) as error:
            raise _damaged(self.name) from error
        return values


def _damaged(name: bytes) -> FormatError:
    shown = name.decode(errors="replace")
    return FormatError(f'The FBX record "{shown}" is damaged')


def is_binary(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def can_patch(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_FIRST_RECORD)
    return is_binary(head) and int.from_bytes(head[-4:], "little") >= _OLDEST_VERSION


class FbxFile:
    """A file of which `is_binary` is true."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        version = int.from_bytes(data[len(_MAGIC) : _FIRST_RECORD], "little")
        self._head = struct.Struct("<QQQB" if version >= _WIDE_VERSION else "<IIIB")
        self.root = FbxRecord(b"", closed=True)
        self._footer = data[self._read_children(self.root, _FIRST_RECORD, len(data), 0) :]

    def to_bytes(self) -> bytes:
        data = bytearray(self._data[:_FIRST_RECORD])
        self._write_children(self.root, data)
        footer = self._footer
        code, padding, end = (
            footer[:_FOOTER_CODE],
            footer[_FOOTER_CODE:-_FOOTER_END],
            footer[-_FOOTER_END:],
        )
        if padding and not any(padding):
            # Zeros, from 5 to 20 of them, keep the footer's end where it was within 16 bytes.
            shift = len(self._data) - len(data) - len(footer)
            if shift % 16:
                footer = code + bytes((len(padding) + shift - 5) % 16 + 5) + end
        return bytes(data + footer)

    def _read_children(self, parent: FbxRecord, place: int, limit: int, depth: int) -> int:
        while place < limit or not depth:
            start = place + self._head.size
            if start > limit or depth > _MOST_DEPTH:
                raise FormatError(f"The file is cut short or damaged at byte {place}")
            end, count, size, name_size = self._head.unpack_from(self._data, place)
            if not end:
                parent.closed = True
                return start
            body = start + name_size
            if not body + size <= end <= limit:
                raise FormatError(f"The file is cut short or damaged at byte {place}")
            record = FbxRecord(bytes(self._data[start:body]), count, self._data[body : body + size])
            if self._read_children(record, body + size, end, depth + 1) != end:
                raise FormatError(f"The file is damaged at byte {place}")
            parent.children.append(record)
            place = end
        return place

    def _write_children(self, parent: FbxRecord, data: bytearray) -> None:
        for record in parent.children:
            start = len(data)
            data += bytes(self._head.size) + record.name
            data += record.properties
            self._write_children(record, data)
            sizes = len(data), record.count, len(record.properties), len(record.name)
            self._head.pack_into(data, start, *sizes)
        if parent.closed or parent.children:
            data += bytes(self._head.size)


def _decode(data: bytes | memoryview, place: int) -> tuple[Any, int]:
    code, place = chr(data[place]), place + 1
    if code in "SR":
        end = place + 4 + struct.unpack_from("<I", data, place)[0]
        return bytes(data[place + 4 : end]), end
    kind = np.dtype(_NUMBERS[code.upper()])
    if code.isupper():
        return np.frombuffer(data, kind, 1, place).item(), place + kind.itemsize
    count, compressed, size = _ARRAY_HEAD.unpack_from(data, place)
    place += _ARRAY_HEAD.size
    items = data[place : place + size]
    if compressed:
        items = zlib.decompressobj().decompress(items, count * kind.itemsize + 1)
    return np.frombuffer(items, kind, count), place + size


def _encode(value: float | bytes | NDArray[Any]) -> bytes:
    if isinstance(value, float):
        return struct.pack("<cd", b"D", value)
    if isinstance(value, int):
        return struct.pack("<ci", b"I", value)
    if isinstance(value, bytes):
        return struct.pack("<cI", b"S", len(value)) + value
    code = "d" if value.dtype.kind == "f" else "i"
    items = zlib.compress(value.astype(_NUMBERS[code.upper()]).tobytes(), 1)
    return code.encode() + _ARRAY_HEAD.pack(value.size, 1, len(items)) + items
