"""A primitive's triangles, over just the vertices that they use."""

from __future__ import annotations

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
_TRACED = ("POSITION", "NORMAL", "TEXCOORD_", "COLOR_", "JOINTS_", "WEIGHTS_")


def has_triangles(entry: Json) -> bool:
    is_surface = entry.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)
    return is_surface and "POSITION" in entry["attributes"]


class Primitive:
    """Primitives may share one long run of vertices, so work follows the part that each uses."""

    def __init__(self, document: Document, entry: Json, place: int) -> None:
        self._document = document
        self.entry, self.place = entry, place  # in its mesh
        self._decoded: dict[str, NDArray[Any]] = {}
        self.count = 0  # of stored vertices
        for name in entry["attributes"]:
            self._accessor(name)  # an index past the end would come to mean one that we append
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
        ids = {name: key for name, key in packed["attributes"].items() if name.startswith(_TRACED)}
        wanted = {key: self._accessor(name) for name, key in ids.items()}
        data = bytes(self._document.view(packed["bufferView"]))
        mesh = self._document.decoders.draco(data, wanted)
        self._decoded = {name: mesh.attributes[key] for name, key in ids.items()}
        return mesh.indices

    def _check_stored(self) -> None:
        """An extension that holds the positions leaves their accessor empty."""
        required = self._document.tree.get("extensionsRequired", ())
        unknown = [name for name in self.entry.get("extensions", ()) if name in required]
        if unknown and not {"bufferView", "sparse"} & self._accessor("POSITION").keys():
            raise FormatError(f"Its vertices are stored by {unknown[0]}, which cannot be read")

    def _indices(self) -> NDArray[Any]:
        if "indices" not in self.entry:
            return np.arange(self.count)
        return accessors.read(self._document, self.entry["indices"]).ravel()

    def _accessor(self, name: str) -> Json:
        return self._document.entry("accessors", self.entry["attributes"][name])

    def _stored(self, name: str) -> NDArray[Any]:
        if name in self._decoded:
            return self._decoded[name]
        return accessors.read(self._document, self.entry["attributes"][name], self.count)

    def has(self, name: str) -> bool:
        return name in self.entry["attributes"]

    def attribute(self, name: str, **overrides: bool) -> Floats:
        """A row for each used vertex. `overrides` replace what its accessor says."""
        return self._used_rows(name, self._stored(name), self._accessor(name) | overrides)

    def morphed(self, name: str, weights: tuple[float, ...]) -> Floats:
        values = self.attribute(name)
        for weight, target in zip(weights, self.entry.get("targets", ()), strict=False):
            if weight and name in target:
                stored = accessors.read(self._document, target[name], self.count)
                accessor = self._document.entry("accessors", target[name])
                values += np.float32(weight) * self._used_rows(name, stored, accessor)
        return values

    def _used_rows(self, name: str, stored: NDArray[Any], accessor: Json) -> Floats:
        if len(stored) < self.count:
            raise FormatError(f"{name} has {len(stored):,} items, for {self.count:,} vertices")
        whole = len(self.used) == len(stored)
        return accessors.as_floats(stored if whole else stored[self.used], accessor)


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
