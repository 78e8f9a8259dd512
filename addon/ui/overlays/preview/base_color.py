"""A material's base colour, as far as the preview can draw it."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....hosts.blender.read.materials.colors import ColorReader
from ....hosts.blender.read.materials.graph import tree_of
from ....hosts.blender.read.materials.nodes import TreeReader
from ....hosts.blender.read.materials.signals import (
    ALPHA,
    Coordinates,
    Textured,
    Unreadable,
    uv_coordinates,
)
from ....hosts.blender.read.materials.slots import placed_uvs
from ....model.geometry import Floats


class BaseColor(NamedTuple):
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    paint: str | None = None  # a colour attribute; empty for the one that renders
    image: Any = None
    at: Coordinates = uv_coordinates()
    image_is_color: bool = False
    cut_out: bool = False  # the image's alpha makes holes

    def image_coordinates(self, mesh: bpy.types.Mesh) -> Floats:
        return placed_uvs(mesh, [self.at], np.zeros(len(mesh.loops), np.uint32))


def base_color(material: bpy.types.Material | None) -> BaseColor:
    if material is None:
        return BaseColor(paint="")
    tree = tree_of(material)
    surface = tree and ColorReader(from_camera=True).output(tree)
    if not surface:
        return BaseColor(tuple(material.diffuse_color)[:3])
    shown = surface.emission if surface.base.is_black else surface.base
    color = BaseColor(shown.tint, shown.attribute, shown.image, shown.at, shown.image is not None)
    with contextlib.suppress(Unreadable):
        opacity = TreeReader(glass=False).opacity(tree)
        if isinstance(opacity, Textured):
            texture = opacity.texture
            if texture.channels == ALPHA and color.image in (None, texture.image):
                return color._replace(image=texture.image, at=texture.at, cut_out=True)
    return color
