"""A primitive's triangles, over just the vertices that they use."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Floats, Indices
from .. import FormatError
from . import accessors
from .container import Json
from .document import Document, extension

DRACO = "KHR_draco_mesh_compression"
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def has_triangles(entry: Json) -> bool:
    is_surface = entry.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)
    return is_surface and "POSITION" in entry["attributes"]


class Primitive:
    """Several primitives may use one long run of vertices, so each reads only its part."""

    def __init__(self, document: Document, entry: Json, place: int) -> None:
        self._document = document
        self.entry, self.place = entry, place  # `place` is its index in the mesh
        self.decoded: dict[str, NDArray[Any]] = {}  # what Draco's stream holds, by attribute
        self.count = 0  # the number of stored vertices
        for name in entry["attributes"]:
            self.accessor(name)  # checks the index, which could else mean an appended accessor
        if packed := extension(entry, DRACO):
            indices, mode = self._decode(packed), _TRIANGLES
            self.count = len(self._stored("POSITION"))
        else:
            self._check_stored()
            self.count = len(self._stored("POSITION"))
            indices, mode = self._indices(), entry.get("mode", _TRIANGLES)
        if indices.max(initial=0) >= max(self.count, 1) or indices.min(initial=0) < 0:
            raise FormatError(f"A face uses vertex {indices.max():,}, of {self.count:,} vertices")
        # The stored vertices that are in use, and (triangles, 3) indices into those.
        self.used, self.triangles = _compacted(_triangles(indices.astype(np.uint32), mode))

    def _decode(self, packed: Json) -> NDArray[Any]:
        if "indices" in self.entry:
            self._document.entry("accessors", self.entry["indices"])  # it takes the decoded ones
        ids = {name: key for name, key in packed["attributes"].items() if self.has(name)}
        wanted = {key: self.accessor(name) for name, key in ids.items()}
        data = bytes(self._document.view(packed["bufferView"]))
        mesh = self._document.decoders.draco(data, wanted)
        self.decoded = {name: mesh.attributes[key] for name, key in ids.items()}
        return mesh.indices

    def _check_stored(self) -> None:
        """An extension that holds the positions leaves their accessor empty."""
        required = self._document.tree.get("extensionsRequired", ())
        unknown = [name for name in self.entry.get("extensions", ()) if name in required]
        if unknown and not {"bufferView", "sparse"} & self.accessor("POSITION").keys():
            raise FormatError(f"Its vertices are stored by {unknown[0]}, which cannot be read")

    def _indices(self) -> NDArray[Any]:
        if "indices" not in self.entry:
            return np.arange(self.count)
        return accessors.read(self._document, self.entry["indices"]).ravel()

    def accessor(self, name: str, target: int | None = None) -> Json:
        """That of an attribute, or of what a morph target adds to it."""
        return self._document.entry("accessors", self._table(target)[name])

    def _table(self, target: int | None) -> Json:
        return self.entry["attributes"] if target is None else self.entry["targets"][target]

    def _stored(self, name: str, target: int | None = None) -> NDArray[Any]:
        if target is None and name in self.decoded:
            return self.decoded[name]
        return accessors.read(self._document, self._table(target)[name], self.count)

    @cached_property
    def corner_vertices(self) -> Indices:
        """Without normals the faces are flat, so each triangle needs three separate corners."""
        if self.has("NORMAL"):
            return np.arange(len(self.used), dtype=np.uint32)
        return self.triangles.ravel()

    @property
    def influence_sets(self) -> int:
        """How many pairs of JOINTS and WEIGHTS it has."""
        return next(number for number in itertools.count() if not self.has(f"WEIGHTS_{number}"))

    def has(self, name: str) -> bool:
        return name in self.entry["attributes"]

    def rows(self, name: str, target: int | None = None) -> NDArray[Any]:
        """The stored numbers of each used vertex."""
        stored = self._stored(name, target)
        if len(stored) < self.count:
            raise FormatError(f"{name} has {len(stored):,} items, for {self.count:,} vertices")
        return stored if len(self.used) == len(stored) else stored[self.used]

    def attribute(self, name: str, target: int | None = None) -> Floats:
        """The numbers that `rows` stand for."""
        return accessors.as_floats(self.rows(name, target), self.accessor(name, target))

    def colors(self, name: str, missing: Sequence[float] = (1, 1, 1, 1)) -> Floats:
        """A set as RGBA for each used vertex, or `missing` if there is no such set."""
        if not self.has(name):
            return np.tile(np.array(missing, np.float32), (len(self.used), 1))
        # Some exporters forget to say that their bytes are normalised.
        stored = accessors.as_floats(self.rows(name), self.accessor(name) | {"normalized": True})
        colors = np.ones((len(stored), 4), np.float32)
        colors[:, : stored.shape[1]] = np.nan_to_num(stored, nan=1)
        return colors

    def morphed(self, name: str, weights: tuple[float, ...]) -> Floats:
        values = self.attribute(name)
        for target, weight in enumerate(weights[: len(self.entry.get("targets", ()))]):
            if weight and name in self._table(target):
                values += np.float32(weight) * self.attribute(name, target)
        return values


def _triangles(indices: Indices, mode: int) -> Indices:
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    first = np.arange(max(len(indices) - 2, 0))
    odd = first % 2
    places = (
        (first, first + 1 + odd, first + 2 - odd) if mode == _STRIP else (0, first + 1, first + 2)
    )
    return indices[np.stack(np.broadcast_arrays(*places), axis=1)]


def _compacted(triangles: Indices) -> tuple[NDArray[np.intp], Indices]:
    if not len(triangles):
        return np.zeros(0, np.intp), triangles
    lowest = triangles.min()
    triangles = triangles - lowest
    in_use = np.zeros(int(triangles.max()) + 1, np.bool_)
    in_use[triangles] = True
    if not in_use.all():
        triangles = (np.cumsum(in_use, dtype=np.uint32) - np.uint32(1))[triangles]
    return np.flatnonzero(in_use) + int(lowest), triangles
