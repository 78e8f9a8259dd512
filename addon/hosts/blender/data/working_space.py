"""The linear colour space of the file. Before Blender 5 it is Rec. 709, as that of bytes is."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Color

from ....model.geometry import Floats

_REC_709 = "Linear Rec.709"


def name() -> str:
    return str(getattr(getattr(bpy.data, "colorspace", None), "working_space", _REC_709))


def is_rec709() -> bool:
    return name() == _REC_709


def from_rec709(colors: Floats) -> Floats:
    return colors if is_rec709() else colors @ _rows("from_rec709_linear_to_scene_linear")


def to_rec709(colors: Floats) -> Floats:
    return colors if is_rec709() else colors @ _rows("from_scene_linear_to_rec709_linear")


def _rows(conversion: str) -> Floats:
    return np.array([getattr(Color(primary), conversion)() for primary in np.eye(3)], np.float32)
