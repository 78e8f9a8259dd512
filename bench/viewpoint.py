"""The viewpoint method on the CPU, beside rays in as many directions."""

import math

import numpy as np

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import Floats, Mesh, Placement
from vertex_ao.model.settings import UNLIMITED, Settings

from . import markdown
from .timing import median_run

VIEWS = 256
SIZES = (20_000, 200_000, 2_000_000)  # triangles

VIEWING = Settings(method="VIEWPOINT", device="CPU", views=VIEWS)
TRACING = Settings(method="VERTEX", pattern="UNIFORM", rays=VIEWS // 2, distance=UNLIMITED)


def sculpt(triangles: int) -> Mesh:
    """A ring with lumps and wrinkles, of one shape at any number of triangles."""
    side = round(math.sqrt(triangles / 2))
    u, v = np.meshgrid(*[np.arange(side) * 2 * np.pi / side] * 2, indexing="ij")
    tube = 0.4 + 0.1 * np.sin(9 * u) * np.sin(7 * v) + 0.01 * np.sin(31 * u) * np.sin(19 * v)
    out = 1 + tube * np.cos(v)
    grid = np.stack([out * np.cos(u), out * np.sin(u), tube * np.sin(v)], axis=-1)
    normals = np.cross(*(np.roll(grid, -1, axis) - np.roll(grid, 1, axis) for axis in (0, 1)))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    a = np.arange(side * side, dtype=np.uint32).reshape(side, side)
    b, c, d = (np.roll(a, -1, axes) for axes in (0, (0, 1), 1))
    return Mesh(
        grid.reshape(-1, 3).astype(np.float32),
        a.ravel(),
        np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3),
        normals.reshape(-1, 3).astype(np.float32),
    )


def _timed(mesh: Mesh, settings: Settings) -> tuple[float, float, Floats]:
    """Seconds, bytes and values."""
    results = []
    run = median_run(
        3, lambda: results.append(Job([Placement(mesh, baked=True)], settings).result())
    )
    return run.seconds, run.memory, results[0][0].values[:, 0]


def measure() -> str:
    rows = []
    for size in SIZES:
        mesh = sculpt(size)
        view_seconds, view_bytes, viewed = _timed(mesh, VIEWING)
        ray_seconds, ray_bytes, traced = _timed(mesh, TRACING)
        rows.append(
            [
                f"{len(mesh.triangles):,}",
                *map(markdown.milliseconds, (view_seconds, ray_seconds)),
                markdown.times(ray_seconds / view_seconds),
                *map(markdown.megabytes, (view_bytes, ray_bytes)),
                f"{np.sqrt(np.mean((viewed - traced) ** 2)):.3f}",
            ]
        )
    header = ["Triangles", "Views, ms", "Rays, ms", "Speed-up", "Views, MB", "Rays, MB", "RMS gap"]
    return markdown.section(
        "The viewpoint method",
        f"A wrinkled ring on the CPU, at {VIEWS} views and resolution {VIEWING.resolution}. "
        f"{TRACING.rays} of the views lie above each vertex, so method VERTEX casts that many "
        "uniform rays of unlimited reach. Both times are for the whole job.",
        markdown.table(header, rows),
    )
