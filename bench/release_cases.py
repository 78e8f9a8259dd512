"""Waits that any release can be timed on. They use only the names that the manual documents."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import vertex_ao

from . import OUTPUT, SHARED, scenes


def _least_seconds(runs: int, call: Callable[[], object], prepare: Callable[[], object]) -> float:
    seconds = []
    for _ in range(runs):
        prepare()
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def _warm_up() -> None:
    vertex_ao.bake(scenes.terrain(8))


def models(paths: list[Path], quality: str) -> float:
    """The geometric mean of the seconds, at a tenth of each model's diagonal."""
    _warm_up()
    sys.path.append(str(SHARED))
    seconds = []
    for path in paths:
        objects = import_module("judge").load(path)
        corners = [obj.matrix_world @ vertex.co for obj in objects for vertex in obj.data.vertices]
        settings = {"distance": np.linalg.norm(np.ptp(corners, axis=0)) / 10, "quality": quality}
        seconds.append(_least_seconds(3, partial(vertex_ao.bake, objects, **settings), list))
    return float(np.exp(np.mean(np.log(seconds))))


def level(path: Path, runs: int, settings: dict[str, Any]) -> float:
    _warm_up()

    def bake() -> None:
        solid = [obj for obj in bpy.context.visible_objects if obj.type not in {"LIGHT", "CAMERA"}]
        vertex_ao.bake_to_copy(solid, detail="AUTO", **settings)

    return _least_seconds(runs, bake, partial(bpy.ops.wm.open_mainfile, filepath=str(path)))


def linked(users: int, triangles: int) -> float:
    _warm_up()
    return _least_seconds(1, partial(vertex_ao.bake, scenes.linked(users, triangles)), list)


def megabytes(triangles: int) -> float:
    """The peak of a bake, beyond Blender with the scene loaded. Only Linux tells it."""

    def resident(field: str) -> float:
        return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) / 1e3

    _warm_up()
    objects = scenes.terrain(triangles)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    vertex_ao.bake(objects)
    return resident("VmHWM") - before


def command(path: Path) -> float:
    """With compiled modules at hand, as an installed package has them."""
    words = [sys.executable, "-m", "vertex_ao", str(path), "-o", str(OUTPUT / "tiny.glb")]
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(OUTPUT / "modules")}
    call = partial(subprocess.run, words, env=os.environ | caching, check=True, capture_output=True)
    return _least_seconds(8, call, list)
