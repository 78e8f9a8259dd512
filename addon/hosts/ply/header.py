"""The header of a PLY file, kept line by line."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .. import FormatError

_START = re.compile(rb"(\xef\xbb\xbf)?\s*ply[ \t]*(?P<newline>\r\n|\n|\r)", re.IGNORECASE)
_WIDE_START = re.compile(rb"[\0\xfe\xff\s]*p\0+l\0+y", re.IGNORECASE)
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|\Z)")
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CLASSIC_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}
_TYPES = _CLASSIC_TYPES | {name: name for name in (*_CLASSIC_TYPES.values(), "int64", "uint64")}


class Property(NamedTuple):
    type: np.dtype[Any]
    count_type: np.dtype[Any] | None = None  # of a list


@dataclass
class Element:
    name: str
    count: int
    last_line: int  # of the header, among those that declare it
    properties: dict[str, Property] = field(default_factory=dict)


class Header:
    def __init__(self, data: bytes) -> None:
        start, end = _START.match(data), _END.search(data)
        if not start and _WIDE_START.match(data):
            raise FormatError("It is saved as UTF-16 or UTF-32 text. Save it as ASCII or UTF-8")
        if not start:
            raise FormatError('This is no PLY file: it does not begin with "ply"')
        if not end:
            raise FormatError('The header has no "end_header"')
        self.size, self.newline = end.end(), start["newline"]
        self.lines = data[: self.size].splitlines(keepends=True)
        self.elements: list[Element] = []
        self.comments: list[str] = []
        self.byte_order: Any = None  # numpy's sign for it; "=" for text
        for number, line in enumerate(self.lines):
            text = line.decode(errors="replace").strip()
            try:
                self._read_line(text, number)
            except FormatError:
                raise
            except (LookupError, ValueError):
                raise FormatError(f"Line {number + 1} cannot be read: {text[:80]}") from None
        if not self.byte_order:
            raise FormatError("The header names no format")

    @property
    def is_text(self) -> bool:
        return self.byte_order == "="

    def _read_line(self, text: str, number: int) -> None:
        match text.split():
            case ["format", name, *_]:
                self.byte_order = _BYTE_ORDERS[name]
            case ["comment" | "obj_info" as keyword, *_]:
                self.comments.append(text.removeprefix(keyword).strip())
            case ["element", name, count] if count.isdecimal():
                self.elements.append(Element(name, int(count), number))
            case ["property", "list", count_type, kind, name] if "int" in _TYPES[count_type]:
                self._add(name, Property(self._type(kind), self._type(count_type)), number)
            case ["property", kind, name]:
                self._add(name, Property(self._type(kind)), number)
            case ["element" | "property", *_]:
                raise ValueError

    def _add(self, name: str, declared: Property, line: int) -> None:
        element = self.elements[-1]
        if name in element.properties:
            raise ValueError
        element.properties[name], element.last_line = declared, line

    def _type(self, name: str) -> np.dtype[Any]:
        if not self.byte_order:
            raise FormatError("The header names no format before its properties")
        return np.dtype(_TYPES[name]).newbyteorder(self.byte_order)


def declaration(name: str, kind: np.dtype[Any]) -> bytes:
    """The header's line for a property, by the type names that every reader knows."""
    classic = {modern: old for old, modern in _CLASSIC_TYPES.items()}
    return f"property {classic[kind.name]} {name}".encode()
