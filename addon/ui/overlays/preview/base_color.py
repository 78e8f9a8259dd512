"""A material's base colour, as far as it is a tint times an image times painted colours."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....arrays.geometry import Floats
from ....scene.read import meshes
from ....scene.read.materials.graph import Scope, Socket
from ....scene.read.materials.nodes import TreeReader
from ....scene.read.materials.signals import (
    ALPHA,
    Coordinates,
    Textured,
    Unreadable,
    uv_coordinates,
)
from ....scene.write import shader_nodes, wiring

_DEEPEST = 12  # nodes in a row
_PLAIN = (0.8, 0.8, 0.8)  # Blender's default surface


class BaseColor(NamedTuple):
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)
    paint: str | None = None  # a colour attribute; empty for the one that renders
    image: Any = None
    at: Coordinates = uv_coordinates()
    image_is_color: bool = False
    cut_out: bool = False  # the image's alpha makes holes

    def times(self, other: BaseColor) -> BaseColor:
        return (self if self.image else other)._replace(
            tint=tuple(np.multiply(self.tint, other.tint)),
            paint=other.paint if self.paint is None else self.paint,
        )

    def image_coordinates(self, mesh: bpy.types.Mesh) -> Floats:
        name = self.at.x.uv_map
        for layer in mesh.uv_layers:
            if layer.name == name or (not name and layer.active_render):
                rows = np.array([self.at.x.row, self.at.y.row], np.float32)
                return meshes.column(layer.uv, "vector", np.float32, 2) @ rows[:, :2].T + rows[:, 2]
        return np.zeros((len(mesh.loops), 2), np.float32)


class _Reader(TreeReader):
    def color(self, socket: Socket, depth: int = 0) -> BaseColor:
        """Of a shader or a colour. Past a node that mixes or adjusts, its main input counts."""
        origin = socket.origin()
        node = origin.node
        if not origin.socket.is_output or node.type == "RGB":
            is_color = origin.socket.type == "RGBA"
            return BaseColor(tuple(origin.socket.default_value)[:3] if is_color else _PLAIN)
        if node.type == "TEX_IMAGE" and node.image:
            at = uv_coordinates()
            with contextlib.suppress(Unreadable):
                at = self._coordinates(origin.input("Vector"))
            return BaseColor(image=node.image.original, at=at, image_is_color=True)
        if node.type == "VERTEX_COLOR":
            return BaseColor(paint=node.layer_name)
        if node.type == "ATTRIBUTE":
            return BaseColor(paint=node.attribute_name or None)
        inputs = [
            Socket(origin.scope, each)
            for each in node.inputs
            if each.enabled and each.type in ("RGBA", "SHADER")
        ]
        if node.type in ("MIX_SHADER", "ADD_SHADER"):
            inputs = [each for each in inputs if each.origin().node.type != "BSDF_TRANSPARENT"]
        if not inputs or depth == _DEEPEST or node.type.startswith("TEX_"):
            return BaseColor(_PLAIN)
        if getattr(node, "blend_type", "") == "MULTIPLY" and not wiring.is_ours(node):
            return self.color(inputs[0], depth + 1).times(self.color(inputs[1], depth + 1))
        return self.color(inputs[0], depth + 1)


def base_color(material: bpy.types.Material | None) -> BaseColor:
    if material is None:
        return BaseColor(paint="")
    tree = shader_nodes.tree_of(material)
    output = tree and (tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES"))
    if not output:
        return BaseColor(tuple(material.diffuse_color)[:3])
    color = _Reader().color(Socket(Scope(tree), output.inputs["Surface"]))
    with contextlib.suppress(Unreadable):
        opacity = TreeReader(glass=False).opacity(tree)
        if isinstance(opacity, Textured):
            texture = opacity.texture
            if texture.channels == ALPHA and color.image in (None, texture.image):
                return color._replace(image=texture.image, at=texture.at, cut_out=True)
    return color
