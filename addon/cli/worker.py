"""The process that bakes the files, as the batch sees it.

A damaged file can abort an importer, or use up the memory. That ends the worker and fails the one
file, and the next file starts a new worker.
"""

from __future__ import annotations

import contextlib
import pickle
import signal
import subprocess
import tempfile
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, cast

from ..hosts.process import command_for

if TYPE_CHECKING:
    from .outcome import Outcome
    from .work import Work

IMPORTING = "importing"  # shown while one of Blender's importers has the file
GREETING = b"Vertex AO worker\n"  # Blender prints other lines before it
_SECONDS_TO_STOP = 5
_KILLED = -9  # the status after SIGKILL, for which Windows has no name


class CannotBake(RuntimeError):
    """No file can be baked on this machine."""


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._has_greeted = False
        self._log: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)

    def launch(self) -> subprocess.Popen[bytes]:
        """Start the process if there is none, without waiting for it."""
        if self._process is None:
            command, pipe = command_for("cli.worker_loop"), subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log)
            self._has_greeted = False
        return self._process

    def bake(self, work: Work, show: Callable[[str], None]) -> Outcome:
        process = self.launch()
        if not self._has_greeted:
            self._await_greeting(process)
        assert process.stdin and process.stdout
        stage = "starting"
        try:
            pickle.dump(work, process.stdin)
            process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), str):
                show(stage := message)
        except (EOFError, OSError, pickle.UnpicklingError):
            work.outcome.status, work.outcome.error = "failed", _crash(self._stop(), stage)
            return work.outcome
        return cast("Outcome", message)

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

    def _await_greeting(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        if not any(line.endswith(GREETING) for line in process.stdout):
            how = _describe(self._stop())
            raise CannotBake(f"The process that bakes ended with {how}.\n{self.take_log()}")
        if problem := pickle.load(process.stdout):
            raise CannotBake(problem)
        self._has_greeted = True

    def _stop(self) -> int:
        process, self._process = self._process, None
        assert process
        with contextlib.suppress(OSError), process:  # a broken pipe fails again as it is closed
            try:
                process.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()
        return process.wait()


def _crash(status: int, stage: str) -> str:
    """Why a file failed whose worker ended in this stage."""
    how = _describe(status)
    if status == _KILLED:
        return f"The process ended with {how} while {stage}, as it does when the memory runs out"
    if stage == IMPORTING:
        return (
            f"Blender's importer crashed on it, with {how}. "
            "The file may be sound: try another version of Blender, or another format"
        )
    return f"The process crashed while {stage}, with {how}"


def _describe(status: int) -> str:
    return f'"{signal.strsignal(-status)}"' if status < 0 else f"status {status}"
