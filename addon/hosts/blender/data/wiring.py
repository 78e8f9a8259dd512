"""Multiplies the colour of a material's shaders by the AO, in a form that exporters understand.

A bake of all the light is mixed in as an unlit shader instead, which only a camera sees.
Every node that is added carries a custom property, since users may rename it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from . import shader_group

_MARK = "vertex_ao_node"
GLASS = frozenset({"BSDF_GLASS", "BSDF_REFRACTION"})
GLOWING = frozenset({"EMISSION", "BACKGROUND"})


def is_ours(node: bpy.types.Node) -> bool:
    """Whether Use in Material made this node, in a material or inside the group of 0.1.0."""
    trees = (node.id_data, getattr(node, "node_tree", None))
    return _MARK in node or any(map(shader_group.multiplies, trees))


def shades(node: bpy.types.Node) -> bool:
    """Whether this is the node with which Use in Material mixes the bake in."""
    return node.type in {"MIX", "MIX_RGB", "MIX_SHADER"} and is_ours(node)


def our_nodes(tree: bpy.types.NodeTree | None) -> list[bpy.types.Node]:
    return [node for node in tree.nodes if is_ours(node)] if tree else []


def color_inputs(tree: bpy.types.NodeTree) -> list[bpy.types.NodeSocket]:
    """The first colour input of each surface shader that is in use."""
    found = []
    for node in tree.nodes:
        shades = any(output.type == "SHADER" and output.is_linked for output in node.outputs)
        if shades and node.type != "BSDF_TRANSPARENT" and "VOLUME" not in node.type:
            found += [socket for socket in node.inputs if socket.type == "RGBA"][:1]
    return found


def wire(tree: bpy.types.NodeTree, group: bpy.types.NodeTree, channel: str) -> None:
    """Replaces any earlier wiring."""
    unwire(tree)
    for color in color_inputs(tree):
        _copy_for_fbx(color.node)
        _mix_in(_behind_factors(color, channel), group, "MULTIPLY")


def wire_base_color(tree: bpy.types.NodeTree, group: bpy.types.NodeTree) -> None:
    """Replaces any earlier wiring. The bake takes the colour's place on the meshes that have it."""
    unwire(tree)
    for color in color_inputs(tree):
        if color.node.type not in GLOWING:
            _copy_for_fbx(color.node)
            mix = _mix_in(color, group, "MIX")
            mark = {"attribute_type": "OBJECT", "attribute_name": shader_group.MESH_MARK}
            marked = _add(mix, "ShaderNodeAttribute", (-180, 80), **mark)
            tree.links.new(marked.outputs[2], _sockets(mix)["Factor_Float"])


def _mix_in(socket: bpy.types.NodeSocket, group: bpy.types.NodeTree, blend: str) -> bpy.types.Node:
    links = socket.id_data.links
    mix = _add(socket.node, "ShaderNodeMix", (-180, 250), label=shader_group.NAME)
    mix.data_type, mix.blend_type = "RGBA", blend
    sockets = _sockets(mix)
    sockets["Factor_Float"].default_value = 1
    sockets["A_Color"].default_value = socket.default_value
    if socket.is_linked:
        links.new(socket.links[0].from_socket, sockets["A_Color"])
    links.new(sockets["Result_Color"], socket)
    source = _add(mix, "ShaderNodeGroup", (-180, -120), node_tree=group, name=shader_group.NAME)
    links.new(source.outputs[0], sockets["B_Color"])
    return mix


def wire_unlit(
    tree: bpy.types.NodeTree, group: bpy.types.NodeTree, scale: float, has_base_color: bool
) -> None:
    """Replaces any earlier wiring. The bake times `scale` is the light of the scene."""
    unwire(tree)
    for color in color_inputs(tree):
        shader = color.node
        if shader.type in GLASS or (shader.type in GLOWING and not has_base_color):
            continue
        output = next(each for each in shader.outputs if each.type == "SHADER" and each.is_linked)
        users = [link.to_socket for link in output.links]
        source = _add(shader, "ShaderNodeGroup", (0, 260), node_tree=group, name=shader_group.NAME)
        # With the colours in it, the bake stands for both of two shaders that are added.
        is_half = has_base_color and users[0].node.type == "ADD_SHADER"
        source.inputs["Light Scale"].default_value = scale / 2 if is_half else scale
        taken = {} if has_base_color else {"Color": color}
        if shader.type == "BSDF_PRINCIPLED":
            glow = () if has_base_color else ("Emission Color", "Emission Strength")
            taken |= {name: shader.inputs[name] for name in (*glow, "Alpha", "Transmission Weight")}
        for name, given in taken.items():
            source.inputs[name].default_value = given.default_value
            if given.is_linked:
                tree.links.new(given.links[0].from_socket, source.inputs[name])
        mix = _add(source, "ShaderNodeMixShader", (180, 0), label=shader_group.NAME)
        feeds = source.outputs["Factor"], output, source.outputs["Unlit"]
        for feed, socket in zip(feeds, mix.inputs, strict=True):
            tree.links.new(feed, socket)
        for socket in users:
            tree.links.new(mix.outputs[0], socket)


def unwire(tree: bpy.types.NodeTree) -> None:
    """Remove our nodes, and join what they stood between."""
    nodes = our_nodes(tree)
    with ExitStack() as undo:
        for node in nodes:
            _bridge(node, undo)
        undo.pop_all()
    for node in nodes:
        tree.nodes.remove(node)


@contextmanager
def bypassed(tree: bpy.types.NodeTree) -> Iterator[None]:
    """The tree as it was before it was wired, for as long as the block lasts."""
    with ExitStack() as undo:
        for node in our_nodes(tree):
            _bridge(node, undo)
            undo.callback(setattr, node, "mute", node.mute)
            node.mute = True
        yield


def _bridge(node: bpy.types.Node, undo: ExitStack) -> None:
    """Link round a node that passes something on."""
    if node.type == "MIX":
        given, result = (_sockets(node)[name] for name in ("A_Color", "Result_Color"))
    elif node.type == "MIX_SHADER":
        given, result = node.inputs[1], node.outputs[0]
    elif node.type == "REROUTE" or shader_group.multiplies(getattr(node, "node_tree", None)):
        given, result = node.inputs[0], node.outputs[0]
    else:
        return
    links = node.id_data.links
    for link in result.links:
        socket = link.to_socket
        undo.callback(links.new, result, socket)
        links.remove(link)
        if given.is_linked:
            links.new(given.links[0].from_socket, socket)
        elif socket.type == given.type == "RGBA":
            undo.callback(setattr, socket, "default_value", socket.default_value[:])
            socket.default_value = given.default_value


def _behind_factors(socket: bpy.types.NodeSocket, channel: str) -> bpy.types.NodeSocket:
    """The input to multiply instead, further upstream, where that gives the same product.

    The glTF exporter finds a material's tint and its colour attribute only in the last two
    multiplications. An RGB bake is to be that attribute, and any other must leave it in place.
    """
    factors = {"RGB"} if channel == "RGB" else {"RGB", "VERTEX_COLOR", "ATTRIBUTE"}
    while socket.is_linked and _only_multiplies(socket.links[0].from_socket):
        a, b = (_sockets(socket.links[0].from_node)[name] for name in ("A_Color", "B_Color"))
        if not b.is_linked or b.links[0].from_node.type in factors:
            socket = a
        elif not a.is_linked or a.links[0].from_node.type in factors:
            socket = b
        else:
            break
    return socket


def _only_multiplies(output: bpy.types.NodeSocket) -> bool:
    node = output.node
    if node.type != "MIX" or node.mute or is_ours(node) or len(output.links) > 1:
        return False
    factor = _sockets(node)["Factor_Float"]
    plain = (node.data_type, node.blend_type, node.clamp_result) == ("RGBA", "MULTIPLY", False)
    return plain and not factor.is_linked and factor.default_value == 1


def _copy_for_fbx(shader: bpy.types.Node) -> None:
    """Keep a base colour image in sight of Blender's FBX exporter.

    That takes the first Principled BSDF that is linked straight to an output, active or not, and
    only an image that is linked straight to it. So a reroute hides the shader, and the exporter
    gets a copy on an inactive output. No driver can keep that up to date: Blender takes one
    within a node tree for a dependency cycle.
    """
    if shader.type != "BSDF_PRINCIPLED":
        return
    outputs = [
        link.to_socket for link in shader.outputs[0].links if link.to_node.type == "OUTPUT_MATERIAL"
    ]
    sources = [link.from_node.type for link in shader.inputs["Base Color"].links]
    if not outputs or sources != ["TEX_IMAGE"]:
        return
    links = shader.id_data.links
    reroute = _add(shader, "NodeReroute", (shader.width + 30, -35))
    links.new(shader.outputs[0], reroute.inputs[0])
    for output in outputs:
        links.new(reroute.outputs[0], output)
    copy = _add(shader, shader.bl_idname, (0, 90), label="For FBX export", hide=True)
    for given, socket in zip(shader.inputs, copy.inputs, strict=True):
        socket.default_value = given.default_value
        if given.is_linked:
            links.new(given.links[0].from_socket, socket)
    end = _add(copy, "ShaderNodeOutputMaterial", (300, 0), label="For FBX export", hide=True)
    links.new(copy.outputs[0], end.inputs[0])


def _add(
    beside: bpy.types.Node, kind: str, offset: tuple[float, float], **values: Any
) -> bpy.types.Node:
    node = beside.id_data.nodes.new(kind)
    node[_MARK], node.select, node.parent = True, False, beside.parent
    node.location = beside.location.x + offset[0], beside.location.y + offset[1]
    for name, value in values.items():
        setattr(node, name, value)
    return node


def _sockets(node: bpy.types.Node) -> dict[str, bpy.types.NodeSocket]:
    """By identifier, since a Mix node has several of each name."""
    return {socket.identifier: socket for socket in (*node.inputs, *node.outputs)}
