"""Jobs whose time could grow with the square of their size."""

import tempfile
from collections.abc import Callable
from functools import partial

import bpy

from . import bakers, markdown, scenes
from .markdown import milliseconds, table, times
from .processes import fresh
from .timing import median_run

GROWTH = 4
RUNS = 3
PATIENCE = 12  # seconds

METHOD = f"""\
Generated scenes at two sizes, with default settings, each in a new process. A time is the median of
up to {RUNS} calls. The exports write a file for each object, of 128 triangles."""


def _bake(build: Callable[[int], object], count: int, method: str = "SURFACE") -> float:
    bakers.start()
    call = partial(bakers.ours, method=method)
    return median_run(RUNS, call, partial(build, count), PATIENCE).seconds


def _export(ending: str, count: int, parented: bool = False) -> float:
    bakers.start()
    objects = scenes.rocks(count, 128)
    if parented:
        root = bpy.data.objects.new("Root", None)
        bpy.context.scene.collection.objects.link(root)
        for obj in objects:
            obj.parent = root
    bakers.ours(quality="DRAFT")
    with tempfile.TemporaryDirectory() as folder:
        export = partial(
            bpy.ops.export_scene.vertex_ao,
            filepath=f"{folder}/SM.{ending}",
            attribute=bakers.ATTRIBUTE,
            per_object=True,
        )
        return median_run(RUNS, export, patience=PATIENCE).seconds


CASES: dict[str, tuple[int, Callable[[int], float]]] = {
    "Sides of a tilted pipe": (5_000, partial(_bake, scenes.pipe)),
    "Cards of opaque hair": (2_000, partial(_bake, partial(scenes.hair, alpha=1))),
    "Cards of see-through hair": (2_000, partial(_bake, partial(scenes.hair, alpha=0.3))),
    "Copies in one place": (200, partial(_bake, scenes.stacked)),
    "Collinear triangles, `VIEWPOINT`": (25_000, partial(_bake, scenes.line, method="VIEWPOINT")),
    "GLB files": (100, partial(_export, "glb")),
    "GLB files, under one parent": (100, partial(_export, "glb", parented=True)),
    "FBX files": (100, partial(_export, "fbx")),
}


def measure() -> str:
    rows = []
    for name, (count, seconds) in CASES.items():
        few, many = fresh(seconds, count), fresh(seconds, GROWTH * count)
        rows.append([name, f"{count:,}", *map(milliseconds, (few, many)), times(many / few)])
    header = ["Case", "Count", "Time, ms", f"At {GROWTH} times the count, ms", "Growth"]
    return markdown.section("Growth", METHOD, table(header, rows))
