"""Draws the bake's distance as a sphere round the 3D cursor."""

from __future__ import annotations

import bpy
import gpu
import numpy as np

from ...model.settings import DECLARATIONS, UNLIMITED
from ..operators import distance
from ..windows import Overlay
from .lines import Lines

_COLOR = (0.0, 0.75, 0.4)
_SEGMENTS = 64


def _rings() -> Lines:
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    circle = np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=1)
    rings = np.stack([np.roll(circle, axis, axis=1) for axis in range(3)])
    return Lines(rings[:, :-1].reshape(-1, 3), rings[:, 1:].reshape(-1, 3))


def _draw(context: bpy.types.Context) -> None:
    panel = context.scene.vertex_ao
    radius = panel.distance or distance.automatic(context)[1]
    if not radius or radius >= UNLIMITED or not DECLARATIONS["distance"].applies(panel):
        return
    with gpu.matrix.push_pop():
        gpu.matrix.translate(context.scene.cursor.location)
        gpu.matrix.scale_uniform(radius)
        rings = _rings()
        rings.draw((*_COLOR, 0.45), 1.5, in_front=True)
        rings.draw(_COLOR, 2)


show = Overlay(_draw).show
