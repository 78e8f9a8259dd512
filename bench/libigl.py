"""`vertex_ao.occlusion` against libigl's Embree ambient occlusion."""

from importlib.metadata import version
from typing import Any

import numpy as np

from vertex_ao.model.geometry import Mesh

from . import array_bakers, markdown
from .array_bakers import RAYS, RUNS
from .markdown import millions, table, times
from .processes import fresh
from .subjects import Subject, diagonal, joined
from .timing import PATIENCE

METHOD = f"""\
`vertex_ao.occlusion` and libigl {{}}'s `embree.ambient_occlusion` get the same arrays, and cast
{RAYS} uniform rays of unlimited length from each vertex. Each whole call is timed, its tree
included: the median of {RUNS}, or of fewer once they have taken {PATIENCE:g} s. Rates are in
million rays a second, of the rays that each one casts."""


def _vertex_arrays(mesh: Mesh) -> tuple[Any, Any, Any]:
    """Positions, triangles and normals, with a vertex for each distinct position and normal."""
    # libigl starts its rays a fixed length out, so the scene gets a diagonal of 1.
    positions = (mesh.positions - mesh.positions.mean(axis=0, dtype=float)) / diagonal(mesh)
    corners = np.c_[positions[mesh.corner_vertices], mesh.normals]
    _, firsts, inverse = np.unique(corners, axis=0, return_index=True, return_inverse=True)
    kept = np.sort(firsts)  # in the mesh's own order
    triangles = np.searchsorted(kept, firsts[inverse.ravel()])[mesh.triangles]
    return corners[kept, :3], triangles.astype(np.int64), corners[kept, 3:]


def measure(subjects: list[Subject]) -> str:
    rows, ratios = [], []
    for subject in subjects:
        arrays = _vertex_arrays(joined(subject.load()))
        their_rate, their_mean = fresh(array_bakers.libigl, *arrays, application="")
        our_rate, our_mean = array_bakers.ours(*arrays)
        ratios.append(our_rate / their_rate)
        rates = millions(their_rate), millions(our_rate), times(ratios[-1])
        rows.append([subject.name, *rates, f"{their_mean:.3f}", f"{our_mean:.3f}"])
    return markdown.section(
        "Against libigl",
        METHOD.format(version("libigl")),
        markdown.summary([markdown.mean_ratio("Rays a second against libigl", ratios)]),
        table(["Scene", "libigl", "Ours", "Ratio", "libigl's mean AO", "Our mean AO"], rows),
    )
