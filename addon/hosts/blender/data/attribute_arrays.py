"""Attributes of any type as arrays, with one row for each element."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .meshes import column

# The property, its exact type and its width.
LAYOUTS: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int32, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "INT16_2D": ("value", np.int32, 2),
    "INT32_2D": ("value", np.int32, 2),
    "QUATERNION": ("value", np.float32, 4),
}


def plain_name(name: str) -> str:
    """A name that is the same in every Blender. Before 4.5, that of seams began with a dot."""
    return "uv_seam" if name == ".uv_seam" else name


def is_layer(name: str) -> bool:
    """Whether an attribute is more than the mesh's shape, its normals, or what Blender hides."""
    return not plain_name(name).startswith(".") and name not in {"position", "custom_normal"}


def read(attribute: bpy.types.Attribute) -> NDArray[Any]:
    """Empty for a type that has no bulk access, such as text."""
    if attribute.data_type not in LAYOUTS:
        return np.empty(0)
    return column(attribute.data, *LAYOUTS[attribute.data_type])


def write(attribute: bpy.types.Attribute, values: NDArray[Any]) -> None:
    name, dtype, _ = LAYOUTS[attribute.data_type]
    attribute.data.foreach_set(name, np.ascontiguousarray(values, dtype).ravel())


def add(mesh: bpy.types.Mesh, name: str, data_type: str, domain: str, values: NDArray[Any]) -> None:
    write(mesh.attributes.new(name, data_type, domain), values)
