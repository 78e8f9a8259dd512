"""The viewpoint method on the CPU and on any GPU, beside rays in as many directions."""

import math
from contextlib import suppress
from dataclasses import replace

import bpy  # noqa: F401 (the wheel provides `gpu` only once this is imported)
import gpu
import numpy as np

from vertex_ao.hosts.blender.captures import start_job
from vertex_ao.model.geometry import Floats, Mesh, Placement
from vertex_ao.model.settings import UNLIMITED, Settings

from . import markdown
from .processes import fresh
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
        3, lambda: results.append(start_job([Placement(mesh, baked=True)], settings).result())
    )
    return run.seconds, run.memory, results[0][0].values[:, 0]


def _gap(first: Floats, second: Floats) -> str:
    return f"{np.sqrt(np.mean((first - second) ** 2)):.4f}"


def _on_gpu() -> tuple[str, list[tuple[float, float, Floats]]]:
    """The GPU's name and its run at each size. There are no runs if it is a software renderer."""
    gpu.init()
    name = f"{gpu.platform.renderer_get()} through {gpu.platform.backend_type_get()}"
    sizes = () if gpu.platform.device_type_get() == "SOFTWARE" else SIZES
    return name, [_timed(sculpt(size), replace(VIEWING, device="GPU")) for size in sizes]


def measure() -> str:
    gpu_name = ""
    gpu_runs: list[tuple[float, float, Floats]] = []
    # The process dies where Blender lacks `gpu.init`, or the machine lacks graphics libraries.
    with suppress(RuntimeError):
        gpu_name, gpu_runs = fresh(_on_gpu)
    header = ["Triangles", "Views, ms", "Rays, ms", "Speed-up", "Views, MB", "Rays, MB", "RMS gap"]
    header += ["GPU, ms", "GPU's speed-up", "GPU's RMS gap"] if gpu_runs else []
    rows = []
    for number, size in enumerate(SIZES):
        mesh = sculpt(size)
        view_seconds, view_bytes, viewed = _timed(mesh, VIEWING)
        ray_seconds, ray_bytes, traced = _timed(mesh, TRACING)
        row = [
            f"{len(mesh.triangles):,}",
            *map(markdown.milliseconds, (view_seconds, ray_seconds)),
            markdown.times(ray_seconds / view_seconds),
            *map(markdown.megabytes, (view_bytes, ray_bytes)),
            _gap(viewed, traced),
        ]
        if gpu_runs:
            seconds, _, drawn = gpu_runs[number]
            gain = markdown.times(view_seconds / seconds)
            row += [markdown.milliseconds(seconds), gain, _gap(viewed, drawn)]
        rows.append(row)
    return markdown.section(
        "The viewpoint method",
        f"A wrinkled ring on the CPU, at {VIEWS} views and resolution {VIEWING.resolution}. "
        f"{TRACING.rays} of the views lie above each vertex, so method VERTEX casts that many "
        "uniform rays of unlimited reach. Each time is for the whole job.",
        f"The GPU is {gpu_name}, and is compared with the views on the CPU."
        if gpu_runs
        else "No GPU was timed: Blender found none in background mode, or its bake failed.",
        markdown.table(header, rows),
    )
