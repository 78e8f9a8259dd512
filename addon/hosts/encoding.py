"""The setting `encoding`: the numbers that stand for a bake's values in red, green and blue.

Colours are arrays of (elements, 4). Alpha is linear everywhere, and so is never encoded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from ..model.maps import CHANNELS, letters_of
from ..model.settings import Settings
from . import srgb

Colors = NDArray[Any]
_Curves = Mapping[str, Callable[[Colors], Colors]]

# Blender's bytes are the sRGB form of its linear numbers, so decoding a value makes it the byte.
_INTO_BLENDER: _Curves = {"SRGB": srgb.encode, "BYTES": srgb.decode}
_OUT_OF_BLENDER: _Curves = {"SRGB": srgb.decode, "BYTES": srgb.encode}
# A model file has one number for a channel, and that is what the engine's byte is made of.
_INTO_FILE: _Curves = {"SRGB": srgb.encode}
_OUT_OF_FILE: _Curves = {"SRGB": srgb.decode}


def into_blender(colors: Colors, bakes: Iterable[Settings]) -> Colors:
    return _through(_INTO_BLENDER, colors, bakes)


def out_of_blender(colors: Colors, bakes: Iterable[Settings]) -> Colors:
    return _through(_OUT_OF_BLENDER, colors, bakes)


def into_file(colors: Colors, bakes: Iterable[Settings]) -> Colors:
    return _through(_INTO_FILE, colors, bakes)


def out_of_file(colors: Colors, bakes: Iterable[Settings]) -> Colors:
    return _through(_OUT_OF_FILE, colors, bakes)


def _through(curves: _Curves, colors: Colors, bakes: Iterable[Settings]) -> Colors:
    """Each bake's curve in its own channels. It may return `colors` itself."""
    for settings in bakes:
        if settings.destination == "COLOR" and (curve := curves.get(settings.encoding)):
            columns, colors = CHANNELS[letters_of(settings).removesuffix("A")], colors.copy()
            colors[:, columns] = curve(colors[:, columns])
    return colors
