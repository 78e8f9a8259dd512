"""Gives primitives a new vertex attribute, in accessors that carry our mark.

The mark lets a later bake use the same bytes again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .accessors import encoded
from .container import Json
from .document import Document
from .marks import MARK, mark_of
from .primitives import Primitive


class Attribute(NamedTuple):
    primitive: Primitive
    entry: Json  # the primitive to change: the entry that was read, or a copy of it
    name: str
    values: NDArray[Any]  # a row for each used vertex; bytes stand for 0 to 1
    mark: Json


@dataclass
class _Column:
    """One accessor to be. It serves primitives with the same vertices, unless they disagree."""

    values: NDArray[Any]
    filled: NDArray[np.bool_]
    users: list[Attribute] = field(default_factory=list)

    def fits(self, attribute: Attribute) -> bool:
        used = attribute.primitive.used
        taken = self.filled[used]
        alike = attribute.mark == self.users[0].mark
        return alike and np.array_equal(self.values[used[taken]], attribute.values[taken])


def free_set(primitive: Json, kind: str) -> int:
    """The number of the first COLOR or TEXCOORD set that the primitive lacks."""
    names = primitive["attributes"]
    return next(number for number in range(len(names) + 1) if f"{kind}_{number}" not in names)


def rename(primitive: Json, old: str, new: str) -> None:
    primitive["attributes"][new] = primitive["attributes"].pop(old)


def all_primitives(document: Document) -> Iterator[Json]:
    for mesh in document.tree.get("meshes", ()):
        yield from mesh.get("primitives", ())


def store(document: Document, attributes: Iterable[Attribute]) -> None:
    columns = _columns(attributes)
    for column in columns:
        for user in column.users:
            user.entry["attributes"].pop(user.name, None)
    spare = _spare_accessors(document)
    for column in columns:
        index = _write(document, column, spare)
        for user in column.users:
            _insert(user.entry["attributes"], user.name, index)


def _insert(names: Json, name: str, index: int) -> None:
    """Assimp refuses a file whose sets are not listed in the order of their numbers."""
    names[name] = index
    kind = name.rpartition("_")[0]
    for each in sorted((n for n in names if n.startswith(f"{kind}_")), key=lambda n: (len(n), n)):
        names[each] = names.pop(each)


def _columns(attributes: Iterable[Attribute]) -> list[_Column]:
    columns: list[_Column] = []
    latest: dict[tuple[int, int], _Column] = {}
    for attribute in attributes:
        count, rows = attribute.primitive.count, attribute.values
        key = attribute.entry["attributes"]["POSITION"], count
        if key not in latest or not latest[key].fits(attribute):
            white = 1 if rows.dtype.kind == "f" else 255
            values = np.full((count, rows.shape[1]), white, rows.dtype)
            latest[key] = _Column(values, np.zeros(count, np.bool_))
            columns.append(latest[key])
        column = latest[key]
        used = slice(None) if len(rows) == count else attribute.primitive.used
        column.values[used], column.filled[used] = rows, True
        column.users.append(attribute)
    return columns


def _spare_accessors(document: Document) -> dict[tuple[int, str, int], list[int]]:
    """The marked accessors that nothing uses, by their layout, with the lowest index last."""
    in_use = {index for each in all_primitives(document) for index in each["attributes"].values()}
    spare = defaultdict(list)
    for index, accessor in reversed(list(enumerate(document.tree["accessors"]))):
        plain = "bufferView" in accessor and not {"byteOffset", "sparse", "min"} & accessor.keys()
        if plain and index not in in_use and mark_of(accessor) is not None:
            spare[_layout(accessor)].append(index)
    return spare


def _layout(accessor: Json) -> tuple[int, str, int]:
    return accessor["count"], accessor["type"], accessor["componentType"]


def _write(
    document: Document, column: _Column, spare: dict[tuple[int, str, int], list[int]]
) -> int:
    accessor, layout, data = encoded(column.values)
    accessor |= {} if column.values.dtype.kind == "f" else {"normalized": True}
    accessor["extras"] = {MARK: column.users[0].mark}
    while candidates := spare[_layout(accessor)]:
        index = candidates.pop()
        earlier = document.entry("accessors", index)
        if document.overwrite_view(earlier["bufferView"], data):
            earlier.update(accessor)
            return index
    view = document.add_view(data)
    document.entry("bufferViews", view).update(layout)
    return document.add("accessors", {"bufferView": view} | accessor)
