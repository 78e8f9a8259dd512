"""The kinds of mesh data that can take a bake."""

from __future__ import annotations

from typing import NamedTuple


class DestinationKind(NamedTuple):
    number: int  # stored in .blend files, so it never changes
    label: str
    description: str
    noun: str  # for a message
    letters: str  # the channels that it has


# fmt: off
DESTINATIONS = {
    "COLOR": DestinationKind(
        0, "Color", "A color attribute", "color attribute", "RGBA"),
    "WEIGHTS": DestinationKind(
        1, "Weights", "A vertex group, for modifiers and particles", "vertex group", "R"),
    "UV": DestinationKind(
        2, "UV", "A UV map, in which red is U and green is V", "UV map", "RG"),
    "FLOAT": DestinationKind(
        3, "Float", "An attribute of one number, for nodes and shaders", "float attribute", "R"),
}
# fmt: on
