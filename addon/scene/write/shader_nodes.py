"""A node group that multiplies a material's colour by the baked channel, added and removed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...arrays.settings import Settings
from ..report import BakeError, Remark, Remarks
from . import attributes

NAME = "Vertex AO"

# A missing attribute reads as black, and a shader cannot tell. So the group acts only on meshes
# that have this custom property, and other users of the material keep their look.
MESH_MARK = "vertex_ao_in_material"
_GROUP_MARK = "vertex_ao_source"  # the channel and attribute that a group reads


def tree_of(material: bpy.types.Material) -> Any:
    """The node tree that the material renders with, if any."""
    return material.node_tree if bpy.app.version >= (5, 0) or material.use_nodes else None


def add(objects: Iterable[bpy.types.Object], settings: Settings) -> tuple[int, tuple[Remark, ...]]:
    """Return how many materials now apply the AO, and what was skipped. Adding twice adds once."""
    skipped = Remarks()
    layers: dict[bpy.types.Material, str] = {}
    plain = None
    for obj in objects:
        if obj.type != "MESH":
            continue
        mesh, name = obj.data, attributes.target_name(obj.data, settings)
        if name not in mesh.color_attributes:
            skipped.add(f'no color attribute "{name}". Bake first', obj.name)
            continue
        if reason := attributes.why_read_only(mesh):
            skipped.add(reason, obj.name)
            continue
        if not _materials([obj]):
            plain = obj.active_material = plain or _plain_material()
        # With no name, the node reads each mesh's render attribute, whatever it is called.
        automatic = not settings.attribute and settings.channel == "A"
        for material in _materials([obj]):
            if reason := _why_unusable(material):
                skipped.add(f'material "{material.name}" {reason}', obj.name)
            else:
                layers[material] = "" if automatic else name
                mesh[MESH_MARK] = 1.0
                obj.update_tag()
    if not layers:
        reasons = ". ".join(map(str, skipped.frozen())) or "Select a mesh object"
        raise BakeError(f"No material was changed. {reasons}")
    groups = {layer: _group(layer, settings.channel) for layer in set(layers.values())}
    for material, layer in layers.items():
        _insert(material.node_tree, groups[layer])
    _drop_unused_groups()
    return len(layers), skipped.frozen()


def remove(objects: Iterable[bpy.types.Object]) -> int:
    """Restore the links of these objects' materials. Return how many had the group."""
    materials = [each for each in _materials(objects) if _our_nodes(each) and not _is_linked(each)]
    for material in materials:
        take_out(material)
    still_used = {material for material in bpy.data.materials if _our_nodes(material)}
    needed = {obj.data for obj in bpy.data.objects if not still_used.isdisjoint(_materials([obj]))}
    for mesh in bpy.data.meshes:
        if MESH_MARK in mesh and mesh not in needed and not _is_linked(mesh):
            del mesh[MESH_MARK]
    _drop_unused_groups()
    return len(materials)


def take_out(material: bpy.types.Material) -> None:
    """Remove the group from one material, and join what it stood between."""
    for node in _our_nodes(material):
        color = node.inputs[0]
        for socket in [link.to_socket for link in node.outputs[0].links]:
            if color.is_linked:
                material.node_tree.links.new(color.links[0].from_socket, socket)
            elif socket.type == "RGBA":
                socket.default_value = color.default_value
        material.node_tree.nodes.remove(node)


def _materials(objects: Iterable[bpy.types.Object]) -> list[bpy.types.Material]:
    used = (slot.material for obj in objects for slot in obj.material_slots if slot.material)
    return list(dict.fromkeys(used))


def _plain_material() -> bpy.types.Material:
    material = bpy.data.materials.new(NAME)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material


def _is_linked(data: bpy.types.ID) -> bool:
    return bool(data.library or data.override_library)


def _why_unusable(material: bpy.types.Material) -> str | None:
    if _is_linked(material):
        return "is linked from another file. Use Make Local"
    if not tree_of(material):
        return "does not use nodes"
    if not _color_inputs(material.node_tree):
        return "has no shader with a color input"
    return None


def _is_ours(node: bpy.types.Node) -> bool:
    return bool(node.type == "GROUP" and node.node_tree and _GROUP_MARK in node.node_tree)


def _our_nodes(material: bpy.types.Material) -> list[bpy.types.Node]:
    return (
        [node for node in material.node_tree.nodes if _is_ours(node)] if material.node_tree else []
    )


def _color_inputs(tree: bpy.types.NodeTree) -> list[bpy.types.NodeSocket]:
    """The first colour input of each surface shader that is in use."""
    found = []
    for node in tree.nodes:
        shades = any(output.type == "SHADER" and output.is_linked for output in node.outputs)
        if shades and node.type != "BSDF_TRANSPARENT" and "VOLUME" not in node.type:
            found += [socket for socket in node.inputs if socket.type == "RGBA"][:1]
    return found


def _insert(tree: bpy.types.NodeTree, group: bpy.types.NodeTree) -> None:
    ours = [node for node in tree.nodes if _is_ours(node)]
    for node in ours:
        node.node_tree = group
    if ours:
        return
    for socket in _color_inputs(tree):
        node = tree.nodes.new("ShaderNodeGroup")
        node.node_tree, node.name, node.select = group, NAME, False
        node.parent = socket.node.parent
        node.location = socket.node.location.x - 180, socket.node.location.y + 130
        node.inputs[0].default_value = socket.default_value
        if socket.is_linked:
            tree.links.new(socket.links[0].from_socket, node.inputs[0])
        tree.links.new(node.outputs[0], socket)


def _drop_unused_groups() -> None:
    for group in [each for each in bpy.data.node_groups if _GROUP_MARK in each and not each.users]:
        bpy.data.node_groups.remove(group)


def _group(layer: str, channel: str) -> bpy.types.NodeTree:
    source = f"{channel} {layer}"
    for group in bpy.data.node_groups:
        if group.get(_GROUP_MARK) == source and not group.library:
            return group
    group = bpy.data.node_groups.new(NAME, "ShaderNodeTree")
    group[_GROUP_MARK] = source
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Color", in_out=side, socket_type="NodeSocketColor")

    def node(kind: str, column: int, row: int, **values: Any) -> bpy.types.Node:
        made = group.nodes.new(kind)
        made.location = 200 * column, -180 * row
        for name, value in values.items():
            setattr(made, name, value)
        return made

    baked = node("ShaderNodeVertexColor", -1, 2, layer_name=layer)
    value = baked.outputs["Alpha" if channel == "A" else "Color"]
    if channel in ("R", "G", "B"):
        separate = node("ShaderNodeSeparateColor", 0, 2)
        group.links.new(value, separate.inputs[0])
        value = separate.outputs["RGB".index(channel)]
    marked = node("ShaderNodeAttribute", 0, 0, attribute_type="OBJECT", attribute_name=MESH_MARK)
    mix = node("ShaderNodeMix", 1, 1, data_type="RGBA", blend_type="MULTIPLY", label=NAME)
    sockets = {socket.identifier: socket for socket in (*mix.inputs, *mix.outputs)}
    group.links.new(marked.outputs[2], sockets["Factor_Float"])
    group.links.new(node("NodeGroupInput", 0, 1).outputs[0], sockets["A_Color"])
    group.links.new(value, sockets["B_Color"])
    group.links.new(sockets["Result_Color"], node("NodeGroupOutput", 2, 1).inputs[0])
    return group
