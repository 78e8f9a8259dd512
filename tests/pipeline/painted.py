"""Meshes whose colours follow from their geometry, so that a file can be checked on its own."""

import bpy
import numpy as np


def shade(positions, normals):
    """The stand-in for AO. It differs between all corners of a cube, and is linear on a face."""
    return 0.5 + positions @ (0.2, 0.1, 0.05) + normals @ (0.01, 0.03, 0.07)


def tint(positions):
    """Painted RGBA."""
    return np.column_stack([0.5 + positions * (0.4, -0.3, 0.2), 0.7 + 0.1 * positions[:, 0]])


def cube(name="Cube", *, channel="RGB", painted=False, data_type="FLOAT_COLOR", uvs=True):
    """A cube with `shade` in the attribute that a bake of `channel` would choose."""
    bpy.ops.mesh.primitive_cube_add(calc_uvs=uvs)
    obj = bpy.context.object
    obj.name, obj.data.name = name, f"{name} Mesh"
    mesh = obj.data
    positions = np.array([mesh.vertices[loop.vertex_index].co for loop in mesh.loops])
    normals = np.array([corner.vector for corner in mesh.corner_normals])
    layers = {"Paint": tint(positions)} if painted else {}
    if channel:
        target = layers.setdefault(
            "Paint" if painted and channel == "A" else "AO", np.ones((24, 4))
        )
        target[:, ["RGBA".index(letter) for letter in channel]] = shade(positions, normals)[:, None]
    for attribute, colors in layers.items():
        created = mesh.color_attributes.new(attribute, data_type, "CORNER")
        created.data.foreach_set("color", colors.astype(np.float32).ravel())
    if layers:
        mesh.color_attributes.render_color_index = mesh.color_attributes.active_color_index = 0
    return obj


def material(obj, name="Stone", *, reads=None):
    """Add a slot, and give it one face. `reads` wires a colour attribute to the base colour."""
    made = bpy.data.materials.get(name) or bpy.data.materials.new(name)
    if not made.node_tree:
        made.use_nodes = True
    if reads:
        node = made.node_tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = reads
        made.node_tree.links.new(node.outputs["Color"], surface(made).inputs["Base Color"])
    obj.data.materials.append(made)
    slot = len(obj.data.materials) - 1
    obj.data.polygons[-slot].material_index = slot
    return made


def surface(made):
    return made.node_tree.nodes["Principled BSDF"]


def texture(made, socket=None, *, tiles=1):
    image = bpy.data.images.new("Bricks", 4, 4, tiled=tiles > 1)
    for number in range(1002, 1001 + tiles):
        image.tiles.new(number)
    node = made.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    made.node_tree.links.new(node.outputs["Color"], socket or surface(made).inputs["Base Color"])
    return image


def rig(obj):
    """Skin the object to one bone that swings in the action "Swing"."""
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    armature.name = "Rig"
    obj.parent = armature
    obj.modifiers.new("Skin", "ARMATURE").object = armature
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    bone = armature.pose.bones["Bone"]
    for frame, turn in ((1, 0.5), (5, 0.1)):
        bone.rotation_quaternion = (np.cos(turn), np.sin(turn), 0, 0)
        bone.keyframe_insert("rotation_quaternion", frame=frame)
    armature.animation_data.action.name = "Swing"
    bpy.context.scene.frame_set(1)
    return armature


def export(path, *objects, **options):
    """Select only these objects, export them, and return the path."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    assert bpy.ops.export_scene.vertex_ao(filepath=str(path), **options) == {"FINISHED"}
    return path
