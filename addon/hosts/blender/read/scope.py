"""What a bake knows of the scene before it reads it."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

import bpy

from ....model.settings import Settings
from ..layout.pairing import View
from ..select.cast import Cast
from .shapes import ShapeReader


class Scope(NamedTuple):
    selected: Sequence[bpy.types.Object] = ()  # these cast as if they had been selected too
    nearby: Container[int] | None = None  # if known, the session_uid of all that rays can reach
    shapes: ShapeReader | None = None  # so that no mesh is read twice
    cast: Callable[[View, Sequence[bpy.types.Object], Settings], Cast] = Cast  # nor chosen twice


EVERYTHING = Scope()
