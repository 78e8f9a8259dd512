"""The node group that gives a shader the baked channel."""

from __future__ import annotations

from typing import Any

import bpy

NAME = "Vertex AO"

# A missing attribute reads as black, and a shader cannot tell. So the group gives white on meshes
# that lack this custom property, and other users of the material keep their look.
MESH_MARK = "vertex_ao_in_material"
_MARK = "vertex_ao_factor"  # the channel and attribute that a group reads
_INNER = "inner"  # the mark of a group inside one of those
_MARK_0_1 = "vertex_ao_source"  # the group of release 0.1.0, which multiplies a colour itself


def group_for(attribute: str, channel: str) -> bpy.types.NodeTree:
    """With no attribute, it reads each mesh's render attribute, whatever that is called."""
    source = f"{channel} {attribute}"
    for group in bpy.data.node_groups:
        if group.get(_MARK) == source and not group.library:
            return group
    group = bpy.data.node_groups.new(NAME, "ShaderNodeTree")
    group[_MARK] = source
    _build(group, attribute, channel)
    return group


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


def _build(group: bpy.types.NodeTree, attribute: str, channel: str) -> None:
    def node(kind: str, column: int, row: int, **values: Any) -> bpy.types.Node:
        made = group.nodes.new(kind)
        made.location = 200 * column, -180 * row
        for name, value in values.items():
            setattr(made, name, value)
        return made

    group.interface.new_socket("AO", in_out="OUTPUT", socket_type="NodeSocketColor")
    baked = node("ShaderNodeVertexColor", -1, 2, layer_name=attribute)
    value = baked.outputs["Alpha" if channel == "A" else "Color"]
    if channel == "RGB":
        # Blender's glTF exporter writes COLOR_0 only for an attribute that it reaches with no node
        # between. It follows a group's first output, while renderers follow the active one.
        group.links.new(value, node("NodeGroupOutput", 2, 2, label="For glTF").inputs[0])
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
