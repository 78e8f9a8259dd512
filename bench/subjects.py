"""The scenes that bakers are compared on: the shared assets, or generated stand-ins."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from vertex_ao.model.geometry import Mesh

from . import SHARED, scenes


@dataclass(frozen=True)
class Subject:
    name: str
    triangles: int
    load: Callable[[], list[bpy.types.Object]]  # into an empty file; returns the selected meshes
    baseline: dict[str, float] | None = None  # the judge's, for an asset
    path: Path | None = None


def judge() -> Any:
    if str(SHARED) not in sys.path:
        sys.path.append(str(SHARED))
    return import_module("judge")


def _import_asset(path: Path) -> list[bpy.types.Object]:
    return judge().load(path)


def assets() -> list[Subject]:
    """Those that the judge has limits for, smallest first; none without ../shared."""
    if not (SHARED / "assets").is_dir():
        return []
    baselines = json.loads((SHARED / "baselines.json").read_text())
    found = [
        Subject(
            Path(name).stem,
            known["triangles"],
            partial(_import_asset, SHARED / "assets" / name),
            known,
            SHARED / "assets" / name,
        )
        for name, known in baselines.items()
    ]
    return sorted(found, key=lambda subject: subject.triangles)


def generated() -> list[Subject]:
    return [
        Subject("rocks", 16 * 512, partial(scenes.rocks, 16, 512)),
        Subject("flat_terrain", 20_000, partial(scenes.terrain, 20_000, smooth=False)),
        Subject("smooth_terrain", 80_000, partial(scenes.terrain, 80_000)),
    ]


def _rows(items: Any, name: str, dtype: type, width: int = 3) -> NDArray[Any]:
    rows: NDArray[Any] = np.empty((len(items), width), dtype)
    items.foreach_get(name, rows.ravel())
    return rows


def joined(objects: list[bpy.types.Object]) -> Mesh:
    """The objects as they are shown, as one mesh in world space."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    parts, vertex_count, corner_count = [], 0, 0
    for obj in objects:
        shown = obj.evaluated_get(depsgraph)
        mesh, matrix = shown.data, np.array(shown.matrix_world)
        linear = matrix[:3, :3]
        positions = _rows(mesh.vertices, "co", np.float32) @ linear.T + matrix[:3, 3]
        vertices = _rows(mesh.loops, "vertex_index", np.uint32, 1).ravel() + vertex_count
        triangles = _rows(mesh.loop_triangles, "loops", np.uint32) + corner_count
        if np.linalg.det(linear) < 0:
            triangles = triangles[:, ::-1]
        normals = _rows(mesh.corner_normals, "vector", np.float32) @ np.linalg.pinv(linear)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        parts.append((positions.astype(np.float32), vertices, triangles, normals.astype("f")))
        vertex_count, corner_count = vertex_count + len(positions), corner_count + len(vertices)
    arrays: list[Any] = [np.ascontiguousarray(np.concatenate(a)) for a in zip(*parts, strict=True)]
    return Mesh(*arrays)


def diagonal(mesh: Mesh) -> float:
    return float(np.linalg.norm(np.ptp(mesh.positions[mesh.corner_vertices], axis=0)))
