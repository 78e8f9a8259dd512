"""A material's base colour, as far as the preview can draw it."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ....hosts.blender.read.materials.graph import Socket, tree_of
from ....hosts.blender.read.materials.layers import Layers, named_layers
from ....hosts.blender.read.materials.lobes import Lobe, Question
from ....hosts.blender.read.materials.nodes import TreeReader
from ....hosts.blender.read.materials.paint import UNKNOWN, Paint
from ....hosts.blender.read.materials.signals import ALPHA, Coordinates, Textured, uv_coordinates
from ....hosts.blender.read.materials.slots import placed_uvs
from ....hosts.blender.read.materials.surfaces import CAMERA
from ....model.geometry import Floats


class BaseColor(NamedTuple):
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    paint: str | None = None  # a colour attribute; empty for the one that renders
    image: Any = None
    at: Coordinates = uv_coordinates()
    image_is_color: bool = False
    cut_out: bool = False  # the image's alpha makes holes
    glow: tuple[float, ...] = (0.0, 0.0, 0.0)  # beside the base colour, where it is plain
    only_glows: bool = False  # the colour is that of its emission

    def image_coordinates(self, mesh: bpy.types.Mesh) -> Floats:
        return placed_uvs(mesh, [self.at], np.zeros(len(mesh.loops), np.uint32))


def base_color(material: bpy.types.Material | None) -> BaseColor:
    if material is None:
        return BaseColor(paint="")
    color, tree = BaseColor(tuple(material.diffuse_color)[:3]), tree_of(material)
    if not tree or not Question(Lobe.COLOR).output_of(tree):
        return color
    layers = Layers(frozenset(name for name, _ in named_layers(tree)))
    lobes = Lobe.ALPHA, Lobe.COLOR, Lobe.EMISSION, Lobe.COVER
    readers = [TreeReader(Question(lobe, CAMERA), layers) for lobe in lobes]
    alpha, base, glow, cover = (reader.read(tree) or UNKNOWN for reader in readers)
    shown = glow.over(alpha.weight) if base.is_black else base.over(cover.weight)
    if shown is UNKNOWN:
        shown = _likeness(readers[2 if base.is_black else 1])
    if shown is not UNKNOWN:
        color = BaseColor(shown.tint, shown.attribute, only_glows=base.is_black)
        plain = glow.over(alpha.weight)
        if not (base.is_black or plain is UNKNOWN or plain.picture or plain.attribute is not None):
            color = color._replace(glow=plain.tint)
        if shown.picture and (at := shown.picture.at):
            color = color._replace(image=shown.picture.image, at=at, image_is_color=True)
    if isinstance(alpha.weight, Textured):
        (image, at, *_), channels = alpha.weight.texture
        if channels == ALPHA and at and color.image in (None, image):
            return color._replace(image=image, at=at, cut_out=True)
    return color


def _likeness(reader: TreeReader) -> Paint:
    """Drawing must not start Cycles, so it takes the nearest colour upstream that can be read."""
    colors = [each for each in reader.sockets if each.socket.type == "RGBA"]
    while colors:
        if (paint := reader.color(colors[0]).over(1.0)) is not UNKNOWN:
            return paint
        scope, output = colors[0].origin()
        inputs = (each for each in output.node.inputs if each.type == "RGBA" and each.enabled)
        colors = [Socket(scope, each) for each in inputs if each.is_linked and output.is_output]
    return UNKNOWN
