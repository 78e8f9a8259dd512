"""A room, and lamps for it, as plain arrays."""

from dataclasses import replace

import numpy as np
from solids import Shape, box, mesh, transform

from vertex_ao.core.job import Job
from vertex_ao.model.geometry import Color, Coloring, Placement
from vertex_ao.model.lighting import Lamp, LampKind, Lighting
from vertex_ao.model.settings import Settings

UPWARD = (np.pi, 0, 0)


def room(cuts=12, window=0.0, width=4):
    """3 high, with its floor at 0. `window` is half the width of an opening in the wall at +x."""
    shell = box(1, cuts).scaled(width, width, 3).flipped()
    x, y, z = shell.points[shell.faces].transpose(2, 0, 1)
    hole = (x.min(1) > width / 2 - 0.01) & (np.maximum(abs(y), abs(z)).max(1) < window)
    return shell.only(~hole).moved(z=1.5)


def lamp(kind, watts, at=(0, 0, 0), turn=(0, 0, 0), scale=1, **fields):
    return Lamp(LampKind[kind], transform(scale, at, turn), (watts,) * 3, **fields)


def color(value):
    return Color(np.full((1, 3), value, np.float32))


def surface(shape: Shape, materials=None, **colors):
    """A mesh with a plain colour for each coloring that is named."""
    slots = np.zeros(len(shape.faces), np.uint32)
    colorings = {name: Coloring((color(value),), slots) for name, value in colors.items()}
    return replace(mesh(shape, materials=materials), **colorings)


def light(placements: list[Placement], lamps=(), sky=None, **settings):
    """The (corners, 3) light of the first baked placement."""
    lighting = Lighting(lamps, None if sky is None else color(sky))
    return (
        Job(placements, Settings(map="LIGHT", sides="FRONT", **settings), lighting)
        .result()[0]
        .values
    )
