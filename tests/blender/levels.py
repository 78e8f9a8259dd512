"""One small level, built in each of the ways that artists build one.

Every way gives two tiles: the first lies under a ceiling, and the second in the open.
"""

import bpy
import numpy as np
import scenes

SPOTS = [(0, 0, 0), (40, 0, 0)]


def kit(name="Kit"):
    """A collection outside the scene, with one tile."""
    made = scenes.collection(name, linked=False)
    scenes.plane("Tile", cuts=2, collection=made)
    return made


def instance(shown, location=(0, 0, 0), name="Holder", **where):
    holder = scenes.link(name, None, location, **where)
    holder.instance_type, holder.instance_collection = "COLLECTION", shown
    return holder


def node_modifier(obj):
    """Gives `obj` an empty node tree, and returns it with its input and its output socket."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    start, end = (tree.nodes.new(kind) for kind in ("NodeGroupInput", "NodeGroupOutput"))
    return tree, start.outputs[0], end.inputs[0]


def scatter(model, spots, name="Scatter"):
    points = scenes.from_faces(name, spots, [])
    tree, start, end = node_modifier(points)
    source = tree.nodes.new("GeometryNodeObjectInfo")
    source.inputs["Object"].default_value, source.inputs["As Instance"].default_value = model, True
    spread = tree.nodes.new("GeometryNodeInstanceOnPoints")
    tree.links.new(start, spread.inputs["Points"])
    tree.links.new(source.outputs["Geometry"], spread.inputs["Instance"])
    tree.links.new(spread.outputs[0], end)
    return points


def linked():
    first = scenes.plane("Tile", cuts=2)
    return [first, scenes.link("Tile", first.data, SPOTS[1])]


def instanced():
    made = kit()
    return [instance(made, spot) for spot in SPOTS]


def nested():
    room, made = scenes.collection("Room", linked=False), kit()
    for spot in SPOTS:
        instance(made, spot, collection=room)
    return [instance(room, name="Room")]


def scattered():
    return [scatter(kit().objects[0], SPOTS)]


def on_vertices():
    points = scenes.from_faces("Points", SPOTS, [])
    points.instance_type = "VERTS"
    scenes.plane("Tile", cuts=2).parent = points
    return [points]


def particles():
    points = scenes.from_faces("Emitter", SPOTS, [])
    settings = points.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    settings.frame_start = settings.frame_end = 0
    settings.count, settings.emit_from, settings.use_emit_random = 2, "VERT", False
    settings.physics_type, settings.normal_factor, settings.particle_size = "NO", 0, 1
    settings.render_type, settings.instance_object = "OBJECT", kit().objects[0]
    settings.use_rotations, settings.rotation_mode = True, "GLOB_X"
    return [points]


def curves():
    data = bpy.data.curves.new("Tile", "CURVE")
    data.dimensions, data.fill_mode = "2D", "BOTH"
    spline = data.splines.new("POLY")
    spline.points.add(3)
    spline.points.foreach_set("co", [-1, -1, 0, 1, 1, -1, 0, 1, 1, 1, 0, 1, -1, 1, 0, 1])
    spline.use_cyclic_u = True
    return [scenes.link("Tile", data, spot) for spot in SPOTS]


WAYS = [linked, instanced, nested, scattered, on_vertices, particles, curves]


def shown_shade():
    """For each x at which a tile shows, the mean AO of each mesh there; None if it has none."""
    found = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        obj, holder = each.object, each.parent or each.object
        shows = each.show_self and holder.original.visible_get()
        if obj.type == "MESH" and shows and obj.data.polygons and obj.name != "Ceiling":
            corners = [obj.data.vertices[loop.vertex_index].co for loop in obj.data.loops]
            places = np.array([(each.matrix_world @ co).x for co in corners])
            spots = np.rint(places / 10).astype(int) * 10
            values = scenes.ao(obj) if "AO" in obj.data.color_attributes else None
            for spot in set(spots.tolist()):
                shade = None if values is None else float(values[spots == spot].mean())
                found.setdefault(spot, []).append(shade)
    return found
