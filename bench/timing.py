"""The time and the memory that one call takes."""

import ctypes
import gc
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from vertex_ao.core.job import Job

STAGES = ("survey", "stage", "weld", "build", "trace", "refine", "fit", "carry")
PATIENCE = 2.5  # seconds of timed calls, after which no other is started

Action = Callable[[], object]


@dataclass(frozen=True)
class Run:
    seconds: float
    statistics: dict[str, float]  # of the call's job; empty if it started none
    memory: float  # peak resident bytes, beyond those before the call
    count: int = 1  # of the runs that this is the median of

    @property
    def outside(self) -> float:
        """The seconds outside the core's stages: Python's and Blender's."""
        return self.seconds - sum(self.statistics[stage] for stage in STAGES)


def _resident(field: str) -> float:
    if sys.platform != "linux":
        return math.nan
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition(f"{field}:")[2].split()[0])


def _forget_peak() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse free pages unseen
        Path("/proc/self/clear_refs").write_text("5")


def _timed(call: Action) -> Run:
    statistics: dict[str, float] = {}
    result = Job.result

    def recording(job: Job) -> Any:
        shadings = result(job)
        statistics.update(job.statistics)
        return shadings

    with patch.object(Job, "result", recording):
        before = _resident("VmRSS")
        started = time.perf_counter()
        call()
        seconds = time.perf_counter() - started
    return Run(seconds, statistics, _resident("VmHWM") - before)


def median_run(
    most: int, call: Action, prepare: Action = lambda: None, patience: float = PATIENCE
) -> Run:
    """The median of up to `most` calls, each after `prepare`, with the memory of the first.

    Of an even number it is the faster of the middle two, so that its stages are those of one call.
    """
    runs: list[Run] = []
    while len(runs) < most and sum(run.seconds for run in runs) < patience:
        prepare()
        gc.collect()
        if not runs:
            _forget_peak()
        runs.append(_timed(call))
    median = sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]
    return replace(median, memory=runs[0].memory, count=len(runs))
