"""Reads an image: one byte from each texel, or its colours in small or in full."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from .....model.geometry import Color, Floats, level_table
from .... import srgb
from ...data import working_space
from .signals import ALPHA, LEVELS

Texels = NDArray[np.uint8]

_BAND = 1 << 16  # texels converted at once, so that the temporary arrays stay in the cache
_WIDEST_FLOATS = 4096  # texels of an image of floats that is read in full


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


class _Pixels(NamedTuple):
    """An Image Texture gives straight colours if its alpha is linked, and else premultiplied."""

    floats: Floats
    power: int  # of the alpha, to multiply by
    is_encoded: bool
    primaries: Floats  # the colour of each channel in the working space

    @classmethod
    def of(cls, image: Any, is_straight: bool) -> _Pixels:
        primaries = np.eye(3, dtype=np.float32)
        with _loaded(image):
            if not (image.is_float or _is_data(image)):
                primaries = working_space.from_rec709(primaries)
            has_alpha = image.alpha_mode in {"STRAIGHT", "PREMUL"} and not _is_data(image)
            # Floats are held premultiplied.
            power = has_alpha * ((not image.is_float) - is_straight)
            return cls(read_pixels(image), power, _is_encoded(image), primaries)

    def band(self, start: int, end: int) -> Floats:
        """Red, green and blue of some rows."""
        rows, power = self.floats[start:end], self.power
        band = rows[:, :, [min(each, rows.shape[2] - 1) for each in range(3)]]
        if power and (alphas := rows[:, :, 3:]).min(initial=1) < 1:
            band *= alphas if power > 0 else 1 / np.where(alphas > 0, alphas, 1)
        return band

    def means(self, widest: int) -> Floats:
        rows, columns = (
            np.linspace(0, size, min(size, widest) + 1).astype(int)
            for size in self.floats.shape[:2]
        )
        means = np.empty((len(rows) - 1, len(columns) - 1, 3), np.float32)
        for row, (start, end) in enumerate(itertools.pairwise(rows)):
            band = self.band(start, end)
            band = np.take(srgb.DECODED_BYTES, _bytes(band)) if self.is_encoded else band
            sums = np.add.reduceat(band.mean(axis=0), columns[:-1])
            means[row] = np.nan_to_num(sums / np.diff(columns)[:, None], posinf=0).clip(0)
        return means if (self.primaries == np.eye(3)).all() else means @ self.primaries


def read_colors(image: Any, widest: int, is_straight: bool = False) -> Floats:
    """Means over blocks of texels in the working space, (height, width, 3), `widest` at most."""
    return _Pixels.of(image, is_straight).means(widest)


def read_in_full(image: Any, is_straight: bool) -> Color:
    """An image of bytes stays in bytes, which take a quarter of the memory."""
    with _loaded(image):
        pixels, is_float = _Pixels.of(image, is_straight), image.is_float
    height, width = pixels.floats.shape[:2]
    if is_float:
        means = pixels.means(_WIDEST_FLOATS)
        return Color(means.reshape(-1, 3), means.shape[1])
    levels, rows = np.empty((height, width, 3), np.uint8), _BAND // width + 1
    for start in range(0, height, rows):
        levels[start : start + rows] = _bytes(pixels.band(start, start + rows))
    linear = srgb.DECODED_BYTES if pixels.is_encoded else LEVELS.astype(np.float32)
    return Color(levels.reshape(-1, 3), width, table=level_table(linear, pixels.primaries))


def _bytes(values: Floats) -> Texels:
    return (values * 255 + 0.5).astype(np.uint8)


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
            values = np.take(srgb.DECODED_BYTES, _bytes(values))
        total += values * weights[channel]
    # Unlike a clip, these turn the NaN of a float image into a number.
    levels: Floats = np.fmax(np.fmin(total, 1), 0) * 255 + 0.5
    return levels
