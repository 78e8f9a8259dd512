"""The maps that a bake can measure, and where their values go.

The functions take a `Settings`, or anything with its fields, such as the panel's values.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .destinations import DESTINATIONS
from .geometry import COLORINGS, Doubles, Floats


class Map(NamedTuple):
    """The core declares the traits down to `is_intrinsic`, and a test holds these to them.

    They stand here too, since the panel must register even where the core cannot be loaded.
    """

    number: int  # stored in .blend files, so it never changes
    label: str
    description: str
    channels: int = 1
    neutral: float = 1  # what a strength of 0 leaves
    is_shade: bool = False  # it is made to be multiplied with a colour; other maps are data
    uses_distance: bool = False
    endless: bool = False  # all in the scene counts, however far off
    needs_lamps: bool = False
    is_light: bool = False  # it has no upper limit, and so an exposure and a scale
    is_intrinsic: bool = False  # an object's values depend on no other object
    colorings: tuple[str, ...] = ()  # the fields of a `Mesh` that it needs from the materials
    is_color: bool = False  # it is in the working colour space, and has a hue to keep
    is_direction: bool = False  # it turns with the space that it is given in
    uses_heights: bool = False  # it depends on the lowest and the highest point of the whole bake

    @property
    def is_gray(self) -> bool:
        """Whether it is one number, which can go into any channel. Other maps fill RGB."""
        return self.channels == 1

    @property
    def needed(self) -> str:
        """What it needs besides the shapes, for a message. Empty if that is nothing."""
        return "lamps" if self.needs_lamps else "materials" if self.colorings else ""


# fmt: off
MAPS = {
    "AO": Map(
        0, "AO", "Ambient occlusion, from 1 in the open to 0 where no light gets in",
        is_shade=True, uses_distance=True),
    "CURVATURE": Map(
        1, "Curvature", "0.5 where flat, lighter on convex edges and darker in concave ones",
        neutral=0.5, uses_distance=True),
    "THICKNESS": Map(
        2, "Thickness", "How far it is through the object, over the distance", uses_distance=True),
    "HEIGHT": Map(
        3, "Height", "0 at the lowest point of the baked objects and 1 at the highest",
        uses_heights=True),
    "SKY": Map(
        4, "Sky", "How much sky a spot sees: 1 on an open floor, 0.5 on an open wall",
        is_shade=True, endless=True),
    "BENT_NORMAL": Map(
        5, "Bent Normal", "The mean open direction n in object space, as 0.5 + 0.5 n",
        channels=3, uses_distance=True, is_direction=True),
    "LIGHT": Map(
        6, "Light", "The light of lamps, the world and their bounces",
        channels=3, is_shade=True, endless=True, needs_lamps=True, is_color=True, is_light=True,
        colorings=COLORINGS),
    "BASE_COLOR": Map(
        7, "Base Color", "The color of the materials, with their textures and nodes",
        channels=3, colorings=("base_color",), is_color=True, is_intrinsic=True),
    "SHADOW": Map(
        8, "Shadow", "The share of the lamps' direct light that nothing blocks",
        is_shade=True, endless=True, needs_lamps=True, colorings=("transmittance",)),
}
# fmt: on
GRAY_MAPS = tuple(name for name, each in MAPS.items() if each.is_gray)
LAMP_MAPS = tuple(name for name, each in MAPS.items() if each.needs_lamps)
LIGHT_MAPS = tuple(name for name, each in MAPS.items() if each.is_light)
COLOR_MAPS = tuple(name for name, each in MAPS.items() if each.is_color)
SHADES = tuple(name for name, each in MAPS.items() if each.is_shade)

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


def destination_of(settings: Any) -> str:
    """The setting `destination` as it takes effect. The panel hides one that does not suit."""
    suits = kind_of(settings) in maps_for(settings.destination)
    return str(settings.destination) if suits else "COLOR"


@functools.cache
def maps_for(destination: str) -> tuple[str, ...]:
    """The maps that a destination has the channels for, PACKED among them."""
    width = len(DESTINATIONS[destination].letters)
    fitting = (name for name, each in MAPS.items() if each.channels <= width)
    return (*fitting, PACKED) if width > 1 else tuple(fitting)


def packed_maps(settings: Any) -> dict[str, str]:
    """The name of the map in each channel that a pack writes, by the channel's letter."""
    letters = DESTINATIONS[destination_of(settings)].letters
    names = {letter: getattr(settings, PACK_SETTINGS[letter]) for letter in letters}
    return {letter: name for letter, name in names.items() if name != UNPACKED}


def maps_of(settings: Any) -> list[str]:
    return list(packed_maps(settings).values()) if settings.pack else [settings.map]


def traits_of(settings: Any) -> list[Map]:
    return [MAPS[name] for name in maps_of(settings)]


def needs_lamps(settings: Any) -> bool:
    """Whether the bake reads the lamps, and follows ray visibility and light linking."""
    return any(each.needs_lamps for each in traits_of(settings))


def colorings_of(settings: Any) -> tuple[str, ...]:
    """The fields of a `Mesh` that the bake needs from the materials, besides their opacity."""
    return tuple(dict.fromkeys(name for each in traits_of(settings) for name in each.colorings))


def is_light(settings: Any) -> bool:
    return kind_of(settings) in LIGHT_MAPS


def is_color(settings: Any) -> bool:
    return kind_of(settings) in COLOR_MAPS


def is_intrinsic(settings: Any) -> bool:
    return not settings.pack and MAPS[settings.map].is_intrinsic


def holds_all_light(settings: Any) -> bool:
    """Whether the bake leaves no light for an engine to add."""
    return is_light(settings) and bool(settings.light_pass == "ALL")


def is_base_color(settings: Any) -> bool:
    return is_color(settings) and not is_light(settings)


def holds_base_color(settings: Any) -> bool:
    """Whether the bake has the materials' colour in it, so that they must not apply that again."""
    return is_base_color(settings) or (is_light(settings) and bool(settings.times_base_color))


def occluders_of(settings: Any) -> str:
    """The setting `occluders` as it takes effect."""
    return "SELF" if is_intrinsic(settings) else str(settings.occluders)


def is_direction(settings: Any) -> bool:
    return any(each.is_direction for each in traits_of(settings))


def uses_heights(settings: Any) -> bool:
    return any(each.uses_heights for each in traits_of(settings))


def letters_of(settings: Any) -> str:
    """The channels that a bake writes, in the order of RGBA."""
    if settings.pack:
        return "".join(packed_maps(settings))
    present = DESTINATIONS[destination_of(settings)].letters
    wanted = settings.channel if MAPS[settings.map].is_gray else "RGB"
    return "".join(letter for letter in wanted if letter in present) or present


def label_of(settings: Any) -> str:
    """What is baked, for a message. It is also the default name of the attribute."""
    return "Masks" if settings.pack else MAPS[settings.map].label


def joins_paint(settings: Any) -> bool:
    """Whether the bake goes into the alpha of the colours that a mesh has already.

    Only AO does, so that no other map overwrites it there unasked.
    """
    return not settings.attribute and kind_of(settings) == "AO" and letters_of(settings) == "A"


def common_values(results: Sequence[Floats], settings: Any) -> Floats:
    """Merge the results of a mesh's poses: the lightest shade, or the mean of any other map."""
    is_shade = [each.is_shade for each in traits_of(settings)]
    return np.where(is_shade, np.max(results, 0), np.mean(results, 0))


def shared_values(results: Sequence[Floats], settings: Any) -> Floats:
    """Merge the results of a mesh's users. None of them may show the lamp of another."""
    if settings.shared == "AVERAGE":
        return np.mean(results, 0, np.float32)
    return np.min(results, 0) if is_light(settings) else common_values(results, settings)


def turned_normals(values: Floats, matrix: Doubles) -> Floats:
    """Bent normals in the space that `matrix` leads to."""
    turned = (2 * values - 1) @ np.linalg.pinv(matrix[:3, :3])
    lengths = np.linalg.norm(turned, axis=1, keepdims=True)
    return (0.5 + 0.5 * turned / np.maximum(lengths, 1e-30)).astype(np.float32)
