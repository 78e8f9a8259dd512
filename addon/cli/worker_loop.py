"""Inside a worker: takes work from standard input, and answers with progress and an outcome."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from ..core import loader
from ..hosts import FormatError
from ..model.errors import Refusal
from . import routes
from .importer_log import cause
from .outcome import Outcome
from .work import FLAGS, Work
from .worker import GREETING


def serve() -> NoReturn:
    requests, answers = (os.fdopen(os.dup(fd), mode) for fd, mode in ((0, "rb"), (1, "wb")))
    os.dup2(2, 1)  # all that is printed from here on goes to the log
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch gets Ctrl+C too, and then stops us
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    last = None

    def send(message: Any) -> None:
        nonlocal last
        if message is None or message != last:
            last = message
            pickle.dump(message, answers)
            answers.flush()

    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        answers.write(GREETING)
        send(loader.problem())
        while True:
            send(attempt(pickle.load(requests), send))
    os._exit(0)  # Blender takes long to shut down, and some versions crash as they do


def attempt(work: Work, show: Callable[[str], None]) -> Outcome:
    outcome, work.show = work.outcome, show
    try:
        routes.bake_file(work)
        outcome.status = "baked"
    except Refusal as error:
        outcome.status = "failed"
        outcome.error = ". ".join(str(each.worded(FLAGS)) for each in error.remarks)
    except (FormatError, OSError) as error:
        outcome.status, outcome.error = "failed", str(error)
    except MemoryError:
        outcome.status, outcome.error = "failed", "There is not enough memory for it"
    except Exception as error:
        outcome.status, outcome.error = "failed", cause(error)
        with contextlib.suppress(OSError):  # the log may be on the disk that is full
            traceback.print_exc()
    if bpy := sys.modules.get("bpy"):
        outcome.blender = bpy.app.version_string
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    return outcome
