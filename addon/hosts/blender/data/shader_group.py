"""The node group that gives a shader the baked channel."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import bpy

NAME = "Vertex AO"

# A missing attribute reads as black, and a shader cannot tell. So the group gives white on meshes
# that lack this custom property, and other users of the material keep their look.
MESH_MARK = "vertex_ao_in_material"
_MARK = "vertex_ao_factor"  # the channel and attribute that a group reads
_INNER = "inner"  # the mark of a group inside one of those
_MARK_0_1 = "vertex_ao_source"  # the group of release 0.1.0, which multiplies a colour itself
UNLIT = "Unlit"  # in place of a channel, for the group that shows a bake of all the light
# All but the first two have the names that they have in a Principled BSDF.
UNLIT_INPUTS = {
    "Color": (1.0, 1.0, 1.0, 1.0),
    "Light Scale": 1.0,
    "Emission Color": (0.0, 0.0, 0.0, 1.0),
    "Emission Strength": 0.0,
    "Alpha": 1.0,
    "Transmission Weight": 0.0,
}


class Source(NamedTuple):
    """Where a group finds the bake."""

    attribute: str  # if it is empty, each mesh's render attribute, whatever that is called
    destination: str = "COLOR"
    encoding: str = "LINEAR"


def group_for(source: Source, channel: str) -> bpy.types.NodeTree:
    form = "" if source == Source(source.attribute) else f"/{source.destination}/{source.encoding}"
    mark = f"{channel}{form} {source.attribute}"
    for group in bpy.data.node_groups:
        if group.get(_MARK) == mark and not group.library:
            return group
    group = bpy.data.node_groups.new(NAME, "ShaderNodeTree")
    group[_MARK] = mark
    if channel == UNLIT:
        _build_unlit(group, source)
    else:
        _build(group, source, channel)
    return group


def is_unlit(tree: bpy.types.NodeTree | None) -> bool:
    return tree is not None and tree.get(_MARK, "").startswith(UNLIT)


def multiplies(tree: bpy.types.NodeTree | None) -> bool:
    """Whether this is a group that release 0.1.0 made."""
    return tree is not None and _MARK_0_1 in tree


def drop_unused() -> None:
    ours = [group for group in bpy.data.node_groups if _MARK in group or multiplies(group)]
    for group in sorted(ours, key=lambda each: each.get(_MARK) == _INNER):  # its users go first
        if not group.users:
            bpy.data.node_groups.remove(group)


def _gltf_settings() -> bpy.types.NodeTree:
    """Blender 5's glTF exporter flattens a material, unless it has a group like this one."""
    group = bpy.data.node_groups.new(f"glTF Settings ({NAME})", "ShaderNodeTree")
    group[_MARK] = _INNER
    group.interface.new_socket("Occlusion", socket_type="NodeSocketFloat").default_value = 1
    return group


def _reader(group: bpy.types.NodeTree, source: Source, column: int, row: int) -> bpy.types.Node:
    if source.destination == "COLOR":
        return _node(group, "ShaderNodeVertexColor", column, row, layer_name=source.attribute)
    return _node(group, "ShaderNodeAttribute", column, row, attribute_name=source.attribute)


def _decoded(color: bpy.types.NodeSocket, encoding: str) -> bpy.types.NodeSocket:
    """The values that the stored numbers stand for, by sRGB's curve without its straight toe."""
    if encoding == "LINEAR":
        return color
    group = color.id_data
    power = _node(group, "ShaderNodeGamma", -1, 5)
    scale = _node(group, "ShaderNodeVectorMath", 0, 5, operation="MULTIPLY_ADD")
    undoes_srgb = encoding == "SRGB"
    factor, offset = (1 / 1.055, 0.055 / 1.055) if undoes_srgb else (1.055, -0.055)
    scale.inputs[1].default_value, scale.inputs[2].default_value = (factor,) * 3, (offset,) * 3
    power.inputs[1].default_value = 2.4 if undoes_srgb else 1 / 2.4
    floor = _node(group, "ShaderNodeVectorMath", 1, 5, operation="MAXIMUM")
    for step in (scale, power, floor) if undoes_srgb else (power, scale, floor):
        group.links.new(color, step.inputs[0])
        color = step.outputs[0]
    return color


def _build(group: bpy.types.NodeTree, source: Source, channel: str) -> None:
    node = functools.partial(_node, group)
    group.interface.new_socket("AO", in_out="OUTPUT", socket_type="NodeSocketColor")
    baked = _reader(group, source, -1, 2).outputs
    value = baked["Alpha"] if channel == "A" else _decoded(baked["Color"], source.encoding)
    if channel == "RGB":
        # Blender's glTF exporter writes COLOR_0 only for an attribute that it reaches with no node
        # between. It follows a group's first output, while renderers follow the active one.
        group.links.new(baked["Color"], node("NodeGroupOutput", 2, 2, label="For glTF").inputs[0])
        node("ShaderNodeGroup", 2, 3, label="For glTF", node_tree=_gltf_settings())
    elif channel != "A":
        separate = node("ShaderNodeSeparateColor", 0, 2)
        group.links.new(value, separate.inputs[0])
        value = separate.outputs["RGB".index(channel)]
    marked = node("ShaderNodeAttribute", 0, 0, attribute_type="OBJECT", attribute_name=MESH_MARK)
    mix = node("ShaderNodeMix", 1, 0, data_type="RGBA")
    sockets = {socket.identifier: socket for socket in (*mix.inputs, *mix.outputs)}
    sockets["A_Color"].default_value = (1, 1, 1, 1)
    group.links.new(marked.outputs[2], sockets["Factor_Float"])
    group.links.new(value, sockets["B_Color"])
    output = node("NodeGroupOutput", 2, 0, is_active_output=True)
    group.links.new(sockets["Result_Color"], output.inputs[0])


def _build_unlit(group: bpy.types.NodeTree, source: Source) -> None:
    node, link = functools.partial(_node, group), group.links.new
    for name, default in UNLIT_INPUTS.items():
        kind = "NodeSocketColor" if isinstance(default, tuple) else "NodeSocketFloat"
        group.interface.new_socket(name, socket_type=kind).default_value = default
    group.interface.new_socket("Factor", in_out="OUTPUT", socket_type="NodeSocketFloat")
    group.interface.new_socket("Unlit", in_out="OUTPUT", socket_type="NodeSocketShader")

    def joined(kind: str, column: int, row: int, *feeds: Any, **values: Any) -> Any:
        made = node(f"ShaderNode{kind}", column, row, **values)
        for feed, socket in zip(feeds, made.inputs, strict=False):
            link(feed, socket)
        return made.outputs[0]

    given, times = node("NodeGroupInput", 0, 2).outputs, {"operation": "MULTIPLY"}
    marked = node("ShaderNodeAttribute", 0, 0, attribute_type="OBJECT", attribute_name=MESH_MARK)
    # Other rays meet the material as it was, so the shown light lights nothing.
    seen = joined("Math", 1, 0, marked.outputs[2], joined("LightPath", -1, 0), **times)
    clear = joined("Math", 2, 1, seen, given["Transmission Weight"], **times)
    factor = joined("Math", 3, 0, seen, clear, operation="SUBTRACT")
    baked = _decoded(_reader(group, source, 0, 4).outputs["Color"], source.encoding)
    color = joined("VectorMath", 1, 2, baked, given["Color"], **times)
    light = joined("Emission", 2, 2, color, given["Light Scale"])
    glow = joined("Emission", 2, 3, given["Emission Color"], given["Emission Strength"])
    layers = joined("BsdfTransparent", 3, 1), joined("AddShader", 3, 2, light, glow)
    output = node("NodeGroupOutput", 5, 0)
    link(factor, output.inputs["Factor"])
    link(joined("MixShader", 4, 2, given["Alpha"], *layers), output.inputs["Unlit"])


def _node(
    group: bpy.types.NodeTree, kind: str, column: int, row: int, **values: Any
) -> bpy.types.Node:
    made = group.nodes.new(kind)
    made.location = 200 * column, -180 * row
    for name, value in values.items():
        setattr(made, name, value)
    return made
