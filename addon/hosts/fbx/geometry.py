"""The meshes of an FBX file, and their colour layers."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.geometry import Doubles
from .. import FormatError
from .records import FbxFile, FbxRecord

_COLOR = b"LayerElementColor"
_COLOR_VERSION, _LAYER_VERSION = 101, 100


class Geometry:
    def __init__(self, record: FbxRecord) -> None:
        self._record = record

    @property
    def identifier(self) -> int:
        return self._record.number()

    @cached_property
    def _indices(self) -> NDArray[np.int64]:
        """The vertex at each corner. A face's last has all its bits flipped."""
        return self._record.array_of(b"PolygonVertexIndex").astype(np.int64)

    @cached_property
    def corner_vertices(self) -> NDArray[np.int64]:
        return np.where(self._indices < 0, ~self._indices, self._indices)

    @cached_property
    def corner_faces(self) -> NDArray[np.int64]:
        last = self._indices < 0
        return np.cumsum(last) - last

    @property
    def color_layers(self) -> list[FbxRecord]:
        return self._record.all(_COLOR)

    @property
    def uv_layers(self) -> list[FbxRecord]:
        return self._record.all(b"LayerElementUV")

    def colors(self, layer: FbxRecord) -> Doubles:
        """A layer's numbers at each corner, (corners, 4). Where it has none, it is white."""
        return self._at_corners(layer, b"Colors", b"ColorIndex", 4)

    def uvs(self, name: str) -> Doubles:
        """(corners, 2) of the UV map with this name, or no rows if there is none."""
        layers = (each for each in self.uv_layers if layer_name(each) == name)
        found = (self._at_corners(each, b"UV", b"UVIndex", 2) for each in layers)
        return next(found, np.empty((0, 2)))

    def _at_corners(self, layer: FbxRecord, table: bytes, index: bytes, width: int) -> Doubles:
        count = len(self.corner_vertices)
        mapping = layer.text_of(b"MappingInformationType")
        places = {
            b"ByPolygonVertex": np.arange(count),
            b"ByVertice": self.corner_vertices,
            b"ByVertex": self.corner_vertices,
            b"ByControlPoint": self.corner_vertices,
            b"ByPolygon": self.corner_faces,
            b"AllSame": np.zeros(count, np.int64),
        }.get(mapping, np.full(count, -1))
        if layer.all(index) and layer.text_of(b"ReferenceInformationType") != b"Direct":
            places = _looked_up(layer.array_of(index).astype(np.int64), places, -1)
        numbers = layer.array_of(table).astype(np.float64)
        if len(numbers) % width:
            raise FormatError(f'The layer "{layer_name(layer)}" is damaged')
        return _looked_up(numbers.reshape(-1, width), places, 1)

    def set_color_layers(self, layers: list[FbxRecord]) -> None:
        """Make these the colour layers, numbered in this order."""
        children = self._record.children
        place = next(
            (index for index, each in enumerate(children) if each.name in (_COLOR, b"Layer")),
            len(children),
        )
        numbered = [
            FbxRecord.of(_COLOR, i, children=each.children) for i, each in enumerate(layers)
        ]
        children[place:] = numbered + [each for each in children[place:] if each.name != _COLOR]

        # A `Layer` record lists the elements that belong together, at most one of each kind.
        groups = {each.number(): each for each in self._record.all(b"Layer") if each.count}
        for number in sorted({*groups, *range(len(layers))}):
            if number not in groups:
                version = FbxRecord.of(b"Version", _LAYER_VERSION)
                groups[number] = FbxRecord.of(b"Layer", number, children=[version])
                children.append(groups[number])
            entries = groups[number].children
            entries[:] = [each for each in entries if each.text_of(b"Type") != _COLOR]
            if number in range(len(layers)):
                entry = [FbxRecord.of(b"Type", _COLOR), FbxRecord.of(b"TypedIndex", number)]
                entries.append(FbxRecord(b"LayerElement", children=entry))


def geometries(file: FbxFile) -> list[Geometry]:
    """Those that have faces."""
    records = (each for objects in file.root.all(b"Objects") for each in objects.all(b"Geometry"))
    return [each for each in map(Geometry, records) if len(each.corner_vertices)]


def color_layer(name: str, colors: Doubles, *more: FbxRecord) -> FbxRecord:
    """A layer with a colour for each corner, laid out as every exporter does it."""
    fields: dict[bytes, Any] = {
        b"Version": _COLOR_VERSION,
        b"Name": name.encode(errors="surrogateescape"),
        b"MappingInformationType": b"ByPolygonVertex",
        b"ReferenceInformationType": b"IndexToDirect",
        b"Colors": colors,
        b"ColorIndex": np.arange(len(colors)),
    }
    return FbxRecord(_COLOR, children=[*(FbxRecord.of(*each) for each in fields.items()), *more])


def layer_name(layer: FbxRecord) -> str:
    return layer.text_of(b"Name").decode(errors="surrogateescape")


def _looked_up(table: NDArray[Any], places: NDArray[Any], missing: int) -> NDArray[Any]:
    padded = np.concatenate([table, np.full((1, *table.shape[1:]), missing, table.dtype)])
    return padded[np.where((places >= 0) & (places < len(table)), places, -1)]
