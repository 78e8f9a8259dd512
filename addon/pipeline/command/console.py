"""What the user sees: a progress line and results, without the chatter of Blender's importers."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator

_STDOUT, _STDERR = 1, 2


class Console:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._terminal = _STDERR if os.isatty(_STDERR) and not verbose else None
        self._shown = 0  # the length of the progress line

    def progress(self, text: str) -> None:
        """Replace the progress line. Only a terminal gets one."""
        if self._terminal is not None:
            width = os.get_terminal_size(self._terminal).columns or 80
            text = text[1 - width :]
            os.write(self._terminal, f"\r{text:{self._shown}}\r".encode(errors="replace"))
            self._shown = len(text)

    def say(self, text: str) -> None:
        self.progress("")
        encoding = sys.stdout.encoding or "utf-8"  # a name must not end a batch on a plain console
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)

    def warn(self, text: str) -> None:
        self.progress("")
        print(text, file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def captured(self) -> Iterator[list[str]]:
        """Collect the lines that Blender prints, from C too. The list fills as the block ends."""
        lines: list[str] = []
        terminal = self._terminal
        kept = {descriptor: os.dup(descriptor) for descriptor in (_STDOUT, _STDERR)}
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                self._terminal = terminal and kept[_STDERR]
                _point(dict.fromkeys(kept, log.fileno()))
                yield lines
            finally:
                _point(kept)
                self._terminal = terminal
                for descriptor in kept.values():
                    os.close(descriptor)
                log.seek(0)
                lines += log.read().splitlines()
                if self._verbose and lines:
                    self.warn("\n".join(lines))


def _point(targets: dict[int, int]) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    for descriptor, target in targets.items():
        os.dup2(target, descriptor)
