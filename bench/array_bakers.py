"""Two bakers of plain arrays. Each returns its rays a second and its mean value.

This module must not import bpy, whose Embree could take the place of libigl's own.
"""

from importlib import import_module
from typing import Any

import vertex_ao
from vertex_ao.model.settings import UNLIMITED

from .timing import median_run

RAYS = 256
RUNS = 3


def libigl(positions: Any, triangles: Any, normals: Any) -> tuple[float, float]:
    bake = import_module("igl.embree").ambient_occlusion
    shades = []
    run = median_run(
        RUNS, lambda: shades.append(bake(positions, triangles, positions, normals, RAYS))
    )
    return RAYS * len(positions) / run.seconds, 1 - float(shades[0].mean())


def ours(positions: Any, triangles: Any, normals: Any) -> tuple[float, float]:
    settings = {"method": "VERTEX", "pattern": "UNIFORM", "rays": RAYS, "distance": UNLIMITED}
    values = []
    run = median_run(
        RUNS, lambda: values.append(vertex_ao.occlusion(positions, triangles, normals, **settings))
    )
    return run.statistics["rays"] / run.seconds, float(values[0].mean())
