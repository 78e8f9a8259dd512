"""From raw values to the values that are stored."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.job import corner_colors
from ..core.loader import core
from ..model.geometry import Floats, Mesh
from ..model.maps import MAPS, packed_maps
from ..model.settings import Settings


class _Tone(NamedTuple):
    strength: float
    contrast: float
    floor: float
    invert: bool


def smoothed(values: Floats, mesh: Mesh, settings: Settings) -> Floats:
    """Blur the (corners, channels) values of a mesh. May return `values` itself."""
    if not settings.smoothing:
        return values
    return core().smoothed(mesh, values, settings.smoothing, 2**-settings.exposure)


def toned(values: Floats, settings: Settings, mask: Floats | None = None) -> Floats:
    """Apply exposure, contrast, strength (scaled by `mask`), floor and invert.

    `values` has a row for each element, and `mask` a single column. May return `values` itself.
    """
    if not settings.pack:
        values = values * np.float32(2**settings.exposure) if settings.exposure else values
        tone = _Tone(*(getattr(settings, name) for name in _Tone._fields))
        return _applied(tone, values, MAPS[settings.map].neutral, mask)
    columns = []
    for column, (letter, name) in enumerate(packed_maps(settings).items()):
        channel = "RGBA".index(letter)
        tone = _Tone(*(getattr(settings, f"pack_{each}")[channel] for each in _Tone._fields))
        columns.append(_applied(tone, values[:, column, None], MAPS[name].neutral, mask))
    return np.hstack(columns)


def unlit(
    light: Floats,
    mesh: Mesh,
    settings: Settings,
    from_corners: Callable[[Floats], Floats] = np.asarray,
) -> Floats:
    """What an unlit shader must show: the light times the base colour, and the emission.

    The light has the exposure already. The glow gets it too, so that one factor takes it back.
    The glow counts as direct light, so that the passes add up.
    """
    base_colors, emissions = corner_colors(mesh)
    colors = light * from_corners(base_colors)
    if mesh.emission and settings.light_pass != "INDIRECT":
        colors += from_corners(emissions) * np.float32(2**settings.exposure)
    return colors


def _applied(tone: _Tone, values: Floats, neutral: float, mask: Floats | None) -> Floats:
    middle, contrast = np.float32(neutral), np.float32(tone.contrast)
    if contrast != 1 and neutral == 1:
        values = values**contrast
    elif contrast != 1:  # a power would move the neutral value
        values = (middle + contrast * (values - middle)).clip(0, 1)
    if tone.strength != 1 or mask is not None:
        strength = np.float32(tone.strength) * (np.float32(1) if mask is None else mask)
        values = middle - strength * (middle - values)
    if tone.floor > 0:
        values = np.maximum(values, np.float32(tone.floor))
    return np.float32(1) - values if tone.invert else values
