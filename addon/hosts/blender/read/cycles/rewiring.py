"""Changes node trees so that they emit the quantity that is asked for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy

from ...data import wiring
from ...data.shader_group import MESH_MARK
from ..materials.lobes import Lobe, Question, lobe_of, unlit_shader
from ..materials.texels import is_missing

_MIXERS = frozenset({"MIX_SHADER", "ADD_SHADER", "GROUP", "GROUP_INPUT", "REROUTE"})
_SMALLEST_SUN = 0.0105  # radians. A smaller one has the same power, and could fall between rays.


def rewire(blocks: Iterable[Any], question: Question) -> None:
    """An opacity is emitted as 1 minus itself, which Mix and Add Shader can treat as a colour."""
    for block in blocks:
        tree = block.node_tree
        block.animation_data_clear()
        output = question.output_of(tree)
        for other in [n for n in tree.nodes if n.type == output.type and n != output]:
            tree.nodes.remove(other)
        output.target = "ALL"
        for link in [each for socket in output.inputs[1:] for each in socket.links]:
            tree.links.remove(link)
        _rewire_tree(tree, question)
    for group in bpy.data.node_groups:
        if group.type == "SHADER":
            _rewire_tree(group, question)


def _rewire_tree(tree: Any, question: Question) -> None:
    tree.animation_data_clear()
    for link in list(tree.links):  # a colour that is wired as a shader glows
        if link.to_socket.type == "SHADER" != link.from_socket.type and not link.is_muted:
            color, socket = link.from_socket, link.to_socket
            tree.links.new(_emitted(tree, color), socket)
    for mix in [each for each in tree.nodes if each.type == "MIX_SHADER" and not each.mute]:
        if unlit := unlit_shader(mix):
            plain = tree.nodes.new("ShaderNodeBsdfDiffuse")
            _feed(plain.inputs["Color"], _source_of(unlit.inputs["Color"]))
            _replace(mix.outputs[0], plain.outputs[0])
    for node in [each for each in tree.nodes if not each.mute]:
        _settle(node, question)
    for node in [each for each in tree.nodes if not each.mute and each.type not in _MIXERS]:
        if node.outputs and node.outputs[0].type == "SHADER" and node.outputs[0].is_linked:
            value = lobe_of(node, question.lobe, _Inputs(node))
            value = 1 - value if question.lobe.is_opacity else value
            if node.type not in wiring.GLOWING or question.lobe is not Lobe.EMISSION:
                _replace(node.outputs[0], _emitted(tree, getattr(value, "socket", value)))


def _settle(node: Any, question: Question) -> None:
    """Make a node give what the interpreter takes it to give."""
    if wiring.shades(node):
        _feed(node.inputs[0], 0.0)
    elif node.type == "LIGHT_PATH" and question.ray:
        for output in node.outputs:
            _replace(output, question.light_path(output.identifier))
    elif node.type == "LIGHT_FALLOFF" and question.ray:  # only a lamp can have another falloff
        for output in node.outputs:
            _replace(output, _source_of(node.inputs["Strength"]))
    elif node.type == "ATTRIBUTE" and node.attribute_name == MESH_MARK:
        _replace(node.outputs[2], 1.0)
    elif node.type == "ATTRIBUTE" and node.attribute_type != "GEOMETRY":
        node.attribute_type = "OBJECT"  # a `Stance` has the scene's properties too
    elif node.type in {"TEX_IMAGE", "TEX_ENVIRONMENT"}:
        _settle_image(node, node.image)
    elif node.type == "TEX_SKY":
        node.sun_size = max(node.sun_size, _SMALLEST_SUN)
    elif node.type == "AMBIENT_OCCLUSION":
        node.only_local = True  # the other objects are those that happen to share the render


def _settle_image(node: Any, image: Any) -> None:
    if not image or is_missing(image):
        for output in node.outputs:
            _replace(output, 1.0)
        return
    is_cut_out = node.type == "TEX_IMAGE" and node.outputs["Alpha"].is_linked
    if is_cut_out and image.alpha_mode == "STRAIGHT" and not image.is_dirty:
        image.alpha_mode = "CHANNEL_PACKED"  # or a lobe without the alpha would be premultiplied


@dataclass
class _Value:
    """An output, with arithmetic that adds nodes."""

    socket: Any

    def _with(self, operation: str, *operands: _Value | float) -> _Value:
        node = self.socket.id_data.nodes.new("ShaderNodeVectorMath")
        node.operation = operation
        for socket, operand in zip(node.inputs, operands, strict=False):
            _feed(socket, getattr(operand, "socket", operand))
        return _Value(node.outputs[0])

    def __mul__(self, factor: Any) -> _Value:
        return self._with("MULTIPLY", self, factor)

    def __rsub__(self, term: float) -> _Value:
        return self._with("SUBTRACT", term, self)

    def __pow__(self, power: float) -> _Value:
        node = self.socket.id_data.nodes.new("ShaderNodeGamma")
        _feed(node.inputs[0], self.socket)
        _feed(node.inputs[1], power)
        return _Value(node.outputs[0])

    __rmul__ = __mul__


class _Inputs(NamedTuple):
    node: Any

    def color(self, name: str) -> _Value:
        return self._through("ShaderNodeGamma", name, 1.0)

    def number(self, name: str) -> _Value:
        return self._through("ShaderNodeMath", name, 0.0)

    def fraction(self, name: str) -> _Value:
        return self._through("ShaderNodeClamp", name, 0.0)

    def _through(self, kind: str, name: str, neutral: float) -> _Value:
        node = self.node.id_data.nodes.new(kind)
        _feed(node.inputs[0], _source_of(self.node.inputs[name]))
        _feed(node.inputs[1], neutral)
        return _Value(node.outputs[0])


def _source_of(socket: Any) -> Any:
    links = [each for each in socket.links if each.is_valid and not each.is_muted]
    return links[0].from_socket if links else socket.default_value


def _feed(socket: Any, source: Any) -> None:
    """The source is an output, a number or a colour."""
    tree = socket.id_data
    if isinstance(source, int | float):
        output = tree.nodes.new("ShaderNodeValue").outputs[0]
    elif not isinstance(source, bpy.types.NodeSocket):
        output = tree.nodes.new("ShaderNodeRGB").outputs[0]
    else:
        tree.links.new(source, socket)
        return
    output.default_value = source
    tree.links.new(output, socket)


def _replace(output: Any, source: Any) -> None:
    for socket in [each.to_socket for each in output.links if not each.is_muted]:
        _feed(socket, source)


def _emitted(tree: Any, color: Any) -> Any:
    node = tree.nodes.new("ShaderNodeEmission")
    _feed(node.inputs["Color"], color)
    return node.outputs[0]
