"""Calls in new processes, so that no measurement inherits another's memory or caches.

multiprocessing's own will not do: it hands on the `sys.path` of a process that has imported bpy, on
which bpy cannot be imported again.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TextIO, TypeVar

from tools import blender

from . import ROOT

T = TypeVar("T")

APPLICATION = os.environ.get("BLENDER", "")  # a real Blender to measure, in place of the wheel


def claim_stdout() -> TextIO:
    """The real standard output. What Blender prints from here on is dropped."""
    real = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return real


def _start(stack: ExitStack, application: str) -> Connection:
    """Messages go both ways through its standard input, since Blender prints on the output."""
    command, environment = [sys.executable, "-m", __name__], None
    if application:
        command, environment = blender.module_command(application, __name__), blender.environment()
    ours, theirs = Pipe()
    with theirs:
        streams: Any = {"stdin": theirs, "stdout": subprocess.DEVNULL}
        stack.enter_context(subprocess.Popen(command, cwd=ROOT, env=environment, **streams))
    return stack.enter_context(ours)


def together(
    count: int, function: Callable[..., T], *arguments: Any, application: str = APPLICATION
) -> list[T]:
    """Make one call in each of `count` processes, starting once all have done their imports."""
    with ExitStack() as stack:
        children = [_start(stack, application) for _ in range(count)]
        try:
            for message in (function, arguments), "start":
                for child in children:
                    child.send(message)
                replies = [child.recv() for child in children]
        except (EOFError, ConnectionError):
            raise RuntimeError(f"the process for {function} died") from None
    return replies


def fresh(function: Callable[..., T], *arguments: Any, application: str = APPLICATION) -> T:
    return together(1, function, *arguments, application=application)[0]


def _serve() -> None:
    parent = Connection(os.dup(0))
    function, arguments = parent.recv()
    parent.send("ready")
    parent.recv()
    parent.send(function(*arguments))


if __name__ == "__main__":
    _serve()
