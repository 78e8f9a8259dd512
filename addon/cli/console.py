"""What the user sees: a progress line and results. Whether anybody reads them never matters."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import TextIO

_STDERR = 2


class Console:
    def __init__(self) -> None:
        self._terminal = os.isatty(_STDERR)
        self._shown = 0  # the length of the progress line

    def progress(self, *parts: str) -> None:
        """Replace the progress line. Only a terminal gets one."""
        if self._terminal:
            with contextlib.suppress(OSError):
                width = os.get_terminal_size(_STDERR).columns or 80
                text = "".join(parts)[1 - width :]
                os.write(_STDERR, f"\r{text:{self._shown}}\r".encode(errors="replace"))
                self._shown = len(text)

    def say(self, text: str) -> None:
        self._print(text, sys.stdout)

    def warn(self, text: str) -> None:
        self._print(text, sys.stderr)

    def _print(self, text: str, stream: TextIO | None) -> None:
        if stream is None:  # closed before we started
            return
        self.progress()
        encoding = stream.encoding or "utf-8"  # a name must not end a batch on a plain console
        try:
            print(
                text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
            )
        except OSError:  # a closed pipe, or a log on a full disk
            _silence(stream)


def _silence(stream: TextIO) -> None:
    """Discard what the stream has buffered, and all that is written to it later."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)
