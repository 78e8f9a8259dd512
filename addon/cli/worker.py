"""The process that bakes the files, as the batch sees it.

A damaged file can abort an importer, or use up the memory. That ends the worker and fails the one
file, and the next file starts a new worker.
"""

from __future__ import annotations

import contextlib
import json
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from .outcome import Outcome
from .work import Work

GREETING = b"Vertex AO worker\n"  # Blender prints other lines before it
_SECONDS_TO_STOP = 5


class CannotBake(RuntimeError):
    """No file can be baked on this machine."""


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)

    def bake(self, work: Work, show: Callable[[str], None]) -> Outcome:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            pickle.dump(work, process.stdin)
            process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), str):
                show(message)
        except (EOFError, OSError, pickle.UnpicklingError):
            how = _describe(self._stop())
            error = f"The process that read it ended with {how}. It is damaged, or too large"
            return Outcome(work.task, "failed", error)
        assert isinstance(message, Outcome)
        return message

    def take_log(self) -> str:
        """What the worker has printed since the last call. Call it only between files."""
        self._log.seek(0)
        text = self._log.read().decode(errors="replace").strip()
        self._log.seek(0)
        self._log.truncate()
        return text

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._stop()
        self._log.close()

    def _start(self) -> subprocess.Popen[bytes]:
        process = self._process = subprocess.Popen(
            _command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        assert process.stdout
        if not any(line.endswith(GREETING) for line in process.stdout):
            how = _describe(self._stop())
            raise CannotBake(f"The process that bakes ended with {how}.\n{self.take_log()}")
        if problem := pickle.load(process.stdout):
            raise CannotBake(problem)
        return process

    def _stop(self) -> int:
        process, self._process = self._process, None
        assert process
        with contextlib.suppress(OSError), process:  # a broken pipe fails again as it is closed
            try:
                process.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()
        return process.wait()


def _command() -> list[str]:
    """Start the program that we run in, and load this very copy of the package under its name."""
    package = __name__.removesuffix(".cli.worker")
    here = Path(__file__).absolute()
    script = str(here.with_name("worker_start.py"))
    argument = json.dumps([package, str(here.parents[1]), sys.dont_write_bytecode])
    bpy = sys.modules.get("bpy")
    if bpy and bpy.app.binary_path:
        start = ("--background", "--factory-startup", "--disable-crash-handler")
        return [bpy.app.binary_path, *start, "--python", script, "--", argument]
    return [sys.executable, "-P", script, argument]


def _describe(status: int) -> str:
    return f'"{signal.strsignal(-status)}"' if status < 0 else f"status {status}"
