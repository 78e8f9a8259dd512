"""A world as a map by longitude and latitude, in which a small sun has its true power."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .....model.geometry import Doubles, Floats
from .probe import Probe, centres, directions
from .requests import Answer, Request

WIDTH = 512  # texels, which keeps a sun under a degree wide

_FEWEST, _MOST = 1024, 4096  # rays round the horizon. The first finds a sun of half a degree.
_BRIGHT = 16  # times the mean, above which a spot is looked at closely
_MOST_BRIGHT = 256  # spots
_CLOSELY = 12  # rays each way


def evaluate(requests: Sequence[Request], probe: Probe) -> Iterator[tuple[Request, Answer]]:
    for request in requests:
        probe.scene.world = request.block.find()
        probe.scene.world.cycles.sampling_method = "NONE"
        probe.scene.world.cycles_visibility.camera = True
        widest = max((block.find().size[0] for block in request.images), default=0)
        # An interpolated texel reaches its neighbours, so every second ray would still find it.
        wanted = widest if widest <= _MOST // 2 else widest // 2
        width = int(np.clip(-(-wanted // WIDTH) * WIDTH, _FEWEST, _MOST))
        rows, columns = centres(width // 2), centres(width)
        seen = probe.trace(_rays(row, columns) for row in rows).reshape(-1, width, 3)
        _look_closely(seen, probe)
        blocks = seen.reshape(WIDTH // 2, width // WIDTH, WIDTH, width // WIDTH, 3)
        yield request, Answer(blocks.mean(axis=(1, 3)))


def _look_closely(seen: Floats, probe: Probe) -> None:
    """Replace the brightest spots and those beside them with the mean of many rays."""
    height, width, _ = seen.shape
    brightness = seen.sum(axis=2).ravel()
    bright = np.flatnonzero(brightness > _BRIGHT * brightness.mean())
    bright = bright[np.argsort(brightness[bright])[-_MOST_BRIGHT:]]
    if not len(bright):
        return
    row, column = np.divmod(bright, width)
    steps = np.arange(-2, 3)
    near = (row + steps[:, None, None]).clip(0, height - 1) * width
    row, column = np.divmod(np.unique(near + (column + steps[:, None]) % width), width)
    inside = centres(_CLOSELY)
    rows, columns = row[:, None, None] + inside[:, None], column[:, None, None] + inside
    closely = probe.trace([_rays(rows / height, columns / width)])
    seen[row, column] = closely.reshape(len(row), -1, 3).mean(axis=1)


def _rays(rows: Doubles, columns: Doubles) -> Doubles:
    return np.pad(directions(rows, columns), ((0, 0), (3, 0)))
