"""Reads what Blender prints, since its importers print their faults and then report success."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator

_STDOUT, _STDERR = 1, 2
_COMPLAINT = re.compile(r"\b(warning|error|cannot|could not|couldn't|invalid)\b", re.IGNORECASE)
_TIMING = re.compile(r".* import of .* took .*")  # with the file's name, whatever that says
_LOG_PREFIX = re.compile(r"^([\d:.]+ +\S* *\| *)?((warning|error):? +)?", re.IGNORECASE)


@contextlib.contextmanager
def complaints() -> Iterator[list[str]]:
    """Collect the faults that Blender prints, from C too. The list fills as the block ends."""
    found: list[str] = []
    kept = {descriptor: os.dup(descriptor) for descriptor in (_STDOUT, _STDERR)}
    with tempfile.TemporaryFile() as log:
        try:
            _point(dict.fromkeys(kept, log.fileno()))
            yield found
        finally:
            _point(kept)
            for descriptor in kept.values():
                os.close(descriptor)
            log.seek(0)
            text = log.read()
            os.write(_STDERR, text)
            lines = _TIMING.sub("", text.decode(errors="replace")).splitlines()
            found += dict.fromkeys(_plain(line) for line in lines if _COMPLAINT.search(line))


def cause(error: BaseException) -> str:
    """The line that matters in an operator's error, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return _plain(lines[-1]) if lines else type(error).__name__


def _plain(line: str) -> str:
    return _LOG_PREFIX.sub("", line.strip())


def _point(targets: dict[int, int]) -> None:
    with contextlib.suppress(OSError):  # a full disk must not leave the streams as they are
        sys.stdout.flush()
        sys.stderr.flush()
    for descriptor, target in targets.items():
        os.dup2(target, descriptor)
