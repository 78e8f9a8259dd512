"""A material's base colour, glow and opacity, as far as the preview can draw them."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ....hosts.blender.read.materials.graph import Socket, tree_of
from ....hosts.blender.read.materials.layers import Layers, named_layers
from ....hosts.blender.read.materials.lobes import Lobe, Question
from ....hosts.blender.read.materials.nodes import TreeReader
from ....hosts.blender.read.materials.paint import UNKNOWN, Paint
from ....hosts.blender.read.materials.signals import (
    ALPHA,
    LEVELS,
    Coordinates,
    Picture,
    Textured,
    uv_coordinates,
)
from ....hosts.blender.read.materials.slots import placed_uvs
from ....hosts.blender.read.materials.surfaces import CAMERA
from ....hosts.gltf.unlit import pane_opacity
from ....model.geometry import Floats
from .shaders import Sampling


class BaseColor(NamedTuple):
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    paint: str | None = None  # a colour attribute; empty for the one that renders
    image: Any = None
    at: Coordinates = uv_coordinates()
    image_is_color: bool = False
    cut_out: bool = False  # the image's alpha makes holes
    soft_edged: bool = False  # and is the opacity as it stands
    opacity: float = 1.0
    glow: tuple[float, ...] = (0.0, 0.0, 0.0)  # beside the base colour
    glow_image: Any = None  # it lies as `image` does
    only_glows: bool = False  # the colour is that of its emission
    sampling: Sampling = Sampling()

    def image_coordinates(self, mesh: bpy.types.Mesh) -> Floats:
        return placed_uvs(mesh, [self.at], np.zeros(len(mesh.loops), np.uint32))


def base_color(material: bpy.types.Material | None) -> BaseColor:
    if material is None:
        return BaseColor(paint="")
    color, tree = BaseColor(tuple(material.diffuse_color)[:3]), tree_of(material)
    if not tree or not Question(Lobe.COLOR).output_of(tree):
        return color
    layers = Layers(frozenset(name for name, _ in named_layers(tree)))
    lobes = Lobe.ALPHA, Lobe.COLOR, Lobe.EMISSION, Lobe.COVER, Lobe.OPACITY, Lobe.ABSORPTION
    readers = [TreeReader(Question(lobe, CAMERA), layers) for lobe in lobes]
    alpha, base, glow, cover, stopped, absorbed = (each.read(tree) or UNKNOWN for each in readers)
    if cover.is_black and absorbed.is_plain:  # a transparent pane shows in its tint
        alpha = cover = Paint()
        base = 1 - absorbed
    glow = glow.over(alpha.weight)
    shown = glow if base.is_black else base.over(cover.weight)
    if shown is UNKNOWN:
        shown = _likeness(readers[2 if base.is_black else 1])
    if shown is not UNKNOWN:
        color = BaseColor(shown.tint, shown.attribute, only_glows=base.is_black)
        if shown.picture and shown.picture.at:
            color = _placed(color, shown.picture, tree)
            color = color._replace(image=shown.picture.image, image_is_color=True)
        if not (base.is_black or glow is UNKNOWN or glow.attribute is not None):
            color = _with_glow(color, glow, tree)
    if isinstance(alpha.weight, Textured):
        return _with_holes(color, alpha.weight, tree)
    if alpha.is_plain and stopped.is_plain:
        whole, solid = (each.over(1.0).tint[0] for each in (alpha, stopped))
        pane = 0 if absorbed.is_black else pane_opacity(float(np.mean(color.tint)))
        return color._replace(opacity=solid + (whole - solid) * pane)
    return color


def _with_glow(color: BaseColor, glow: Paint, tree: Any) -> BaseColor:
    if glow.picture is None:
        return color._replace(glow=glow.tint)
    if not glow.picture.at or (color.image and glow.picture.at != color.at):
        return color
    color = color if color.image else _placed(color, glow.picture, tree)
    return color._replace(glow=glow.tint, glow_image=glow.picture.image)


def _with_holes(color: BaseColor, alpha: Textured, tree: Any) -> BaseColor:
    picture, channels = alpha.texture
    if channels != ALPHA or not picture.at or color.image not in (None, picture.image):
        return color
    color = _placed(color, picture, tree)._replace(image=picture.image, cut_out=True)
    if np.allclose(alpha.table, alpha.table[-1] * LEVELS):
        return color._replace(soft_edged=True, opacity=float(alpha.table[-1]))
    return color


def _placed(color: BaseColor, picture: Picture, tree: Any) -> BaseColor:
    assert picture.at
    sampling = Sampling(picture.wraps, _is_closest(picture.image, tree))
    return color._replace(at=picture.at, sampling=sampling)


def _is_closest(image: Any, tree: Any) -> bool:
    """Whether a node of the tree or of its groups shows the image unfiltered."""
    for node in tree.nodes:
        if node.type == "TEX_IMAGE" and node.image and node.image.original == image:
            return bool(node.interpolation == "Closest")
    groups = (node.node_tree for node in tree.nodes if node.type == "GROUP")
    return any(_is_closest(image, each) for each in groups if each)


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
