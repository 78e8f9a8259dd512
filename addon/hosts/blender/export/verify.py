"""Compares what a written file holds with what it should."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import bpy
import numpy as np
from numpy.typing import NDArray

from ....model.remarks import quoted
from ... import srgb
from ...gltf.document import Document
from ...request import ExportError
from .color_sets import TOLERANCE
from .export_meshes import ExportMesh

Part = TypeVar("Part")


def paired(
    copies: Sequence[ExportMesh], parts: Iterable[tuple[str, str, Part]]
) -> Iterator[tuple[ExportMesh, Part]]:
    """Find the mesh of each (object name, mesh name, part) of a file, and miss none."""
    by_object = {each.name: copy for copy in copies for each in copy.objects}
    by_mesh = {copy.mesh.name: copy for copy in copies}
    seen = set()
    for object_name, mesh_name, part in parts:
        other = None if object_name in by_object else bpy.data.objects.get(object_name)
        if other and other.type != "MESH":  # a curve, whose data may have a mesh's name
            continue
        # Exporters rename instanced objects, and meshes that they copy, but not both.
        if copy := by_mesh.get(mesh_name) or by_object.get(object_name):
            seen.add(copy)
            yield copy, part
    if missing := [copy.name for copy in copies if copy not in seen]:
        raise ExportError(f"Blender's exporter left out {quoted(missing)}")


def mesh_indices(file: Document, copies: Sequence[ExportMesh]) -> list[tuple[ExportMesh, int]]:
    """Each mesh of a glTF, with the copy that it was made of."""
    parts = [
        (node["name"], file.tree["meshes"][node["mesh"]]["name"], node["mesh"])
        for node in file.tree.get("nodes", ())
        if "mesh" in node
    ]
    return list(dict.fromkeys(paired(copies, parts)))


def compare_sets(
    copy: ExportMesh, found: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]]
) -> None:
    """Check every colour set of one mesh."""
    if len(found) != len(expected):
        raise ExportError(
            f'Blender\'s exporter gave "{copy.name}" {len(found)} color sets '
            f"instead of {len(expected)}"
        )
    for color_set, colors, wanted in zip(copy.color_sets, found, expected, strict=True):
        compare(f'"{color_set.name}" of "{copy.name}"', colors, wanted)


def compare(what: str, found: NDArray[Any], expected: NDArray[Any]) -> None:
    """Raise an error that names the fault, unless the (corners, channels) arrays agree."""
    if not np.isfinite(expected).all():
        raise ExportError(f"{what} holds values that are not numbers. Bake or paint it again")
    if fault := _fault(found, expected):
        raise ExportError(f"In the file that Blender's exporter wrote, {what} {fault}")


def _fault(found: NDArray[Any], expected: NDArray[Any]) -> str | None:
    if len(found) != len(expected):
        return f"covers {len(found)} corners instead of {len(expected)}"
    if found.shape[1] < expected.shape[1]:
        return "has lost its alpha"
    wrong = ~_close(found, expected)
    if not wrong.any():
        return None
    if _close(found[wrong], 1).all():
        return "has turned white"
    if _close(found[wrong], srgb.encode(expected[wrong])).all():
        return "is sRGB instead of linear"
    return f"is off by up to {np.abs(found - expected).max():.3f}"


def _close(found: NDArray[Any], expected: NDArray[Any] | float) -> NDArray[np.bool_]:
    return np.abs(found - expected) <= TOLERANCE
