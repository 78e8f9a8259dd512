"""What Add Detail must preserve of a mesh, and so may not cut across."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....baking.detail import DIRECTION_WEIGHT
from ....model.geometry import DetailLimits, Mesh
from ....model.maps import CHANNELS, letters_of
from ....model.settings import Settings
from ..data import attribute_arrays, destinations, meshes
from ..data.meshes import Flags


def detail_limits(
    evaluated: bpy.types.Object, shape: Mesh, selected: Flags | None, settings: Settings
) -> DetailLimits:
    mesh, vertices = evaluated.data, shape.corner_vertices
    faces = meshes.corner_faces(mesh)
    assert shape.normals is not None
    columns: list[NDArray[Any]] = [shape.normals * DIRECTION_WEIGHT]
    original = evaluated.original
    # A plane may bend in another shape, and the weights of groups cannot be read in bulk.
    if evaluated.vertex_groups or (original.type == "MESH" and original.data.shape_keys):
        columns.append(faces)
    creased = np.zeros(len(shape.positions), np.bool_)
    written = destinations.target(mesh, settings, evaluated.vertex_groups.keys()).name
    for attribute in mesh.attributes:
        if not attribute_arrays.is_layer(attribute.name):
            continue
        values = attribute_arrays.read(attribute)
        if not values.any():
            continue
        if attribute.name == written and selected is None:
            values = values.reshape(len(values), -1)
            values[:, CHANNELS[letters_of(settings)]] = 0
        if attribute.domain == "EDGE":
            creased[meshes.edge_vertices(mesh)[values.reshape(len(values), -1).any(axis=1)]] = True
        elif attribute.domain == "CORNER":
            columns.append(values)
        else:
            columns.append(values[vertices if attribute.domain == "POINT" else faces])
    wanted = None if selected is None else selected[shape.triangles[:, 0]]
    return DetailLimits(np.column_stack(columns).astype(np.float32), creased, wanted)
