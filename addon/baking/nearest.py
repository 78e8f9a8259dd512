"""A k-d tree over a few thousand points, such as the centres of objects."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ..model.geometry import Doubles

_LEAF_SIZE = 64


class PointTree:
    def __init__(self, points: Doubles, numbers: NDArray[np.intp] | None = None) -> None:
        self._points = points
        self._numbers = np.arange(len(points)) if numbers is None else numbers
        self._halves: list[PointTree] = []
        if len(points) > _LEAF_SIZE:
            self._axis = int(np.ptp(points, axis=0).argmax())
            low, high = np.array_split(points[:, self._axis].argsort(kind="stable"), 2)
            self._split = points[high[0], self._axis]
            self._halves = [PointTree(points[half], self._numbers[half]) for half in (low, high)]

    def nearest(self, point: Doubles) -> tuple[float, int]:
        """The distance to the nearest point and its index, which is -1 if there is none."""
        if not len(self._points):
            return math.inf, -1
        if not self._halves:
            distances = np.linalg.norm(self._points - point, axis=1)
            return float(distances.min()), int(self._numbers[distances.argmin()])
        gap = point[self._axis] - self._split
        near, far = self._halves if gap < 0 else reversed(self._halves)
        found = near.nearest(point)
        return min(found, far.nearest(point)) if abs(gap) < found[0] else found
