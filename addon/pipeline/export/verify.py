"""Compares what a written file holds with what it should."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import bpy
import numpy as np
from numpy.typing import NDArray

from ..request import ExportError, quoted
from .layers import TOLERANCE
from .stand_ins import StandIn

Part = TypeVar("Part")


def paired(
    stand_ins: Sequence[StandIn], parts: Iterable[tuple[str, str, Part]]
) -> Iterator[tuple[StandIn, Part]]:
    """Find the stand-in of each (object name, mesh name, part) of a file, and miss none."""
    by_object = {each.name: stand_in for stand_in in stand_ins for each in stand_in.objects}
    by_mesh = {stand_in.mesh.name: stand_in for stand_in in stand_ins}
    curves = {each.name for each in bpy.data.objects if each.type != "MESH"} - by_object.keys()
    seen = set()
    for object_name, mesh_name, part in parts:
        if object_name in curves:  # whose data may share a mesh's name
            continue
        # Exporters rename instanced objects, and meshes that they copy, but not both.
        if stand_in := by_mesh.get(mesh_name) or by_object.get(object_name):
            seen.add(stand_in)
            yield stand_in, part
    if missing := [stand_in.name for stand_in in stand_ins if stand_in not in seen]:
        raise ExportError(f"Blender's exporter left out {quoted(missing)}")


def compare_sets(
    stand_in: StandIn, found: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]]
) -> None:
    """Check every colour set of one mesh."""
    if len(found) != len(expected):
        raise ExportError(
            f'Blender\'s exporter gave "{stand_in.name}" {len(found)} color sets '
            f"instead of {len(expected)}"
        )
    for layer, colors, wanted in zip(stand_in.layers, found, expected, strict=True):
        compare(f'"{layer.name}" of "{stand_in.name}"', colors, wanted)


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
    if _close(found[wrong], _srgb(expected[wrong])).all():
        return "is sRGB instead of linear"
    return f"is off by up to {np.abs(found - expected).max():.3f}"


def _close(found: NDArray[Any], expected: NDArray[Any] | float) -> NDArray[np.bool_]:
    return np.abs(found - expected) <= TOLERANCE


def _srgb(linear: NDArray[Any]) -> NDArray[Any]:
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055)
