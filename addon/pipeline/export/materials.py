"""Hides the node group of Use in Material from the exporters, which would lose the colour in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...scene.write import shader_nodes
from .changes import Changes
from .stand_ins import StandIn


def bypass_ao_nodes(stand_ins: Sequence[StandIn], changes: Changes) -> None:
    for stand_in in stand_ins:
        stand_in.mesh.pop(shader_nodes.MESH_MARK, None)
    materials = {each for stand_in in stand_ins for each in stand_in.mesh.materials if each}
    for tree in filter(None, map(shader_nodes.tree_of, materials)):
        for node in tree.nodes:
            group = node.node_tree if node.type == "GROUP" else None
            if group and group.name.partition(".")[0] == shader_nodes.NAME:
                _bypass(tree, node, changes)


def _bypass(tree: Any, node: Any, changes: Changes) -> None:
    color, result = node.inputs[0], node.outputs[0]
    for link in result.links:
        socket = link.to_socket
        changes.callback(tree.links.new, result, socket)
        tree.links.remove(link)
        if color.is_linked:
            tree.links.new(color.links[0].from_socket, socket)
        elif socket.type == "RGBA":
            changes.callback(setattr, socket, "default_value", socket.default_value[:])
            socket.default_value = color.default_value
