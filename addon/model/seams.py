"""Where a base colour may step from one face to the next, so that the fit must not blend it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .geometry import Floats


def seam_keys(count: int, material: int, layers: Iterable[Floats]) -> Floats:
    """The keys of a material's corners. `layers` are the UVs and the paint that it reads.

    The layers' columns are mixed by unrelated factors, so that their steps do not cancel.
    """
    keys = np.full((count, 3), (0, 0, material), np.float32)
    columns = (column for layer in layers for column in layer.T)
    for number, column in enumerate(columns):
        keys[:, number % 2] += np.nan_to_num(column).clip(-1e9, 1e9) / (1 + number // 2 * 0.618)
    return keys
