"""Read a vertex group in bulk.

Python can reach weights only one vertex at a time, but Geometry Nodes can copy them into an
attribute. That happens in a scene of its own, so the user's objects are not evaluated again.
"""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ....model.geometry import Floats
from . import meshes

_COPY = "vertex_ao_weight"
_CARRIERS = 32  # used in turns, since removing each one scans the whole file


def vertex_weights(sources: Sequence[bpy.types.Mesh], group: str) -> list[Floats]:
    """For each mesh, the weight of each vertex; 0 outside the group."""
    scene = bpy.data.scenes.new("Vertex AO")
    tree = _copying_tree(group)
    carriers = [bpy.data.objects.new("Vertex AO", mesh) for mesh in sources[:_CARRIERS]]
    try:
        for carrier in carriers:
            carrier.modifiers.new("Weights", "NODES").node_group = tree
            scene.collection.objects.link(carrier)
        layer = scene.view_layers[0]
        weights = []
        for start in range(0, len(sources), _CARRIERS):
            turn = list(zip(carriers, sources[start : start + _CARRIERS], strict=False))
            for carrier, mesh in turn:
                carrier.data = mesh
            layer.update()
            for carrier, _ in turn:
                copied = carrier.evaluated_get(layer.depsgraph).data.attributes[_COPY]
                weights.append(meshes.column(copied.data, "value", np.float32))
        return weights
    finally:
        bpy.data.batch_remove([*carriers, tree, scene])


def _copying_tree(group: str) -> bpy.types.NodeTree:
    tree = bpy.data.node_groups.new("Vertex AO", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    weight = tree.nodes.new("GeometryNodeInputNamedAttribute")
    weight.inputs["Name"].default_value = group
    store = tree.nodes.new("GeometryNodeStoreNamedAttribute")
    store.inputs["Name"].default_value = _COPY
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], store.inputs["Geometry"])
    tree.links.new(weight.outputs["Attribute"], store.inputs["Value"])
    tree.links.new(store.outputs["Geometry"], tree.nodes.new("NodeGroupOutput").inputs[0])
    return tree
