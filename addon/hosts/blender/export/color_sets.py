"""The colour sets that a mesh takes into a file, in the order that the file gets them."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from ....baking.brightness import fitted
from ....model.destinations import DESTINATIONS
from ....model.geometry import Doubles, Floats, Indices
from ....model.maps import CHANNELS, is_direction, is_light, turned_normals
from ....model.settings import Settings
from ... import encoding
from ...request import ExportError
from ..data import authorship, destinations, working_space
from ..data.destinations import Destination
from ..data.hidden import HiddenFields
from ..data.records import records_of
from ..layout.copies import bakes_shown

TOLERANCE = 1 / 255


@dataclasses.dataclass(frozen=True, eq=False)
class ColorSet:
    """A copy of one colour attribute, or of another destination as the colours that it reads."""

    name: str
    domain: str
    data_type: str
    colors: Floats  # (elements, 4), linear
    baked: str = ""  # the letters of the channels that hold a bake
    bakes: tuple[Settings, ...] = ()  # those of them that are stored
    kind: str = "COLOR"  # of the destination

    @property
    def factor(self) -> str | None:
        """What its latest stored bake multiplies by. None if it has no stored bake."""
        return self.bakes[-1].multiply_by if self.bakes else None

    @property
    def light(self) -> Settings | None:
        return next(filter(is_light, self.bakes), None)

    def encoded(self) -> ColorSet:
        """With the numbers that a file holds for these values."""
        colors = encoding.into_file(self.colors, self.bakes)
        # Blender's bytes hold the sRGB form of a number, and would round any other a second time.
        is_plain = all(each.encoding == "LINEAR" for each in self.bakes)
        data_type = self.data_type if is_plain else "FLOAT_COLOR"
        return dataclasses.replace(self, colors=colors, data_type=data_type)

    def as_color(self, letters: str) -> ColorSet:
        """For a file with no place for its kind. The bake in these channels becomes a grey."""
        colors = self.colors.copy()
        if not any(each.pack for each in self.bakes):
            colors[:, :3] = colors[:, CHANNELS[letters[0]]]
        return dataclasses.replace(self, colors=colors, baked="RGB", kind="COLOR")

    def fitted(self) -> ColorSet:
        """From 0 to 1. A colour keeps its hue, unless a bake is in some of its channels alone."""
        is_color = len(set("RGB") & set(self.baked)) in (0, 3)
        colors = fitted(self.colors) if is_color else self.colors.clip(0, 1)
        return dataclasses.replace(self, colors=colors)

    def turned(self, matrix: Doubles) -> ColorSet:
        """For a file that holds the mesh as `matrix` transforms it."""
        if not any(map(is_direction, self.bakes)):
            return self
        turned = turned_normals(self.colors[:, :3], matrix)
        return dataclasses.replace(self, colors=np.hstack([turned, self.colors[:, 3:]]))

    def checked_columns(self) -> list[int]:
        """Those that a file must hold unchanged. A texture's V is the exporter's to turn over."""
        letters = DESTINATIONS[self.kind].letters
        return ["RGBA".index(c) for c in letters if self.kind != "UV" or c in self.baked]

    def at_corners(self, corner_vertices: Indices) -> Floats:
        return self.colors[corner_vertices] if self.domain == "POINT" else self.colors

    def is_white(self, columns: slice | list[int] = slice(None)) -> bool:
        return bool(np.all(np.abs(self.colors[:, columns] - 1) < TOLERANCE / 2))

    def holds_no_paint(self) -> bool:
        """Whether red, green and blue are bakes alone, or bakes beside a plain fill."""
        if set("RGB") <= set(self.baked) and self.is_gray():
            return True
        others = self.colors[:, [i for i, letter in enumerate("RGB") if letter not in self.baked]]
        return self.factor == "" and bool(((others == 0) | (others == 1)).all())

    def is_gray(self) -> bool:
        return bool(np.all(np.ptp(self.colors[:, :3], axis=1) <= TOLERANCE))


def multiplied_set(color_sets: list[ColorSet], corner_vertices: Indices) -> int | None:
    """The place of the painted set that shows in the first one: it has the same hue everywhere."""
    first = color_sets[0].at_corners(corner_vertices)[:, :3]
    for place, other in enumerate(color_sets[1:], start=1):
        paint = other.at_corners(corner_vertices)[:, :3].clip(0, 1)
        alike = np.all(np.abs(np.cross(first, paint)) <= 2 * TOLERANCE)
        if not other.baked and alike and np.all(first <= paint + 2 * TOLERANCE):
            return place
    return None


def read_color_sets(
    mesh: Any, owner: Any, wanted: Destination | None = None, letters: str = ""
) -> list[ColorSet]:
    """The `wanted` one, the render attribute, the other colours, and the other bakes.

    `mesh` is that of `owner` with its modifiers applied. `wanted` holds a bake in these `letters`.
    """
    colors = mesh.color_attributes
    names = sorted(colors.keys(), key=lambda name: name != colors.default_color_name)
    found = {wanted.name: wanted.on(mesh)} if wanted else {}
    found |= {name: destinations.named(mesh, name) for name in names}
    found |= {each.attribute: each.destination(mesh) for each in records_of(owner.data)}
    found |= {each.name: each.on(mesh) for each in destinations.baked(owner.data)}
    return [
        _read_color_set(each, owner, letters if wanted and name == wanted.name else "")
        for name, each in found.items()
        if each.exists
    ]


def _read_color_set(source: Destination, owner: Any, wanted_letters: str) -> ColorSet:
    name, original = source.name, owner.data
    bakes = tuple(bakes_shown(owner, name))
    fields = HiddenFields(original, name)
    letters = authorship.mostly_baked_channels(fields) if source.on(original).exists else ""
    letters += wanted_letters
    baked = np.array([letter in letters for letter in "RGBA"])
    colors = encoding.out_of_blender(source.read(), bakes)
    data_type = "BYTE_COLOR" if source.holds_bytes else "FLOAT_COLOR"
    color_set = ColorSet(name, source.domain, data_type, colors, letters, bakes, source.kind)
    if color_set.light or (color_set.factor and baked[:3].all()):
        colors[:, :3] = fitted(colors[:, :3])
    # The Bevel modifier extrapolates colours past 0 and 1.
    colors[:, baked] = colors[:, baked].clip(0, 1)
    return color_set


def replace_color_sets(mesh: Any, color_sets: list[ColorSet]) -> None:
    """Make these the mesh's only colour attributes, in this order."""
    attributes = mesh.color_attributes
    for name in attributes.keys():  # noqa: SIM118 (iterating gives attributes, which go stale)
        attributes.remove(attributes[name])
    for color_set in color_sets:
        # In another working space, an exporter would mix the channels of bytes as it reads them.
        data_type = color_set.data_type if working_space.is_rec709() else "FLOAT_COLOR"
        attribute = attributes.new(color_set.name, data_type, color_set.domain)
        attribute.data.foreach_set("color", color_set.colors.ravel())
    if color_sets:
        attributes.default_color_name = attributes.active_color_name = color_sets[0].name


def take_occlusion(color_sets: list[ColorSet], channel: str) -> tuple[ColorSet, list[ColorSet]]:
    """Part the AO, as a grey set, from the painted colours, so that it darkens only once."""
    baked, *painted = color_sets
    values = baked.colors[:, CHANNELS[channel]]
    if np.ptp(values, axis=1).max() > TOLERANCE:
        raise ExportError(
            f'"{baked.name}" holds colors, and an occlusion map holds only gray. '
            "Choose the channel that was baked, or bake without Multiply By"
        )
    occlusion = dataclasses.replace(baked, colors=np.repeat(values[:, :1], 4, axis=1))
    others = tuple(each for each in baked.bakes if not is_light(each))
    rest = dataclasses.replace(baked, colors=baked.colors.copy(), bakes=others)
    rest.colors[:, CHANNELS[channel]] = 1
    if baked.kind != "COLOR":  # no stock shader reads it, so it may stay
        return occlusion, color_sets
    return occlusion, painted if rest.is_white() else [rest, *painted]
