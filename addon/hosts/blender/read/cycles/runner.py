"""Runs the second process, and remembers its answers."""

from __future__ import annotations

import os
import pickle
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import bpy

from .....model.errors import BakeError
from ....process import command_for
from ...data import working_space
from ..materials.attempts import complete
from ..materials.texels import read_pixels
from .requests import Answer, Order, Request

BLOCKS, ORDER, ANSWERS, LOG = "blocks.blend", "order", "answers", "log"

_MOST_BYTES = 512 << 20
_IN_USE = 60  # seconds for which an answer stays in any case, since a read may be tried again
_POLL = 0.005  # seconds

# A key follows from contents alone, so no edit, undo or other file can outdate an entry.
_known: dict[bytes, Answer] = {}
_last_used: dict[bytes, float] = {}


def answers(requests: Iterable[Request]) -> dict[bytes, Answer]:
    """By key. One process answers all that are new. Raises BakeError if that fails."""
    wanted = {request.key: request for request in requests}
    _last_used.update(dict.fromkeys(wanted, time.monotonic()))
    if new := [request for key, request in wanted.items() if key not in _known]:
        _make_room()
        complete(_evaluate(new))
    return {key: _known[key] for key in wanted}


def _make_room() -> None:
    total = 0
    for key in sorted(_last_used, key=_last_used.__getitem__, reverse=True):
        arrays = _known[key][:2] if key in _known else ()
        total += sum(getattr(each, "nbytes", 0) for each in arrays)
        if total > _MOST_BYTES and time.monotonic() - _last_used[key] > _IN_USE:
            _known.pop(key, None)
            del _last_used[key]


def _evaluate(requests: Sequence[Request]) -> Iterator[None]:
    """Only its first step needs Blender's data. Dropping it ends the process."""
    try:
        with tempfile.TemporaryDirectory(prefix="vertex_ao_", ignore_cleanup_errors=True) as name:
            _write_order(requests, Path(name))
            yield from _run(Path(name))
            with Path(name, ANSWERS).open("rb") as file:
                _known.update(pickle.load(file) for _ in requests)
    except (OSError, RuntimeError) as error:
        raise BakeError(f"Cycles could not evaluate the shader nodes: {error}") from None
    _last_used.update((each.key, time.monotonic()) for each in requests)


def _write_order(requests: Sequence[Request], folder: Path) -> None:
    blocks = {block.find() for block in {each.block for each in requests}}
    bpy.data.libraries.write(str(folder / BLOCKS), blocks, path_remap="ABSOLUTE", fake_user=True)
    images = {block: block.find() for block in frozenset().union(*(r.images for r in requests))}
    unsaved = {block: read_pixels(image) for block, image in images.items() if image.is_dirty}
    order = Order(list(requests), unsaved, bpy.context.scene.frame_current, working_space.name())
    with (folder / ORDER).open("wb") as file:
        pickle.dump(order, file)


def _run(folder: Path) -> Iterator[None]:
    command = command_for("hosts.blender.read.cycles.worker", str(folder))
    with (folder / LOG).open("wb") as log:
        # The process exits without tidying up, so its temporary files go into the folder.
        environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(folder))
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
        )
    try:
        while process.poll() is None:
            yield
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL)
    finally:
        process.kill()
        process.wait()
    if process.returncode or not (folder / ANSWERS).exists():
        lines = (folder / LOG).read_text(errors="replace").strip().splitlines()
        cause = lines[-1] if lines and process.returncode == 1 else f"status {process.returncode}"
        raise RuntimeError(cause)
