"""Writes Draco primitives decoded, since many readers ignore an attribute beside the stream.

A new stream would quantise the vertices a second time, and not every Blender has an encoder.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable

from ...model.remarks import Remark
from . import accessors, rewriting
from .attributes import all_primitives
from .container import Json
from .document import Document, extension
from .primitives import DRACO, Primitive
from .rewriting import NewGeometry, Stream


def primitive_count(document: Document) -> int:
    return sum(bool(extension(each, DRACO)) for each in all_primitives(document))


def growth(before: int, after: int) -> Remark:
    return Remark(
        "draco_decoded",
        "Its Draco meshes were written decoded, so that every reader finds the bake. "
        f"Its buffers went from {before:,} to {after:,} bytes",
        "To keep it small, compress it after the bake",
    )


def decode(document: Document, primitives: Iterable[Primitive]) -> None:
    """The vertices keep their order and their values. Primitives that shared them still do."""
    alike: dict[str, list[Primitive]] = defaultdict(list)
    for primitive in dict.fromkeys(primitives):
        if packed := extension(primitive.entry, DRACO):
            alike[json.dumps([packed, primitive.entry["attributes"]])].append(primitive)
    if not alike:
        return
    geometries = []
    for first, *others in alike.values():
        streams: dict[tuple[int | None, str], Stream] = {
            (None, name): _stream(first, name) for name in first.decoded
        }
        triangles = first.used[first.triangles].astype("u4")
        twins = [each.entry for each in others]
        geometries.append(NewGeometry(first.entry, streams, triangles, twins))
    rewriting.rewrite(document, geometries)


def _stream(primitive: Primitive, name: str) -> Stream:
    accessor, values = primitive.accessor(name), primitive.decoded[name]
    fields: Json = {
        key: accessor[key] for key in ("name", "extras", "extensions") if key in accessor
    }
    if accessor.get("normalized"):
        if values.dtype.kind == "f":  # the stream holds the fractions that the accessor stands for
            return Stream(values.astype("<f4"), fields)
        fields["normalized"] = True
    return Stream(values.astype(accessors.COMPONENTS[accessor["componentType"]]), fields)
