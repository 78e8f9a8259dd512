"""What lights a scene, as plain data for the core. vertex_ao.h says more of each field."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .geometry import Color, Doubles, LightLinks


class LampKind(enum.IntEnum):
    SUN = 0
    POINT = 1
    SPOT = 2
    RECTANGLE = 3
    ELLIPSE = 4


class Falloff(enum.IntEnum):
    """How light falls with distance, by the outputs of Blender's Light Falloff node."""

    QUADRATIC = 0
    LINEAR = 1
    CONSTANT = 2


@dataclass(frozen=True, eq=False)
class Lamp:
    kind: LampKind
    matrix: Doubles  # (4, 4); it shines along its own -Z, and a flat one is 1 wide
    color: tuple[float, ...]  # times the watts
    radius: float = 0
    angle: float = 0  # across a sun, a spot's cone, or the spread of a flat lamp
    blend: float = 0
    solid: bool = False
    shadowless: bool = False
    links: LightLinks = field(default_factory=LightLinks)
    # The rest does not count for a sun.
    profile: Color | None = None  # a factor by the direction that light leaves in, as `world` is
    falloff: Falloff = Falloff.QUADRATIC
    smoothing: float = 0  # the Light Falloff node's Smooth
    range: float = 0  # the distance at which its light ends, as in glTF; 0 for none


@dataclass(frozen=True, eq=False)
class Lighting:
    lamps: Sequence[Lamp] = ()
    world: Color | None = None  # by longitude and latitude
    cameras: Doubles = field(default_factory=lambda: np.empty((0, 3)))  # where viewers stand
