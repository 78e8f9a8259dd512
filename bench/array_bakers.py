"""Bakers of plain arrays.

This module must not import bpy, whose Embree could take the place of libigl's or MeshLab's own.
"""

from importlib import import_module
from typing import Any

import vertex_ao
from vertex_ao.model.settings import UNLIMITED

from .timing import median_run

RAYS = 256
MESHLAB_RAYS = 64
RUNS = 3


def libigl(positions: Any, triangles: Any, normals: Any) -> tuple[float, float]:
    """Its rays a second, and its mean value."""
    bake = import_module("igl.embree").ambient_occlusion
    shades = []
    run = median_run(
        RUNS, lambda: shades.append(bake(positions, triangles, positions, normals, RAYS))
    )
    return RAYS * len(positions) / run.seconds, 1 - float(shades[0].mean())


def meshlab(positions: Any, triangles: Any) -> tuple[float, Any]:
    """Its seconds, and a value for each vertex."""
    pymeshlab = import_module("pymeshlab")
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(positions.astype(float), triangles.astype("i")))
    run = median_run(RUNS, lambda: meshes.compute_scalar_ambient_occlusion(rays=MESHLAB_RAYS))
    # It sums the cosines of the open rays, which go all round. In the open that is a quarter each.
    values = meshes.current_mesh().vertex_scalar_array() / (MESHLAB_RAYS / 4)
    return run.seconds, values.clip(0, 1)


def ours(positions: Any, triangles: Any, normals: Any) -> tuple[float, float]:
    settings = {"method": "VERTEX", "pattern": "UNIFORM", "rays": RAYS, "distance": UNLIMITED}
    values = []
    run = median_run(
        RUNS, lambda: values.append(vertex_ao.occlusion(positions, triangles, normals, **settings))
    )
    return run.statistics["rays"] / run.seconds, float(values[0].mean())
