"""Lamps, worlds and materials for the tests of light, and Cycles' own bake as the reference."""

import math

import bpy
import numpy as np
import scenes


def lamp(kind, location=(0, 0, 2), rotation=(0, 0, 0), **values):
    data = bpy.data.lights.new(kind, kind)
    for name, value in values.items():
        setattr(data, name, value)
    obj = scenes.link(kind, data, location)
    obj.rotation_euler = rotation
    return obj


def world(color=(1, 1, 1), strength=1.0):
    made = bpy.context.scene.world = bpy.data.worlds.new("World")
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    background = made.node_tree.nodes["Background"]
    background.inputs[0].default_value, background.inputs[1].default_value = (*color, 1), strength
    return made.node_tree


def image_node(tree, kind, pixels, socket):
    height, width, _ = pixels.shape
    node = tree.nodes.new(kind)
    node.image = bpy.data.images.new("Image", width, height, float_buffer=True)
    node.image.pixels = np.dstack([pixels, np.ones((height, width))]).ravel().tolist()
    node.image.pack()
    tree.links.new(node.outputs["Color"], socket)
    return node


def shader(obj, color=(0.8, 0.8, 0.8), **inputs):
    node = scenes.material(obj).node_tree.nodes["Principled BSDF"]
    node.inputs["Base Color"].default_value = (*color, 1)
    node.inputs["Specular IOR Level"].default_value = 0
    for name, value in inputs.items():
        node.inputs[name.replace("_", " ")].default_value = value
    return node


def room(cuts=20):
    """Six walls that face inward, 4 across. One is red and one is green."""
    turns = [
        (0, 0),
        (math.pi, 0),
        (math.pi / 2, 0),
        (-math.pi / 2, 0),
        (0, math.pi / 2),
        (0, -math.pi / 2),
    ]
    tints = [(0.7, 0.7, 0.7)] * 4 + [(0.8, 0.1, 0.1), (0.1, 0.8, 0.1)]
    walls = []
    for turn, tint in zip(turns, tints, strict=True):
        wall = scenes.plane("Wall", 4, cuts)
        wall.rotation_euler = (*turn, 0)
        wall.location = -2 * wall.rotation_euler.to_matrix().col[2]
        shader(wall, tint)
        walls.append(wall)
    return walls


def cycles_light(obj, bounces=2, samples=4096, passes=("DIRECT", "INDIRECT")):
    """Those passes of the Diffuse bake, taken at the vertices; a row for each corner."""
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.samples, cycles.diffuse_bounces = samples, bounces
    cycles.sample_clamp_indirect, cycles.use_adaptive_sampling, cycles.use_denoising = (
        0,
        False,
        False,
    )
    attributes = obj.data.color_attributes
    if "Cycles" in attributes:
        attributes.remove(attributes["Cycles"])
    attributes.active_color = attributes.new("Cycles", "FLOAT_COLOR", "POINT")
    scenes.select(obj)
    bpy.ops.object.bake(type="DIFFUSE", pass_filter=set(passes), target="VERTEX_COLORS")
    return scenes.colors(obj, "Cycles")[[each.vertex_index for each in obj.data.loops], :3]
