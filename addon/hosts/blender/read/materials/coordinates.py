"""The nodes that move and wrap texture coordinates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from mathutils import Euler, Matrix

from .....model.geometry import Doubles, Wrap
from .graph import Socket
from .signals import Axis, Coordinates, Signal, Unreadable


def mapped(coordinates: Coordinates, mapping: Socket) -> Coordinates:
    """The coordinates after a Mapping node."""
    if any(axis.wrap is not None for axis in coordinates):
        raise Unreadable
    rows = planar(mapping) @ [coordinates.x.row, coordinates.y.row, (0, 0, 1)]
    return Coordinates(*(Axis(coordinates.x.uv_map, tuple(row)) for row in rows))


def planar(mapping: Socket) -> Doubles:
    """The two rows by which a Mapping node multiplies (u, v, 1)."""
    if mapping.node.vector_type == "NORMAL":
        raise Unreadable
    return np.array(_matrix_of(mapping), float)[:2, [0, 1, 3]]


def is_identity(mapping: Socket) -> bool:
    return bool(_matrix_of(mapping) == Matrix.Identity(4))


def _matrix_of(mapping: Socket) -> Matrix:
    kind = mapping.node.vector_type
    matrix = Matrix.LocRotScale(
        None if kind == "VECTOR" else _vector(mapping.input("Location")),
        Euler(_vector(mapping.input("Rotation"))),
        _vector(mapping.input("Scale")),
    )
    if kind == "TEXTURE":
        matrix.invert_safe()
    return matrix


def wrapped(axis: Axis, operation: str, limits: Sequence[Signal]) -> Axis:
    """One coordinate after the Math node with which the glTF importer wraps it on its own."""
    if axis.wrap is None:
        if operation == "WRAP" and limits in ([0, 1], [1, 0]):
            return axis._replace(wrap=Wrap.REPEAT)
        if operation == "PINGPONG" and limits == [1]:
            return axis._replace(wrap=Wrap.MIRROR)
    raise Unreadable


def _vector(socket: Socket) -> tuple[float, ...]:
    origin = socket.origin()
    if origin.socket.is_output and origin.node.type != "VALUE":
        raise Unreadable
    return tuple(np.resize(origin.socket.default_value, 3))
