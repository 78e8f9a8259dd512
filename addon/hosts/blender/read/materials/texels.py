"""Reads an image: one byte from each texel, or a small copy in colour."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....model.geometry import Floats
from .... import srgb
from .signals import ALPHA, LEVELS, Unreadable

Texels = NDArray[np.uint8]

_BAND = 1 << 16  # texels converted at once, so that the temporary arrays stay in the cache
_LINEAR = srgb.decode(LEVELS).astype(np.float32)


def read_texels(image: Any, weights: tuple[float, ...]) -> Texels:
    """The sum of the linear channels times their weights, bottom row first."""
    texels, steps = start_reading(image, weights)
    for _ in steps:
        pass
    return texels


def start_reading(image: Any, weights: tuple[float, ...]) -> tuple[Texels, Iterator[None]]:
    """An array for the texels, and the steps that fill it. Those no longer need the image."""
    with _loaded(image):
        if weights == ALPHA and image.channels < 4:
            return np.full((1, 1), 255, np.uint8), iter(())
        encoded = weights != ALPHA and _is_encoded(image)
        pixels = _pixels(image)
    flat = pixels.reshape(-1, pixels.shape[2])
    texels = np.empty(len(flat), np.uint8)

    def steps() -> Iterator[None]:
        for start in range(0, len(flat), _BAND):
            texels[start : start + _BAND] = _levels(flat[start : start + _BAND], weights, encoded)
            yield

    return texels.reshape(pixels.shape[:2]), steps()


def read_colors(image: Any, widest: int) -> Floats:
    """Linear means over blocks of texels, (height, width, 3), at most `widest` either way."""
    with _loaded(image):
        encoded, pixels = _is_encoded(image), _pixels(image)
    rows, columns = (
        np.linspace(0, size, min(size, widest) + 1).astype(int) for size in pixels.shape[:2]
    )
    means = []
    for start, end in itertools.pairwise(rows):
        band = pixels[start:end, :, [min(each, pixels.shape[2] - 1) for each in range(3)]]
        band = np.take(_LINEAR, (band * 255 + 0.5).astype(np.uint8)) if encoded else band
        means.append(np.add.reduceat(band.mean(axis=0), columns[:-1]) / np.diff(columns)[:, None])
    return np.nan_to_num(np.array(means, np.float32), posinf=0).clip(0)


@contextmanager
def _loaded(image: Any) -> Iterator[None]:
    if image.source == "TILED":
        raise Unreadable(f'the UDIM image "{image.name}"')
    was_loaded = image.has_data
    if 0 in image.size[:]:
        raise Unreadable(f'the missing image "{image.name}"')
    yield
    if not was_loaded:
        image.buffers_free()


def _is_encoded(image: Any) -> bool:
    return not image.is_float and image.colorspace_settings.name == "sRGB"


def _pixels(image: Any) -> Floats:
    """Blender hands them over only as floats, and all at once: 16 bytes a texel."""
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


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
