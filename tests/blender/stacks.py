"""Modifier stacks, and what an object shows once they have run."""

import bpy
import numpy as np
import scenes

from vertex_ao.hosts.blender.data import meshes


def modified(obj, kind, **settings):
    modifier = obj.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    return obj


def with_nodes(obj, build):
    """Add Geometry Nodes. `build(node, geometry)` returns the geometry to output."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind, *geometries, **values):
        made = tree.nodes.new(kind if kind.startswith("Node") else f"GeometryNode{kind}")
        for geometry in geometries:
            tree.links.new(geometry, made.inputs[0])
        for name, value in values.items():
            made.inputs[name.replace("_", " ")].default_value = value
        return next(iter(made.outputs), None)

    node("NodeGroupOutput", build(node, node("NodeGroupInput")))
    return modified(obj, "NODES", node_group=tree)


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def shown_ao(obj, name="AO"):
    """The attribute at each corner of the evaluated mesh."""
    obj.data.update_tag()
    shown = evaluated(obj)
    values = scenes.ao(shown, name)
    on_points = shown.data.color_attributes[name].domain == "POINT"
    return values[meshes.corner_vertices(shown.data)] if on_points else values


def shown_positions(obj):
    return scenes.corner_positions(evaluated(obj))


def surface_rows(obj, columns):
    """Rows whose sum of squares is the mean square of corner values over the shown surface."""
    mesh = meshes.read(evaluated(obj).data, with_normals=False)
    a, b, c = mesh.positions[mesh.corner_vertices[mesh.triangles.T]]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1, keepdims=True)
    at_corners = columns[mesh.triangles.T] * np.sqrt(areas / areas.sum() / 12)
    return np.vstack([*at_corners, at_corners.sum(axis=0)])


def surface_difference(obj, first, second):
    """The RMS difference, by area, of two sets of values on the evaluated mesh's corners."""
    return np.linalg.norm(surface_rows(obj, (first - second)[:, None]))


def largest_jump(positions, values):
    """The most that the values of corners at one position differ."""
    _, sites = np.unique(positions.round(4) + 0, axis=0, return_inverse=True)
    return max(np.ptp(values[sites.ravel() == site]) for site in range(sites.max() + 1))
