"""From raw values to the values that are stored."""

from __future__ import annotations

import numpy as np

from .geometry import Floats, Mesh
from .loader import core
from .settings import Settings


def smoothed(values: Floats, mesh: Mesh, settings: Settings) -> Floats:
    """Blur the (corners, channels) values of a mesh. May return `values` itself."""
    return core().smoothed(mesh, values, settings.smoothing) if settings.smoothing else values


def toned(values: Floats, settings: Settings, mask: Floats | None = None) -> Floats:
    """Apply contrast, strength (scaled by `mask`), floor and invert. May return `values` itself."""
    if settings.contrast != 1:
        values = values ** np.float32(settings.contrast)
    if settings.strength != 1 or mask is not None:
        strength = np.float32(settings.strength) * (np.float32(1) if mask is None else mask)
        values = np.float32(1) - strength * (np.float32(1) - values)
    if settings.floor > 0:
        values = np.maximum(values, np.float32(settings.floor))
    return np.float32(1) - values if settings.invert else values
