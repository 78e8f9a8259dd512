"""What more threads gain, and the share of a bake that no number of them can shorten."""

import os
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

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
COUNTS = sorted({CORES, *(2**power for power in range(1, CORES.bit_length()))})  # of threads

METHOD = f"""\
The core's default bake of each scene as one mesh: the median of the bakes that fit in {WINDOW:g} s.
Each gain is over one thread. *Processes* is the gain from running {CORES} separate one-thread bakes
at once, which is all that this machine's cores can give. *Serial* is the time outside the parallel
loops plus one chunk of each loop, as a share of the whole on one thread. Each stage shows its own
part of that share, and in brackets its gain from {CORES} threads."""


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
    one, *more = (fresh(_seconds, mesh, threads) for threads in (1, *COUNTS))
    ceiling = sum(one["all"] / each["all"] for each in together(CORES, _seconds, mesh, 1))
    gains = [*(one["all"] / each["all"] for each in more), ceiling]
    stages = (f"{one[f'serial {s}'] / one['all']:.1%} ({one[s] / more[-1][s]:.1f}x)" for s in SHOWN)
    serial = f"{one['serial'] / one['all']:.1%}"
    return [name, markdown.milliseconds(one["all"]), *map(times, gains), serial, *stages]


def measure(subjects: list[Subject]) -> str:
    rows = [_row(subject.name, joined(subject.load())) for subject in subjects[-3:]]
    rows.append(_row("A terrain of 1,000,000 triangles", joined(scenes.terrain(1_000_000))))
    gains = [*(f"{count} threads" for count in COUNTS), "Processes"]
    header = ["Scene", "One thread, ms", *gains, "Serial", *map(str.capitalize, SHOWN)]
    return markdown.section("Threads", METHOD, table(header, rows))
