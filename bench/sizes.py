"""Every map, destination and host at two sizes, to find the one that is out of line."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

import vertex_ao
from vertex_ao.model.maps import MAPS

from . import ROOT, bakers, markdown, scenes
from .markdown import Row, table, times
from .processes import fresh
from .timing import median_run

SIZES = (20_000, 200_000)
RUNS = 3

METHOD = f"""\
Smooth hills under a sun, with default settings: the median of up to {RUNS} calls, each on a scene
built anew. The command is timed as a whole process."""

_BAKES: dict[str, dict[str, Any]] = {
    **{f"`{name}`": {"map": name} for name in MAPS},
    "Four packed": {"pack": True},
    **{f"AO into `{name}`": {"destination": name} for name in ("WEIGHTS", "UV", "FLOAT")},
    **{f"Method `{name}`": {"method": name} for name in ("VERTEX", "VIEWPOINT")},
}
_WRITERS: dict[str, Callable[[], Any]] = {
    "glb": lambda: bpy.ops.export_scene.gltf,
    "fbx": lambda: bpy.ops.export_scene.fbx,
    "ply": lambda: bpy.ops.wm.ply_export,
    "blend": lambda: bpy.ops.wm.save_as_mainfile,
}


def _build(triangles: int) -> None:
    scenes.terrain(triangles)
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler = 1, 0.3, 0
    bpy.context.scene.collection.objects.link(sun)


def _bake(settings: dict[str, Any], triangles: int) -> float:
    return median_run(RUNS, partial(bakers.ours, **settings), partial(_build, triangles)).seconds


def _copy(detail: str, triangles: int) -> float:
    def call() -> None:
        vertex_ao.bake_to_copy(bpy.context.selected_objects, detail=detail)

    return median_run(RUNS, call, partial(_build, triangles)).seconds


def _export(path: Path, triangles: int) -> float:
    _build(triangles)
    bakers.ours()
    return median_run(RUNS, partial(bpy.ops.export_scene.vertex_ao, filepath=str(path))).seconds


def _command(path: Path, triangles: int) -> float:
    _build(triangles)
    _WRITERS[path.suffix[1:]]()(filepath=str(path))
    words = [sys.executable, "-m", "vertex_ao", path, "-o", path.with_stem("baked")]
    call = partial(subprocess.run, words, cwd=ROOT, check=True, capture_output=True)
    return median_run(RUNS, call).seconds


def _rows() -> list[Row]:
    bakers.start()
    with tempfile.TemporaryDirectory() as folder:
        paths = {kind: Path(folder, f"hills.{kind}") for kind in _WRITERS}
        cases: dict[str, Callable[[int], float]] = {
            **{name: partial(_bake, settings) for name, settings in _BAKES.items()},
            "AO onto a copy": partial(_copy, "NONE"),
            "Add Detail": partial(_copy, "AUTO"),
            **{f"Export .{kind}": partial(_export, paths[kind]) for kind in ("glb", "fbx")},
            **{f"Command on .{kind}": partial(_command, path) for kind, path in paths.items()},
        }
        found = {name: [case(size) for size in SIZES] for name, case in cases.items()}
    return [[name, f"{a:.2f}", f"{b:.2f}", times(b / a)] for name, (a, b) in found.items()]


def measure() -> str:
    heading = ["Work", *(f"{size:,} triangles, s" for size in SIZES), "Growth"]
    return markdown.section("Two sizes", METHOD, table(heading, fresh(_rows)))
