"""What an asset's own materials add to the time of a bake, and what one see-through pane does."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

import bpy
import numpy as np

from . import bakers, markdown, scenes
from .bake import LARGE, REACH
from .markdown import milliseconds, table, times
from .processes import fresh
from .subjects import Subject, diagonal, joined
from .timing import median_run

RUNS = 7
_IMPORTERS = {
    ".glb": bpy.ops.import_scene.gltf,
    ".obj": bpy.ops.wm.obj_import,
    ".ply": bpy.ops.wm.ply_import,
}

METHOD = f"""\
A default bake of each scene without materials, as the other sections load it; with its own
materials and textures, still to be decoded; and with one pane of alpha 0.3 in its middle, a
twentieth of its diagonal wide. Each time is the median of up to {RUNS} calls."""


def _with_pane(subject: Subject) -> None:
    mesh = joined(subject.load())
    middle = (mesh.positions.min(axis=0) + mesh.positions.max(axis=0)) / 2
    square = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) * diagonal(mesh) / 40
    pane = bpy.data.meshes.new("Pane")
    pane.from_pydata((middle + square).tolist(), [], [range(4)])
    pane.materials.append(scenes.see_through(0.3))
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Pane", pane))


def _with_materials(subject: Subject) -> None:
    if subject.path is None:
        subject.load()
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    _IMPORTERS[subject.path.suffix](filepath=str(subject.path))
    # As the judge loads it, so that the same triangles are baked in the same pose.
    for obj in list(bpy.data.objects):
        obj.animation_data_clear()
        if obj.active_material and obj.active_material.name == "outline":
            bpy.data.objects.remove(obj)
    bpy.context.view_layer.update()
    objects = [o for o in bpy.context.visible_objects if o.type == "MESH" and o.data.polygons]
    for obj in scenes.select_only(objects):
        obj.data = obj.data.copy()


def _seconds(subject: Subject) -> list[float]:
    bakers.start()
    call = partial(bakers.ours, distance=REACH * diagonal(joined(subject.load())))

    def prepare(load: Callable[[Subject], object]) -> None:
        load(subject)
        bpy.context.view_layer.update()

    loaders = (lambda each: each.load(), _with_materials, _with_pane)
    return [median_run(RUNS, call, partial(prepare, load)).seconds for load in loaders]


def measure(subjects: list[Subject]) -> str:
    seconds = {each.name: fresh(_seconds, each) for each in subjects if each.triangles > LARGE}
    ratios = np.array([np.divide(others, plain) for plain, *others in seconds.values()])
    rows = [
        [name, milliseconds(each[0]), *map(times, own)]
        for (name, each), own in zip(seconds.items(), ratios, strict=True)
    ]
    rows.append(["Geometric mean", "", *(times(geometric_mean(each)) for each in ratios.T)])
    titles = ["Scene", "Without materials, ms", "With its own", "With a pane"]
    return markdown.section("Materials", METHOD, table(titles, rows))
