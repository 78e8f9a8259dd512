"""The upkeep of many baked copies: the check, an Update of one, and their removal."""

import tempfile
import time
from collections.abc import Callable

import bpy

import vertex_ao

from . import bakers, markdown, scenes
from .markdown import table, times
from .processes import fresh

COUNTS = 1_000, 4_000
PIECES = {"Rocks of 1,000 triangles": (1_000, "NORMAL"), "Of 20 triangles, `DRAFT`": (20, "DRAFT")}
STEPS = "Full bake", "`stale()`", "Update of one", "Removal"

METHOD = """\
Generated rocks with a mesh each, baked to copies at distance 1, each case once in a new process.
One rock is moved before the Update, and the file is reopened before the removal. Times are in
seconds."""


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    bpy.context.view_layer.update()
    return time.perf_counter() - started


def _upkeep(count: int, triangles: int, quality: str) -> list[float]:
    bakers.start()
    rocks = scenes.rocks(count, triangles)
    bpy.context.view_layer.update()
    baking = _seconds(lambda: vertex_ao.bake_to_copy(rocks, distance=1, quality=quality))
    checking = _seconds(vertex_ao.stale)
    rocks[count // 2].location.z += 0.3
    updating = _seconds(bpy.ops.object.rebake_vertex_ao)
    if vertex_ao.stale():
        raise SystemError("the Update left copies out of date")
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/level.blend", compress=False)
        bpy.ops.wm.open_mainfile(filepath=f"{folder}/level.blend")
    bpy.context.view_layer.update()
    return [baking, checking, updating, _seconds(bpy.ops.object.remove_vertex_ao_copies)]


def measure() -> str:
    rows = []
    for name, piece in PIECES.items():
        few, many = (fresh(_upkeep, count, *piece) for count in COUNTS)
        for count, seconds in zip(COUNTS, (few, many), strict=True):
            part = f"{seconds[2] / seconds[0]:.0%}"
            rows.append([name, f"{count:,}", *(f"{each:.2f}" for each in seconds), part])
        rows.append(["", "Growth", *(times(b / a) for a, b in zip(few, many, strict=True)), ""])
    header = ["Pieces", "Copies", *STEPS, "Update over bake"]
    return markdown.section("Copies", METHOD, table(header, rows))
