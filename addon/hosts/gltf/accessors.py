"""Accessors as arrays of shape (count, width): strided, sparse or quantised."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Floats
from .. import FormatError
from .container import Json
from .document import Document, reading, whole_number

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
FLOAT = 5126
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_UNSTORED = 2**20  # rows of zeros that an accessor may claim with no bytes to show for them


def as_floats(values: NDArray[Any], accessor: Json) -> Floats:
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values.astype(np.float32)
    largest = np.iinfo(COMPONENTS[accessor["componentType"]]).max
    return np.maximum(values.astype(np.float32) / np.float32(largest), np.float32(-1))


def encoded(values: NDArray[Any], *, are_indices: bool = False) -> tuple[Json, Json, bytes]:
    """The fields of an accessor and of a view for these rows, and the view's bytes."""
    accessor = {
        "componentType": next(code for code, kind in COMPONENTS.items() if values.dtype == kind),
        "count": len(values),
        "type": next(name for name, width in WIDTHS.items() if width == values.shape[1]),
    }
    view = {"target": _INDEX_BUFFER if are_indices else _VERTEX_BUFFER}
    # Each vertex must start at a multiple of 4 bytes.
    if not are_indices and (gap := -values[0].nbytes % 4):
        view["byteStride"] = values[0].nbytes + gap
        values = np.pad(values, ((0, 0), (0, gap // values.itemsize)))
    return accessor, view, values.tobytes()


def read_floats(document: Document, index: int) -> Floats:
    return as_floats(read(document, index), document.entry("accessors", index))


def read(document: Document, index: int, expected_count: int = 0) -> NDArray[Any]:
    """The stored numbers. The array may look into the document, which cannot grow meanwhile."""
    accessor = document.entry("accessors", index)
    with reading(f"accessor {index}"):
        count = whole_number(accessor, "count")
        if accessor["componentType"] not in COMPONENTS or accessor["type"] not in WIDTHS:
            raise ValueError(f"{accessor['type']} of type {accessor['componentType']}")
        kind, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = _rows(document, accessor, kind, (count, width), index)
        elif count <= max(expected_count, _MOST_UNSTORED):
            values = np.zeros((count, width), kind)
        else:
            raise FormatError(f"Accessor {index} claims {count:,} items, and has no data")
        if sparse := accessor.get("sparse"):
            count = whole_number(sparse, "count")
            place_kind = np.dtype(COMPONENTS[sparse["indices"]["componentType"]])
            places = _rows(document, sparse["indices"], place_kind, (count, 1), index)
            values = values.copy()
            values[places[:, 0]] = _rows(document, sparse["values"], kind, (count, width), index)
        return values


def _rows(
    document: Document, source: Json, kind: np.dtype[Any], shape: tuple[int, int], index: int
) -> NDArray[Any]:
    data, start = document.view(source["bufferView"]), whole_number(source, "byteOffset", 0)
    count, size = shape[0], shape[1] * kind.itemsize
    view = document.entry("bufferViews", source["bufferView"])
    stride = whole_number(view, "byteStride", 0) or size
    if count and start + stride * (count - 1) + size > len(data):
        raise FormatError(f"Accessor {index} claims {count:,} items, more than its view holds")
    return np.ndarray(shape, kind, data, start, (stride, kind.itemsize))
