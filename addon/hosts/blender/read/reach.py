"""What lies beyond the reach of a bake."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ....core import job
from ....model.geometry import Mesh, Placement
from ....model.settings import Settings
from .shapes import matrix_of

_BOX_CORNERS = np.arange(8, dtype=np.uint32)
_BOX_TRIANGLES = np.array([(0, 1, 2), (3, 4, 5), (5, 6, 7)], np.uint32)


class Reach:
    """The box that a bake's rays cannot leave."""

    def __init__(self, baked: Sequence[Placement], settings: Settings) -> None:
        self._low, self._high = job.reach_bounds(baked, settings)

    def misses(self, evaluated: bpy.types.Object) -> bool:
        """Whether no ray gets to this object, so that it need not even be read."""
        if not evaluated.is_evaluated:  # its box is as old as its last evaluation
            return False
        box = Mesh(np.array(evaluated.bound_box, np.float32), _BOX_CORNERS, _BOX_TRIANGLES)
        low, high = job.bounds(box, matrix_of(evaluated))
        return bool((low > self._high).any() or (high < self._low).any())
