"""Lines in world space, for the overlays."""

from __future__ import annotations

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from numpy.typing import NDArray

_SHADER = "POLYLINE_UNIFORM_COLOR"


class Lines:
    """Segments from `starts` to `ends`. They go to the GPU when they are first drawn."""

    def __init__(self, starts: NDArray[np.floating], ends: NDArray[np.floating]) -> None:
        self.points = np.stack([starts, ends], axis=1).reshape(-1, 3).astype(np.float32)
        self._batch = None

    def draw(self, color: tuple[float, ...], width: float, *, in_front: bool = False) -> None:
        if not len(self.points):
            return
        shader = gpu.shader.from_builtin(_SHADER)
        batch = self._batch = self._batch or batch_for_shader(shader, "LINES", {"pos": self.points})
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
        shader.uniform_float("color", (*color, 1)[:4])
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("NONE" if in_front else "LESS_EQUAL")
        batch.draw(shader)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")
