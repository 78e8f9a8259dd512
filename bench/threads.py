"""What a second thread gains, and the share of a bake that no number of threads can shorten."""

import time
from statistics import median

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import Mesh, Placement
from vertex_ao.model.settings import Settings

from . import markdown, scenes
from .markdown import Row, table, times
from .processes import fresh, together
from .subjects import Subject, joined
from .timing import STAGES

WINDOW = 4  # seconds
SHOWN = ("survey", "weld", "build", "trace", "fit")

METHOD = f"""\
The core's default bake of each scene as one mesh: the median of the bakes that fit in {WINDOW:g} s.
*Two processes* is the gain from running two separate one-thread bakes at once, which is all that
this machine's second core can give. *Serial* is the time outside the parallel loops plus one chunk
of each loop, as a share of the whole on one thread. Each stage shows its own part of that share,
and in brackets its gain from the second thread."""


def _seconds(mesh: Mesh, threads: int) -> dict[str, float]:
    end = time.perf_counter() + WINDOW
    runs = []
    while time.perf_counter() < end:
        job = Job([Placement(mesh, baked=True)], Settings(threads=threads))
        job.result()
        runs.append(job.statistics)
    # The last bake may have had the machine to itself.
    found = {name: median(run[name] for run in runs[:-1] or runs) for name in runs[0]}
    return found | {
        "all": sum(found[stage] for stage in STAGES),
        "serial": sum(found[f"serial {stage}"] for stage in STAGES),
    }


def _row(name: str, mesh: Mesh) -> Row:
    one, two = fresh(_seconds, mesh, 1), fresh(_seconds, mesh, 2)
    ceiling = sum(one["all"] / each["all"] for each in together(2, _seconds, mesh, 1))
    stages = (f"{one[f'serial {s}'] / one['all']:.1%} ({one[s] / two[s]:.1f}x)" for s in SHOWN)
    gains = times(one["all"] / two["all"]), times(ceiling)
    return [name, *gains, f"{one['serial'] / one['all']:.1%}", *stages]


def measure(subjects: list[Subject]) -> str:
    rows = [_row(subject.name, joined(subject.load())) for subject in subjects[-3:]]
    rows.append(_row("A terrain of 1,000,000 triangles", joined(scenes.terrain(1_000_000))))
    header = ["Scene", "Two threads", "Two processes", "Serial", *map(str.capitalize, SHOWN)]
    return markdown.section("Threads", METHOD, table(header, rows))
