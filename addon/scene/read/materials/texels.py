"""Reads one byte from each texel of an image."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....arrays.geometry import Floats
from .signals import ALPHA, LEVELS, Unreadable

Texels = NDArray[np.uint8]

_BAND = 1 << 16  # texels converted at once, so that the temporary arrays stay in the cache
_LINEAR = np.float32(np.where(LEVELS > 0.04045, ((LEVELS + 0.055) / 1.055) ** 2.4, LEVELS / 12.92))


def read_texels(image: Any, weights: tuple[float, ...]) -> Texels:
    """The sum of the linear channels times their weights, bottom row first."""
    if image.source == "TILED":
        raise Unreadable(f'the UDIM image "{image.name}"')
    was_loaded = image.has_data
    width, height = image.size
    if width * height == 0:
        raise Unreadable(f'the missing image "{image.name}"')
    if weights == ALPHA and image.channels < 4:
        return np.full((1, 1), 255, np.uint8)
    encoded = weights != ALPHA and not image.is_float and image.colorspace_settings.name == "sRGB"
    # Blender hands over pixels only as floats, and all at once: 16 bytes a texel.
    pixels = np.empty((width * height, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if not was_loaded:
        image.buffers_free()
    texels = np.empty(len(pixels), np.uint8)
    for start in range(0, len(pixels), _BAND):
        texels[start : start + _BAND] = _levels(pixels[start : start + _BAND], weights, encoded)
    return texels.reshape(height, width)


def _levels(pixels: Floats, weights: tuple[float, ...], encoded: bool) -> Floats:
    total = np.zeros(len(pixels), np.float32)
    for channel in np.flatnonzero(weights):
        values = pixels[:, min(channel, pixels.shape[1] - 1)]
        if encoded:
            values = np.take(_LINEAR, (values * 255 + 0.5).astype(np.uint8))
        total += values * weights[channel]
    # Unlike a clip, these turn the NaN of a float image into a number.
    levels: Floats = np.fmax(np.fmin(total, 1), 0) * 255 + 0.5
    return levels
