"""Reads and writes vertex groups, which Python can reach only one vertex at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np

from ....model.geometry import Floats
from . import meshes

_COPY = "vertex_ao_weight"
_CARRIERS = 32  # used in turns, since removing each one scans the whole file
_user_names: dict[int, str] = {}  # of an object that showed each mesh, by the mesh's session_uid


@contextmanager
def groups_of(mesh: bpy.types.Mesh) -> Iterator[bpy.types.VertexGroups]:
    """A mesh stores its vertex groups, but only an object that shows it gives access to them."""
    if user := _user_of(mesh):
        yield user.vertex_groups
        return
    carrier = bpy.data.objects.new("Vertex AO", mesh)
    try:
        yield carrier.vertex_groups
    finally:
        bpy.data.objects.remove(carrier)


def group_names(mesh: bpy.types.Mesh) -> list[str]:
    """None are known for an evaluated mesh, which no new object can show."""
    if mesh.is_runtime_data:
        return []
    with groups_of(mesh) as groups:
        return list(groups.keys())


def read(mesh: bpy.types.Mesh, index: int) -> Floats:
    """The weight of each vertex in one group. This works while drawing, and on any mesh."""
    found = [0.0] * len(mesh.vertices)
    for number, vertex in enumerate(mesh.vertices):
        for each in vertex.groups:
            if each.group == index:
                found[number] = each.weight
    return np.array(found, np.float32)


def write(mesh: bpy.types.Mesh, name: str, weights: Floats) -> None:
    """A vertex with a weight of 0 leaves the group."""
    order = weights.argsort(kind="stable")
    levels, starts = np.unique(weights[order], return_index=True)
    vertices, bounds = order.tolist(), itertools.pairwise([*starts.tolist(), len(order)])
    with groups_of(mesh) as groups:
        group = groups[name]
        for weight, (start, end) in zip(levels.tolist(), bounds, strict=True):
            if weight:
                group.add(vertices[start:end], weight, "REPLACE")
            else:
                group.remove(vertices[start:end])


def _user_of(mesh: bpy.types.Mesh) -> bpy.types.Object | None:
    user = bpy.data.objects.get(_user_names.get(mesh.session_uid, ""))
    if mesh.users and not (user and user.data == mesh):
        users = {obj.data.session_uid: obj for obj in bpy.data.objects if obj.type == "MESH"}
        _user_names.clear()
        _user_names.update((uid, obj.name) for uid, obj in users.items())
        return users.get(mesh.session_uid)
    return user if mesh.users else None


def vertex_weights(sources: Sequence[bpy.types.Mesh], group: str) -> list[Floats]:
    """For each mesh, the weight of each vertex; 0 outside the group.

    Geometry Nodes copy them into an attribute, which is much faster than `read`. That happens in a
    scene of its own, so the user's objects are not evaluated again.
    """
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
