"""The shape keys of a mesh, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ....model.geometry import Floats
from . import meshes


def blocks(mesh: bpy.types.Mesh) -> Sequence[Any]:
    """The basis comes first."""
    return list(mesh.shape_keys.key_blocks) if mesh.shape_keys else []


def read(mesh: bpy.types.Mesh) -> list[Floats]:
    return [meshes.column(block.points, "co", np.float32, 3) for block in blocks(mesh)]


def write(mesh: bpy.types.Mesh, positions: Sequence[Floats]) -> None:
    for block, each in zip(blocks(mesh), positions, strict=True):
        block.points.foreach_set("co", each.ravel())
