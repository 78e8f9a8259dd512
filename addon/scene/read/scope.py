"""What a bake knows of the scene before it reads it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy

from .shapes import ShapeReader


class Scope(NamedTuple):
    selected: Sequence[bpy.types.Object] = ()  # these cast as if they had been selected too
    nearby: Sequence[bpy.types.Object] | None = None  # if known, all that its rays can reach
    shapes: ShapeReader | None = None  # so that no mesh is read twice


EVERYTHING = Scope()
