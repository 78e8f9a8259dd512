"""What one see-through pane adds to the time of a bake."""

from functools import partial

import bpy
import numpy as np

from . import bakers, markdown
from .bake import LARGE, REACH
from .markdown import Row, milliseconds, table, times
from .processes import fresh
from .subjects import Subject, diagonal, joined
from .timing import median_run

RUNS = 7
METHOD = f"""\
A default bake with and without one pane of alpha 0.3 in the middle of the scene, a twentieth of its
diagonal wide. Each time is the median of up to {RUNS} calls."""


def _load(subject: Subject, with_pane: bool) -> None:
    objects = subject.load()
    if with_pane:
        mesh = joined(objects)
        middle = (mesh.positions.min(axis=0) + mesh.positions.max(axis=0)) / 2
        square = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) * diagonal(mesh) / 40
        pane = bpy.data.meshes.new("Pane")
        pane.from_pydata((middle + square).tolist(), [], [range(4)])
        pane.materials.append(bpy.data.materials.new("Glass"))
        pane.materials[0].node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.3
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("Pane", pane))
    bpy.context.view_layer.update()


def _row(subject: Subject) -> Row:
    bakers.start()
    call = partial(bakers.ours, distance=REACH * diagonal(joined(subject.load())))
    plain, glass = (median_run(RUNS, call, partial(_load, subject, on)) for on in (False, True))
    ratio = times(glass.seconds / plain.seconds)
    return [subject.name, milliseconds(plain.seconds), milliseconds(glass.seconds), ratio]


def measure(subjects: list[Subject]) -> str:
    rows = [fresh(_row, subject) for subject in subjects if subject.triangles > LARGE]
    titles = ["Scene", "Opaque, ms", "With a pane, ms", "Ratio"]
    return markdown.section("A pane of glass", METHOD, table(titles, rows))
