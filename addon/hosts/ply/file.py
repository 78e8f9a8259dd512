"""A PLY file: its values by name, and a copy with some of them changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import FormatError
from .body import BinaryBody, Bytes, Places, TextBody
from .header import Element, Header, declaration


class PlyFile:
    """Raises FormatError unless the file holds all that its header announces."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.header = Header(data)
        self._body = (TextBody if self.header.is_text else BinaryBody)(data, self.header)
        self.elements: dict[str, Element] = {}
        self._rows: dict[str, Places] = {}
        for element, rows in zip(self.header.elements, self._body.rows, strict=True):
            self.elements[element.name], self._rows[element.name] = element, rows
            self._places(element.name)

    def values(self, element: str, name: str) -> NDArray[Any]:
        """A property that is one number in each row."""
        kind, count_type = self.elements[element].properties[name]
        if count_type is not None:
            raise FormatError(f'The property "{name}" is a list, and should be a number')
        return self._body.read(self._places(element, name), kind)

    def lists(self, element: str, name: str) -> tuple[NDArray[Any], Places]:
        """The items of all rows, one after another, and the number of items in each."""
        kind, count_type = self.elements[element].properties[name]
        if count_type is None:
            raise FormatError(f'The property "{name}" is a number, and should be a list')
        places = self._places(element, name)
        counts = self._body.read(places, count_type).astype(np.int64)
        first = places + self._body.size(count_type)
        return self._body.read(_runs(first, counts, self._body.size(kind)), kind), counts

    def patched(
        self, element: str, columns: Mapping[str, NDArray[Any]], comment: bytes, prefix: bytes
    ) -> bytes:
        """The file with these properties overwritten, or else added in their arrays' types.

        The comment follows the others, after `prefix`. It replaces any that begins with that.
        """
        declared = self.elements[element].properties
        row_ends = self._body.after(self._places(element))
        kept = np.ones(len(self._data), np.bool_)
        kept[: self.header.size] = False
        insertions: list[tuple[Places, Bytes]] = []
        # At one place, what is overwritten must come before what is added.
        for name in sorted(columns, key=lambda name: name not in declared):
            values, starts = columns[name], row_ends
            if name in declared:
                starts, ends = self._body.span(self._places(element, name), declared[name].type)
                kept[_runs(starts, ends - starts)] = False
            kind = declared[name].type if name in declared else values.dtype
            stored = values.astype(kind.newbyteorder(self.header.byte_order))
            encoded, sizes = self._body.encode(stored, appended=name not in declared)
            insertions.append((starts.repeat(sizes), encoded))
        places, new = map(np.concatenate, zip(*insertions, strict=True))
        body = np.insert(np.frombuffer(self._data, np.uint8), places, new)

        added = [declaration(name, columns[name].dtype) for name in columns if name not in declared]
        lines = self.header.lines.copy()
        lines[self.elements[element].last_line] += self._lines(added)
        return (
            self._commented(lines, [prefix + comment], prefix)
            + body[np.insert(kept, places, True)].tobytes()
        )

    def with_comments(self, comments: list[bytes]) -> bytes:
        return self._commented(self.header.lines, comments) + self._data[self.header.size :]

    def _commented(self, lines: list[bytes], comments: list[bytes], replaced: bytes = b"") -> bytes:
        lines = [
            each for each in lines if not (replaced and each.startswith(b"comment " + replaced))
        ]
        first = next(i for i, line in enumerate(lines) if line.split()[:1] == [b"element"])
        new = self._lines([b"comment " + each for each in comments])
        return b"".join([*lines[:first], new, *lines[first:]])

    def _lines(self, lines: list[bytes]) -> bytes:
        return b"".join(line + self.header.newline for line in lines)

    def _places(self, element: str, name: str | None = None) -> Places:
        """Where a property lies in each row. With no name, where the last property ends."""
        places, ends = self._rows[element][:-1], self._rows[element][1:]
        for each, (kind, count_type) in self.elements[element].properties.items():
            if each == name:
                break
            sizes: Any = self._body.size(kind)
            if count_type is not None:
                self._check(places < ends, element)
                counts = self._body.read(places, count_type)
                self._check((counts >= 0) & (counts <= ends - places), element)
                sizes = self._body.size(count_type) + counts.astype(np.int64) * sizes
            places = places + sizes
        self._check(places <= ends, element)
        return places

    @staticmethod
    def _check(sound: NDArray[np.bool_], element: str) -> None:
        if not sound.all():
            row = sound.argmin() + 1
            raise FormatError(f'Row {row} of "{element}" has fewer values than it should')


def _runs(starts: Places, counts: Places, step: int = 1) -> Places:
    """From each start, that many places."""
    before = np.cumsum(counts) - counts
    return np.repeat(starts - before * step, counts) + np.arange(counts.sum()) * step
