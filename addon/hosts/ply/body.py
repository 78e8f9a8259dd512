"""Where each value of a PLY file lies. A place counts bytes in a binary file, and words in text."""

from __future__ import annotations

import contextlib
import re
import struct
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import FormatError
from .header import Element, Header

Places = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_NO_NUMBER = re.compile(
    rb"(?<!\S)(?![-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)(?!\S))\S+", re.IGNORECASE
)


def _cut_short(element: Element) -> FormatError:
    return FormatError(
        f'The file ends before the {element.count:,} rows of "{element.name}" that it announces'
    )


class BinaryBody:
    def __init__(self, data: bytes, header: Header) -> None:
        self._data = data
        self.rows: list[Places] = []  # for each element, where its rows start, and the last ends
        place = header.size
        for element in header.elements:
            self.rows.append(self._find_rows(element, place))
            place = int(self.rows[-1][-1])

    def size(self, kind: np.dtype[Any]) -> int:
        return kind.itemsize

    def read(self, places: Places, kind: np.dtype[Any]) -> NDArray[Any]:
        count = len(self._data) - kind.itemsize + 1
        at_every_byte: NDArray[Any] = np.ndarray((count,), kind, self._data, strides=(1,))
        return at_every_byte[places]

    def span(self, places: Places, kind: np.dtype[Any]) -> tuple[Places, Places]:
        """The first byte of the value at each place, and the byte after its last."""
        return places, places + kind.itemsize

    def after(self, ends: Places) -> Places:
        """The byte after each row that ends at these places."""
        return ends

    def encode(self, values: NDArray[Any], appended: bool) -> tuple[Bytes, Places]:
        """The values' bytes, one after another, and the number of bytes of each."""
        return np.frombuffer(values.tobytes(), np.uint8), np.full(len(values), values.itemsize)

    def _find_rows(self, element: Element, start: int) -> Places:
        # For each list: the bytes before its count, how to read that, and the size of an item.
        lists, fixed = [], 0
        for kind, count_type in element.properties.values():
            if count_type is None:
                fixed += kind.itemsize
            else:
                lists.append((fixed, count_type, kind.itemsize))
                fixed = 0
        least = fixed + sum(before + count_type.itemsize for before, count_type, _ in lists)
        if not least or not element.count:
            return np.array([start])
        if start + element.count * least > len(self._data):
            raise _cut_short(element)

        def walk(count: int) -> Places:
            steps = [(before, _count_reader(kind), kind.itemsize, n) for before, kind, n in lists]
            place, places = start, [start]
            for _ in range(count):
                for before, read, count_size, item_size in steps:
                    place += before
                    place += count_size + read(self._data, place)[0] * item_size
                place += fixed
                places.append(place)
            return np.array(places)

        try:
            # Most files have rows of one size, which the first row gives.
            rows = start + np.arange(element.count + 1) * (walk(1)[1] - start)
            if rows[-1] > len(self._data) or not self._are_alike(rows[:-1], lists):
                rows = walk(element.count)
        except (struct.error, OverflowError):
            raise _cut_short(element) from None
        if rows[-1] > len(self._data):
            raise _cut_short(element)
        return rows

    def _are_alike(self, rows: Places, lists: list[tuple[int, np.dtype[Any], int]]) -> bool:
        for before, count_type, item_size in lists:
            counts = self.read(rows + before, count_type)
            if (counts != counts[0]).any():
                return False
            rows = rows + before + count_type.itemsize + int(counts[0]) * item_size
        return True


def _count_reader(kind: np.dtype[Any]) -> Any:
    """Reads a count as unsigned, so that a negative one leads past the file's end."""
    return struct.Struct(
        kind.str[0].replace("|", "<") + "BHIQ"[kind.itemsize.bit_length() - 1]
    ).unpack_from


class TextBody:
    """Each row is one line, as in every reader's files. Blank lines do not count."""

    def __init__(self, data: bytes, header: Header) -> None:
        text = np.frombuffer(data, np.uint8)[header.size :]
        in_word = np.concatenate([[False], text > ord(" "), [False]])
        edges = np.flatnonzero(in_word[1:] != in_word[:-1]) + header.size
        self._starts, self._ends = edges[0::2], edges[1::2]
        breaks = np.flatnonzero((text == ord("\n")) | (text == ord("\r"))) + header.size
        lines = np.union1d([0, len(self._starts)], np.searchsorted(self._starts, breaks))

        self.rows: list[Places] = []
        for element in header.elements:
            count = element.count if element.properties else 0
            if count >= len(lines):
                raise _cut_short(element)
            self.rows.append(lines[: count + 1])
            lines = lines[count:]
        words = int(lines[0])
        end = int(self._ends[words - 1]) if words else header.size
        self._numbers = _numbers(data, header.size, end, words)

    def size(self, _kind: np.dtype[Any]) -> int:
        return 1

    def read(self, places: Places, kind: np.dtype[Any]) -> NDArray[Any]:
        """In double precision, whatever the type: text often has more digits than it declares."""
        return self._numbers[places]

    def span(self, places: Places, _kind: np.dtype[Any]) -> tuple[Places, Places]:
        return self._starts[places], self._ends[places]

    def after(self, ends: Places) -> Places:
        return self._ends[ends - 1]

    def encode(self, values: NDArray[Any], appended: bool) -> tuple[Bytes, Places]:
        distinct, index = np.unique(values, return_inverse=True)
        words = np.char.add(b" " * appended, distinct.astype("S"))
        letters = words.view(np.uint8).reshape(len(words), -1)[index]
        return letters[letters > 0], np.char.str_len(words)[index]


def _numbers(data: bytes, start: int, end: int, count: int) -> NDArray[np.float64]:
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # before numpy 2.3, a bad word only cuts the array short
        numbers = np.fromstring(data[start:end] + b" 0", np.float64, sep=" ")
        if len(numbers) == count + 1:
            return numbers[:-1]
    bad = _NO_NUMBER.search(data, start, end)
    if not bad:
        raise FormatError("It holds something other than numbers")
    line, word = len(data[: bad.end()].splitlines()), bad[0][:40].decode(errors="replace")
    advice = ". Use decimal points, and spaces between numbers" if "," in word else ""
    raise FormatError(f"Line {line} holds {word!r}, which is no number{advice}")
