"""Reads an image: one byte from each texel, or a small copy in colour."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .....model.geometry import Floats
from .... import srgb
from ...data import working_space
from .signals import ALPHA, LEVELS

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
        pixels = read_pixels(image)
    flat = pixels.reshape(-1, pixels.shape[2])
    texels = np.empty(len(flat), np.uint8)

    def steps() -> Iterator[None]:
        for start in range(0, len(flat), _BAND):
            texels[start : start + _BAND] = _levels(flat[start : start + _BAND], weights, encoded)
            yield

    return texels.reshape(pixels.shape[:2]), steps()


def read_colors(image: Any, widest: int, is_straight: bool = False) -> Floats:
    """Means over blocks of texels in the working space, (height, width, 3), `widest` at most.

    An Image Texture gives straight colours if its alpha is linked, and premultiplied ones if not.
    """
    with _loaded(image):
        encoded, is_converted = _is_encoded(image), image.is_float or _is_data(image)
        has_alpha = image.alpha_mode in {"STRAIGHT", "PREMUL"} and not _is_data(image)
        power = has_alpha * ((not image.is_float) - is_straight)  # floats are held premultiplied
        pixels = read_pixels(image)
    rows, columns = (
        np.linspace(0, size, min(size, widest) + 1).astype(int) for size in pixels.shape[:2]
    )
    means = np.empty((len(rows) - 1, len(columns) - 1, 3), np.float32)
    for row, (start, end) in enumerate(itertools.pairwise(rows)):
        band = pixels[start:end, :, [min(each, pixels.shape[2] - 1) for each in range(3)]]
        if power and (alphas := pixels[start:end, :, 3:]).min(initial=1) < 1:
            band *= alphas if power > 0 else 1 / np.where(alphas > 0, alphas, 1)
        band = np.take(_LINEAR, (band * 255 + 0.5).astype(np.uint8)) if encoded else band
        means[row] = np.add.reduceat(band.mean(axis=0), columns[:-1]) / np.diff(columns)[:, None]
    means = np.nan_to_num(means, copy=False, posinf=0).clip(0)
    return means if is_converted else working_space.from_rec709(means)


def is_readable(image: Any) -> bool:
    """Whether its pixels are all that Cycles takes from it, in a colour space that we can undo."""
    is_known = _is_data(image) or image.colorspace_settings.name in {"sRGB", "Linear Rec.709"}
    return is_known and image.source in {"FILE", "GENERATED"}


def is_missing(image: Any) -> bool:
    """It looks at the file without decoding it."""
    if image.source != "FILE" or image.packed_file or image.has_data:
        return False
    return not Path(bpy.path.abspath(image.filepath, library=image.library)).is_file()


@contextmanager
def _loaded(image: Any) -> Iterator[None]:
    was_loaded = image.has_data
    yield
    if not was_loaded:
        image.buffers_free()


def _is_data(image: Any) -> bool:
    return bool(image.colorspace_settings.is_data)


def _is_encoded(image: Any) -> bool:
    return not image.is_float and image.colorspace_settings.name == "sRGB"


def read_pixels(image: Any) -> Floats:
    """Blender hands them over only as floats, and all at once: 16 bytes a texel."""
    if 0 in image.size[:]:  # its file is damaged
        return np.ones((1, 1, 4), np.float32)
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
