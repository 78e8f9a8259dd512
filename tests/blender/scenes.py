"""Small scenes whose ambient occlusion is known, and ways to read a bake back."""

import bmesh
import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

UNDER_CEILING = 0.25  # what `floor_and_ceiling` reads at distance 1: (height / distance) squared


def link(name, data=None, location=(0, 0, 0), collection=None):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    (collection or bpy.context.scene.collection).objects.link(obj)
    return obj


def from_faces(name, vertices, faces, edges=(), **where):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, edges, faces)
    return link(name, mesh, **where)


def _primitive(name, make, flip, where, **size):
    mesh, draft = bpy.data.meshes.new(name), bmesh.new()
    draft.loops.layers.uv.new("UVMap")
    make(draft, calc_uvs=True, **size)
    if flip:
        bmesh.ops.reverse_faces(draft, faces=draft.faces)
    draft.to_mesh(mesh)
    draft.free()
    return link(name, mesh, **where)


def plane(name="Plane", size=2.0, cuts=1, flip=False, **where):
    """A square of `cuts` by `cuts` faces that faces up."""
    grid = {"x_segments": cuts, "y_segments": cuts, "size": size / 2}
    return _primitive(name, bmesh.ops.create_grid, flip, where, **grid)


def cube(name="Cube", size=2.0, flip=False, **where):
    return _primitive(name, bmesh.ops.create_cube, flip, where, size=size)


def ball(name="Ball", radius=1.0, subdivisions=3, flip=False, **where):
    size = {"radius": radius, "subdivisions": subdivisions}
    obj = _primitive(name, bmesh.ops.create_icosphere, flip, where, **size)
    obj.data.shade_smooth()
    return obj


def monkey(name="Suzanne", **where):
    return _primitive(name, bmesh.ops.create_monkey, False, where)


def ceiling(name="Ceiling", height=0.5, size=20.0, **where):
    return plane(name, size, flip=True, location=(0, 0, height), **where)


def floor_and_ceiling():
    return plane("Floor", cuts=2), ceiling()


def collection(name, linked=True):
    made = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(made)
    return made


def select(*objects):
    """Select just these, with the first one active."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def paint(obj, name, color=None, domain="CORNER", data_type="FLOAT_COLOR"):
    """Add a colour attribute of one colour, or of random ones, and return what it holds."""
    attribute = obj.data.color_attributes.new(name, data_type, domain)
    shape = (len(attribute.data), 4)
    painted = np.random.default_rng(1).random(shape) if color is None else np.full(shape, color)
    attribute.data.foreach_set("color", painted.astype(np.float32).ravel())
    return colors(obj, name)


def colors(obj, name="AO"):
    """An attribute's linear colours, (elements, 4)."""
    data = obj.data.color_attributes[name].data
    flat = np.empty(len(data) * 4, np.float32)
    data.foreach_get("color", flat)
    return flat.reshape(-1, 4)


def ao(obj, name="AO"):
    return colors(obj, name)[:, 0]


def corner_positions(obj):
    """World positions of the original mesh's corners."""
    bpy.context.view_layer.update()
    mesh = obj.data
    return np.array([obj.matrix_world @ mesh.vertices[loop.vertex_index].co for loop in mesh.loops])


def material(obj, name="Material", culled=False):
    """Add a material in a new slot."""
    made = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    made.use_backface_culling = culled
    obj.data.materials.append(made)
    return made


def join(*objects):
    """One object, in the place of the first."""
    select(*objects)
    bpy.ops.object.join()
    return objects[0]


def set_role(obj, role):
    """Store a role as a saved file holds it, without registering the add-on."""
    numbers = {"AUTO": 0, "BAKE_AND_CAST": 1, "CAST_ONLY": 2, "BAKE_ONLY": 3, "IGNORE": 4}
    stored = obj.bl_system_properties_get(do_create=True) if bpy.app.version >= (5, 0) else obj
    stored["vertex_ao_role"] = numbers[role]


def shown_positions(obj):
    """Of its vertices in the world, with modifiers and shape keys."""
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown.matrix_world @ vertex.co for vertex in shown.data.vertices])


def colors_at(obj, spots, name="AO"):
    """As a viewer sees them, at the points of its surface that are nearest to these."""
    mesh, values = obj.data, colors(obj, name)
    points = [obj.matrix_world @ vertex.co for vertex in mesh.vertices]
    tree = BVHTree.FromPolygons(points, [each.vertices[:] for each in mesh.loop_triangles])
    found, on_points = [], mesh.color_attributes[name].domain == "POINT"
    for spot in spots:
        nearest, _, index, _ = tree.find_nearest(spot)
        triangle = mesh.loop_triangles[index]
        weights = poly_3d_calc([points[vertex] for vertex in triangle.vertices], nearest)
        found.append(
            np.array(weights) @ values[list(triangle.vertices if on_points else triangle.loops)]
        )
    return np.array(found)


def lamp(name="Lamp", location=(0, 0, 2), watts=50):
    light = bpy.data.lights.new(name, "POINT")
    light.energy, light.shadow_soft_size = watts, 0.05
    return link(name, light, location)
