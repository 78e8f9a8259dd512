"""A default bake at unlimited distance against MeshLab's Embree ambient occlusion."""

from functools import partial
from importlib.metadata import version
from unittest.mock import patch

import numpy as np

from vertex_ao.model.settings import UNLIMITED

from . import array_bakers, bakers, markdown, subjects
from .array_bakers import MESHLAB_RAYS, RUNS
from .markdown import milliseconds, table, times
from .processes import fresh
from .subjects import Subject
from .timing import median_run

METHOD = f"""\
Ours is the whole operator, Blender's share included. Theirs is pymeshlab {{}}'s filter
`compute_scalar_ambient_occlusion` at {MESHLAB_RAYS} rays, on a mesh that is loaded already. Each
time is the median of up to {RUNS}. The errors are the judge's, at unlimited distance."""


def _compare(subject: Subject) -> tuple[float, float, float, float]:
    bakers.start()
    objects, judge = subject.load(), subjects.judge()
    mesh = subjects.joined(objects)
    # MeshLab starts its rays a fixed length out, so the scene gets a diagonal of 1.
    positions = (mesh.positions - mesh.positions.mean(axis=0)) / subjects.diagonal(mesh)
    triangles = mesh.corner_vertices[mesh.triangles]
    theirs, their_values = fresh(array_bakers.meshlab, positions, triangles, application="")
    ours = median_run(RUNS, partial(bakers.ours, distance=UNLIMITED)).seconds
    our_values = np.concatenate([judge.corner_values(obj, bakers.ATTRIBUTE) for obj in objects])
    with patch.object(judge, "REACH", np.inf):
        error = judge.scorer(judge.surface_of(objects))
    return ours, theirs, error(our_values), error(their_values[mesh.corner_vertices])


def measure(chosen: list[Subject]) -> str:
    judged = [each for each in chosen if each.path and each.triangles > 5000]
    if not judged:
        return markdown.section("Against MeshLab", "This needs the models in ../shared.")
    found = {each.name: fresh(_compare, each) for each in judged}
    rows = [
        [name, *map(milliseconds, (ours, theirs)), times(theirs / ours), *map("{:.3f}".format, rms)]
        for name, (ours, theirs, *rms) in found.items()
    ]
    ratios = (theirs / ours for ours, theirs, *_ in found.values())
    return markdown.section(
        "Against MeshLab",
        METHOD.format(version("pymeshlab")),
        markdown.summary([markdown.mean_ratio("Faster than MeshLab", ratios)]),
        table(["Scene", "Ours, ms", "MeshLab, ms", "Faster", "Our error", "Its error"], rows),
    )
