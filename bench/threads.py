"""What a second thread gains, beside what the machine gives a second process."""

import time
from statistics import geometric_mean, median

from vertex_ao.arrays.geometry import Mesh, Placement
from vertex_ao.arrays.job import Job
from vertex_ao.arrays.settings import Settings

from . import markdown
from .markdown import milliseconds, table, times
from .processes import fresh, together
from .subjects import Subject, joined

WINDOW = 2.5  # seconds

METHOD = f"""\
The trace stage of a default bake, which places the samples and traces their rays: the median of
the bakes that fit in {WINDOW:g} s. *Two processes* is the gain in throughput from running two
separate one-thread bakes at once. It is what this machine's second core can give, and is well
below 2 where the cores are hyperthreads of one."""


def _trace_seconds(mesh: Mesh, threads: int) -> float:
    end = time.perf_counter() + WINDOW
    seconds = []
    while time.perf_counter() < end:
        job = Job([Placement(mesh, baked=True)], Settings(threads=threads))
        job.result()
        seconds.append(job.statistics["trace"])
    # The last bake may have had the machine to itself.
    return median(seconds[:-1] or seconds)


def measure(subjects: list[Subject]) -> str:
    rows, gains, ceilings = [], [], []
    for subject in subjects[::-2][:3]:  # from the largest down
        mesh = joined(subject.load())
        one, two = fresh(_trace_seconds, mesh, 1), fresh(_trace_seconds, mesh, 2)
        gains.append(one / two)
        ceilings.append(sum(one / seconds for seconds in together(2, _trace_seconds, mesh, 1)))
        ratios = times(gains[-1]), times(ceilings[-1])
        rows.append([subject.name, milliseconds(one), milliseconds(two), *ratios])
    means = times(geometric_mean(gains)), times(geometric_mean(ceilings))
    return markdown.section(
        "Threads",
        METHOD,
        markdown.summary([markdown.mean_ratio("Two threads against one", 1.8, gains)]),
        table(
            ["Scene", "One thread, ms", "Two threads, ms", "Two threads", "Two processes"],
            [*rows, ["Geometric mean", "", "", *means]],
        ),
    )
