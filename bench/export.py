"""How the time of an export with a file for each object grows with their number."""

import tempfile
from functools import partial

import bpy

from . import bakers, markdown, scenes
from .markdown import table, times
from .processes import fresh
from .timing import median_run

OBJECTS, TRIANGLES = 100, 128
GROWTH = 4
RUNS = 3
PATIENCE = 12  # seconds

METHOD = f"""\
The export with `per_object`, of baked objects with {TRIANGLES} triangles each, each case in a new
process. A time is the median of up to {RUNS} calls. {GROWTH} times the objects should take at most
6 times as long."""


def _seconds(count: int, ending: str, parented: bool) -> float:
    bakers.start()
    objects = scenes.rocks(count, TRIANGLES)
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


def measure() -> str:
    rows = []
    for ending, parented in ("glb", False), ("glb", True), ("fbx", False):
        few, many = (fresh(_seconds, n, ending, parented) for n in (OBJECTS, GROWTH * OBJECTS))
        case = ending.upper() + ", under one parent" * parented
        rows.append([case, f"{few:.2f}", f"{many:.2f}", times(many / few)])
    header = ["Case", f"{OBJECTS} objects, s", f"{GROWTH * OBJECTS} objects, s", "Growth"]
    return markdown.section("A file for each object", METHOD, table(header, rows))
