"""Which moments of a model's actions stand for all of them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..model.geometry import Doubles

_POSE_COUNTS = {"DRAFT": 8, "NORMAL": 16, "HIGH": 32}
_MOST_VALUES = 400_000  # that are looked up in all curves together
_FEWEST_MOMENTS = 3  # of one action


def moments(keyed: Doubles, curve_count: int) -> Doubles:
    """The times to consider in an action with these keys. The count is that of all actions.

    A motion turns at its keys, and where they are far apart it may pass through anything between.
    """
    most = max(_MOST_VALUES // curve_count, _FEWEST_MOMENTS)
    times = np.unique(keyed)
    steps = int(np.clip(most // len(times), 1, 4))
    places = np.linspace(0, len(times) - 1, min((len(times) - 1) * steps + 1, most))
    return np.interp(places, np.arange(len(times)), times)


def most_distinct(poses: Doubles, is_length: NDArray[np.bool_], quality: str) -> list[int]:
    """Each row is a pose and each column a channel. Returns the rows that differ most.

    So a brief extreme is found, and a long idle takes one bake and not many.
    """
    offsets = np.nan_to_num(poses - poses[0], posinf=0, neginf=0)
    # The longest movement counts as much as a turn of one radian, in any unit.
    offsets[:, is_length] /= np.ptp(offsets[:, is_length], axis=0).max(initial=0) or 1
    offsets = offsets[:, offsets.any(axis=0)]
    first = int(np.square(offsets - offsets.mean(axis=0)).sum(axis=1).argmax())
    return farthest_points(offsets, first, _POSE_COUNTS[quality], least_gap=1e-3)


def farthest_points(points: Doubles, first: int, count: int, least_gap: float = 0) -> list[int]:
    """Up to `count` rows, each of which is the farthest from all before it."""
    chosen, gaps = [first], np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, np.square(points - points[chosen[-1]]).sum(axis=1))
        if gaps.max() <= least_gap**2:
            break
        chosen.append(int(gaps.argmax()))
    return chosen
