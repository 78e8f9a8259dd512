"""Gives primitives new vertices and triangles, in the accessors and views that they give up.

Every other entry keeps its index, and the file keeps no copy of the geometry that was replaced.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ...model.geometry import Indices
from . import accessors
from .attributes import all_primitives
from .container import Json
from .document import Document, extension
from .primitives import DRACO


class Stream(NamedTuple):
    values: NDArray[Any]  # a row for each vertex
    fields: Json  # for its accessor, beside those that describe the values


class NewGeometry(NamedTuple):
    entry: Json  # the primitive to change
    streams: Mapping[tuple[int | None, str], Stream]  # by morph target, or None, and name
    triangles: Indices
    twins: Sequence[Json] = ()  # primitives that get the same attributes and triangles


def rewrite(document: Document, geometries: Sequence[NewGeometry]) -> None:
    accessors_before = _used_accessors(document)
    views_before = _used_views(document, ())
    places: list[tuple[Json, str, Stream]] = []  # a table and its key, for each new accessor
    for entry, streams, triangles, twins in geometries:
        for (target, name), stream in streams.items():
            table = entry["attributes"] if target is None else entry["targets"][target]
            places.append((table, name, stream))
        # The largest number of its type is no valid index.
        indices = triangles.reshape(-1, 1).astype("<u2" if triangles.max() < 2**16 - 1 else "<u4")
        places.append((entry, "indices", Stream(indices, {})))
        for each in (entry, *twins):
            each.pop("mode", None)
            if each.get("extensions", {}).pop(DRACO, None) and not each["extensions"]:
                del each["extensions"]
    former = [table.get(key) for table, key, _ in places]
    for table, key, _ in places:
        table[key] = None
    _copy_to_twins(geometries)
    free_accessors = accessors_before - _used_accessors(document)
    free_views = views_before - _used_views(document, free_accessors)
    reusable = sorted(free_views & document.replaceable_views(), reverse=True)

    contents = {}
    for (table, key, (values, fields)), index in zip(places, former, strict=True):
        accessor, layout, data = accessors.encoded(values, are_indices=key == "indices")
        if key == "POSITION":
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        if reusable:
            contents[view := reusable.pop()] = data
            document.entry("bufferViews", view).pop("byteStride", None)
        else:
            view = document.add_view(data)
        document.entry("bufferViews", view).update(layout)
        table[key] = index if index in free_accessors else document.add("accessors", {})
        free_accessors.discard(index)
        document.tree["accessors"][int(table[key])] = {"bufferView": view} | accessor | fields
    _copy_to_twins(geometries)
    document.replace_views(contents)
    if not any(extension(each, DRACO) for each in all_primitives(document)):
        _forget_extension(document.tree, DRACO)


def _copy_to_twins(geometries: Sequence[NewGeometry]) -> None:
    for entry, _, _, twins in geometries:
        for twin in twins:
            twin.update(attributes=dict(entry["attributes"]), indices=entry["indices"])


def _used_accessors(document: Document) -> set[int]:
    used = set()
    for primitive in all_primitives(document):
        tables = primitive["attributes"], *primitive.get("targets", ())
        used |= {primitive.get("indices"), *(each for table in tables for each in table.values())}
    for node in document.tree.get("nodes", ()):
        used.update(extension(node, "EXT_mesh_gpu_instancing").get("attributes", {}).values())
    for animation in document.tree.get("animations", ()):
        used.update(sampler.get("output") for sampler in animation.get("samplers", ()))
    return {each for each in used if each is not None}


def _used_views(document: Document, without: Container[int]) -> set[int]:
    """Those of the Draco primitives, and of all accessors but the given ones."""
    users = [extension(each, DRACO) for each in all_primitives(document)]
    for index, accessor in enumerate(document.tree["accessors"]):
        if index not in without:
            sparse = accessor.get("sparse", {})
            users += accessor, sparse.get("indices", {}), sparse.get("values", {})
    return {each["bufferView"] for each in users if "bufferView" in each}


def _forget_extension(tree: Json, name: str) -> None:
    for key in ("extensionsUsed", "extensionsRequired"):
        if name in tree.get(key, ()):
            tree[key].remove(name)
            if not tree[key]:
                del tree[key]
