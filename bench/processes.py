"""Calls in new processes, so that no measurement inherits another's memory or caches.

multiprocessing will not do: it hands on the `sys.path` of a process that has imported bpy, on
which bpy cannot be imported again.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TextIO, TypeVar

from . import ROOT

T = TypeVar("T")


def claim_stdout() -> TextIO:
    """The real standard output. What Blender prints from here on is dropped."""
    real = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return real


def together(count: int, function: Callable[..., T], *arguments: Any) -> list[T]:
    """Make one call in each of `count` processes, starting once all have done their imports."""
    command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
    with ExitStack() as stack:
        children: list[Any] = [
            stack.enter_context(subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe))
            for _ in range(count)
        ]
        try:
            for message in (function, arguments), "start":
                for child in children:
                    pickle.dump(message, child.stdin)
                    child.stdin.flush()
                replies = [pickle.load(child.stdout) for child in children]
        except EOFError:
            raise RuntimeError(f"the process for {function.__name__} died") from None
    return replies


def fresh(function: Callable[..., T], *arguments: Any) -> T:
    return together(1, function, *arguments)[0]


def _serve() -> None:
    with claim_stdout() as replies:
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump("ready", replies.buffer)
        replies.flush()
        pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), replies.buffer)


if __name__ == "__main__":
    _serve()
