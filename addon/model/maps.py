"""The maps that a bake can measure, and where their values go.

The functions take a `Settings`, or anything with its fields, such as the panel's values.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .geometry import Doubles, Floats


class Map(NamedTuple):
    number: int  # stored in .blend files, so it never changes
    label: str
    description: str
    is_color: bool = False  # it fills red, green and blue with three different numbers
    neutral: float = 1  # what a strength of 0 leaves


# fmt: off
MAPS = {
    "AO": Map(0, "AO", "Ambient occlusion, from 1 in the open to 0 where no light gets in"),
    "CURVATURE": Map(
        1, "Curvature", "0.5 where flat, lighter on convex edges and darker in concave ones",
        neutral=0.5),
    "THICKNESS": Map(2, "Thickness", "How far it is through the object, over the distance"),
    "HEIGHT": Map(3, "Height", "0 at the lowest point of the baked objects and 1 at the highest"),
    "SKY": Map(4, "Sky", "How much sky a spot sees: 1 on an open floor, 0.5 on an open wall"),
    "BENT_NORMAL": Map(
        5, "Bent Normal", "The mean open direction n in object space, as 0.5 + 0.5 n",
        is_color=True),
    "LIGHT": Map(6, "Light", "The light of lamps, the world and their bounces", is_color=True),
}
# fmt: on
GRAY_MAPS = tuple(name for name, each in MAPS.items() if not each.is_color)
SHADES = ("AO", "SKY", "LIGHT")  # made to be multiplied with a colour; the others are data
WITH_DISTANCE = ("AO", "CURVATURE", "THICKNESS", "BENT_NORMAL")
ENDLESS = ("SKY", "LIGHT")  # all in the scene counts, however far off

PACKED = "PACKED"  # stands in for the name of a map while `pack` is on
PACK_SETTINGS = {letter: f"pack_{letter.lower()}" for letter in "RGBA"}
UNPACKED = "NONE"  # a channel that a pack leaves alone

# The columns of a colour that each result of `letters_of` names.
CHANNELS = {
    "".join(letters): ["RGBA".index(letter) for letter in letters]
    for count in range(5)
    for letters in itertools.combinations("RGBA", count)
}


def kind_of(settings: Any) -> str:
    """The name of the map, or PACKED."""
    return PACKED if settings.pack else str(settings.map)


def packed_maps(settings: Any) -> dict[str, str]:
    """The name of the map in each channel that a pack writes, by the channel's letter."""
    names = {letter: getattr(settings, name) for letter, name in PACK_SETTINGS.items()}
    return {letter: name for letter, name in names.items() if name != UNPACKED}


def maps_of(settings: Any) -> list[str]:
    return list(packed_maps(settings).values()) if settings.pack else [settings.map]


def letters_of(settings: Any) -> str:
    """The channels that a bake writes, in the order of RGBA."""
    if settings.pack:
        return "".join(packed_maps(settings))
    return "RGB" if MAPS[settings.map].is_color else str(settings.channel)


def label_of(settings: Any) -> str:
    """What is baked, for a message. It is also the default name of the attribute."""
    return "Masks" if settings.pack else MAPS[settings.map].label


def joins_paint(settings: Any) -> bool:
    """Whether the bake goes into the alpha of the colours that a mesh has already.

    Only AO does, so that no other map overwrites it there unasked.
    """
    return not settings.attribute and kind_of(settings) == "AO" and settings.channel == "A"


def shade_columns(settings: Any) -> list[bool]:
    """For each column of the values, or for all: whether it tells how much light arrives."""
    return [name in SHADES for name in maps_of(settings)]


def common_values(results: Sequence[Floats], settings: Any) -> Floats:
    """Of several results for one mesh: the shade that all have, and the mean of any other map."""
    common: Floats = np.where(shade_columns(settings), np.max(results, 0), np.mean(results, 0))
    return common


def turned_normals(values: Floats, matrix: Doubles) -> Floats:
    """Bent normals in the space that `matrix` leads to."""
    turned = (2 * values - 1) @ np.linalg.pinv(matrix[:3, :3])
    lengths = np.linalg.norm(turned, axis=1, keepdims=True)
    return (0.5 + 0.5 * turned / np.maximum(lengths, 1e-30)).astype(np.float32)
