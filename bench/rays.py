"""Rays a second of each of our tracers against a plain Embree loop, as rays.c measures them."""

import json
import subprocess
from statistics import geometric_mean, median
from typing import Any

import numpy as np

from vertex_ao.model.geometry import Mesh
from vertex_ao.model.settings import UNLIMITED

from . import ROOT, markdown
from .markdown import Row, millions, table, times
from .subjects import Subject, diagonal, joined

PROGRAM = ROOT / "build/native/bench_rays"
NEAR, FAR = "a tenth of the diagonal", "unlimited distance"
DISTANCES = {NEAR: 0.1, FAR: UNLIMITED}  # in diagonals

METHOD = """\
Method `VERTEX`, 256 rays from each of up to 4,096 points spread over the scene, on {threads}
threads. *Plain* calls `rtcOccluded1` for each of the same rays, on a scene with default flags
(Embree {embree}). *Default* is what a bake uses, *packets* our path through Embree, and the
others our own tree with each instruction set. Rates are in million rays a second, the median of
{repeats} runs, without building the trees. Answers are compared as the number of blocked rays
in each fan of 16. Points that lie in the plane of another face, as many in a level do, are left
out: there rounding decides whether a ray starts by hitting it."""

Race = dict[str, Any]  # what the program prints


def _race(mesh: Mesh, distance: float) -> Race:
    counts = np.array([len(mesh.positions), len(mesh.corner_vertices), len(mesh.triangles)], "u4")
    arrays: Any = counts, mesh.positions, mesh.corner_vertices, mesh.triangles, mesh.normals
    data = b"".join(array.tobytes() for array in arrays)
    return json.loads(subprocess.check_output([PROGRAM, str(distance)], input=data))


def _rate(race: Race, tracer: str) -> float:
    return race["rays"] / median(race["tracers"][tracer]["seconds"])


def _gains(races: dict[str, Race], tracer: str, over: str = "plain") -> dict[str, float]:
    return {name: _rate(race, tracer) / _rate(race, over) for name, race in races.items()}


def _differing(race: Race) -> float:
    """Rays in a million, for the tracer that agrees least with the plain loop."""
    return 1e6 * max(tracer["differing"] for tracer in race["tracers"].values()) / race["rays"]


def _table(races: dict[str, Race], tracers: list[str]) -> str:
    gains = _gains(races, "default")
    rows: list[Row] = [
        [
            name,
            *(millions(_rate(race, tracer)) for tracer in tracers),
            times(gains[name]),
            f"{_differing(race):.1f}",
        ]
        for name, race in races.items()
    ]
    for base in "plain", "packets":
        means = (geometric_mean(_gains(races, tracer, base).values()) for tracer in tracers)
        rows.append([f"Geometric mean against {base}", *map(times, means), "", ""])
    titles = [tracer[0].upper() + tracer[1:] for tracer in tracers]
    return table(["Scene", *titles, "Default / plain", "Differing, in a million"], rows)


def _summary(races: dict[str, dict[str, Race]]) -> str:
    near, far = (_gains(races[reach], "default") for reach in (NEAR, FAR))
    worst = max(_differing(race) for group in races.values() for race in group.values())
    return markdown.summary(
        [
            markdown.mean_ratio(f"Against the plain loop at {NEAR}", near.values()),
            markdown.lowest_ratio("The same", near),
            markdown.lowest_ratio(f"At {FAR}", far),
            ("Answers that differ, in a million, highest", f"{worst:.1f}"),
        ]
    )


def measure(subjects: list[Subject]) -> str:
    if not PROGRAM.exists():
        raise FileNotFoundError(f"{PROGRAM} is missing: `make bench` builds it")
    meshes = {subject.name: joined(subject.load()) for subject in subjects}
    races = {
        reach: {name: _race(mesh, distance * diagonal(mesh)) for name, mesh in meshes.items()}
        for reach, distance in DISTANCES.items()
    }
    first = races[NEAR][subjects[0].name]
    return markdown.section(
        "Rays a second",
        METHOD.format(repeats=len(first["tracers"]["plain"]["seconds"]), **first),
        _summary(races),
        f"At {NEAR}:",
        _table(races[NEAR], list(first["tracers"])),
        f"At {FAR}:",
        _table(races[FAR], list(first["tracers"])),
    )
