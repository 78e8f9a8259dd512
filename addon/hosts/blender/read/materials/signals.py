"""What can flow along a link of a node tree that we understand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .....model.geometry import Doubles, Wrap

LEVELS = np.linspace(0, 1, 256)
ALPHA = (0.0, 0.0, 0.0, 1.0)
LUMINANCE = (0.2126, 0.7152, 0.0722, 0.0)


class Unreadable(Exception):
    """The interpreter cannot read a socket exactly, so Cycles has to."""


class Axis(NamedTuple):
    """A texture coordinate: `row` times (u, v, 1), and then wrapped."""

    uv_map: str  # empty for the one that is active for render
    row: tuple[float, float, float]
    wrap: Wrap | None = None


class Coordinates(NamedTuple):
    x: Axis
    y: Axis


class Picture(NamedTuple):
    """An image, and where it is looked up."""

    image: Any
    at: Coordinates | None  # None for the world's, which is looked up by direction
    wraps: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)
    is_straight: bool = False  # its colours are not multiplied by its alpha
    is_smooth: bool = False  # its texels are blended


class Texture(NamedTuple):
    """One number from each texel of a picture."""

    picture: Picture
    channels: tuple[float, ...]  # how much of red, green, blue and alpha goes into it


class Textured(NamedTuple):
    """Any function of one texture, as its result for each of the texture's `LEVELS`."""

    texture: Texture
    table: Doubles


Number = float | Textured
Signal = Number | Axis | Coordinates


def uv_coordinates(uv_map: str = "") -> Coordinates:
    return Coordinates(Axis(uv_map, (1, 0, 0)), Axis(uv_map, (0, 1, 0)))


def combined(function: Callable[..., Any], *operands: Signal) -> Number:
    """Apply a numpy function to constants and to functions of one texture."""
    if not all(isinstance(operand, Number) for operand in operands):
        raise Unreadable
    textures = {operand.texture for operand in operands if isinstance(operand, Textured)}
    if len(textures) > 1:
        raise Unreadable
    tables = (operand.table if isinstance(operand, Textured) else operand for operand in operands)
    with np.errstate(all="ignore"):
        # Blender's nodes give 0 where the result is undefined.
        result = np.nan_to_num(function(*tables), posinf=0, neginf=0).astype(float)
    if result.min() == result.max():
        return float(result.min())
    return Textured(textures.pop(), result)


def clamped(signal: Signal) -> Number:
    return combined(lambda value: np.clip(value, 0, 1), signal)
