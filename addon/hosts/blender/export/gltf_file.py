"""A self-contained glTF file, binary or text, as its JSON and its one buffer."""

from __future__ import annotations

import base64
import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FILE_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")
_DATA_URI = "data:application/octet-stream;base64,"
_COMPONENTS = {5121: "<u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


@dataclass
class GltfFile:
    """Reads only what Blender's exporter writes: no strides, no compression."""

    tree: dict[str, Any]
    buffer: bytearray

    @classmethod
    def read(cls, path: Path) -> GltfFile:
        data = path.read_bytes()
        if path.suffix == ".gltf":
            tree = json.loads(data)
            uri = tree["buffers"][0].pop("uri")
            return cls(tree, bytearray(base64.b64decode(uri.removeprefix(_DATA_URI))))
        length, _ = _CHUNK_HEADER.unpack_from(data, _FILE_HEADER.size)
        start = _FILE_HEADER.size + _CHUNK_HEADER.size
        end = start + length
        return cls(json.loads(data[start:end]), bytearray(data[end + _CHUNK_HEADER.size :]))

    def write(self, path: Path) -> None:
        buffer: dict[str, Any] = {"byteLength": len(self.buffer)}
        tree = self.tree | {"buffers": [buffer]}
        if path.suffix == ".gltf":
            buffer["uri"] = _DATA_URI + base64.b64encode(self.buffer).decode()
            path.write_text(json.dumps(tree, indent=1), encoding="utf-8")
            return
        text = json.dumps(tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        size = _FILE_HEADER.size + 2 * _CHUNK_HEADER.size + len(text) + len(self.buffer)
        with path.open("wb") as file:
            file.write(_FILE_HEADER.pack(b"glTF", 2, size))
            for kind, chunk in ((b"JSON", text), (b"BIN\0", self.buffer)):
                file.write(_CHUNK_HEADER.pack(len(chunk), kind))
                file.write(chunk)

    def add(self, kind: str, item: dict[str, Any]) -> int:
        """Append to one of the top-level lists, and return the index."""
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def add_view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def replace_views(self, data: dict[int, bytes]) -> None:
        """Give these views new data, and leave no gap in the buffer."""
        views = self.tree.get("bufferViews", [])
        contents = [data.get(index) or bytes(self.view(index)) for index in range(len(views))]
        self.buffer = bytearray()
        for view, content in zip(views, contents, strict=True):
            view.update(byteOffset=len(self.buffer), byteLength=len(content))
            self.buffer += content + bytes(-len(content) % 4)

    def view(self, index: int) -> memoryview:
        view = self.tree["bufferViews"][index]
        return memoryview(self.buffer)[view.get("byteOffset", 0) :][: view["byteLength"]]

    def values(self, index: int) -> NDArray[Any]:
        """An accessor as a (count, width) array."""
        accessor = self.tree["accessors"][index]
        width = _WIDTHS[accessor["type"]]
        values = np.frombuffer(
            self.view(accessor["bufferView"]),
            _COMPONENTS[accessor["componentType"]],
            accessor["count"] * width,
            accessor.get("byteOffset", 0),
        ).reshape(-1, width)
        return values / np.iinfo(values.dtype).max if accessor.get("normalized") else values

    def at_corners(self, primitive: dict[str, Any], attribute: str) -> NDArray[Any]:
        """One of a primitive's attributes, with three rows for each triangle."""
        indices = self.values(primitive["indices"]).ravel()
        return self.values(primitive["attributes"][attribute])[indices]

    def primitives(self) -> list[dict[str, Any]]:
        return [each for mesh in self.tree.get("meshes", ()) for each in mesh["primitives"]]
