"""Runs inside Blender: saves a level with the kinds of material that the others lack."""

import sys

import bpy
import numpy as np

SIDE = 16
ROW, COLUMN = np.mgrid[:SIDE, :SIDE]
CHECKS = (ROW // 4 + COLUMN // 4) % 2
RAMP = COLUMN / (SIDE - 1)
ORANGE, BLUE = (0.8, 0.3, 0.05, 1), (0.05, 0.2, 0.8, 1)


def image(red, green, blue, alpha=1):
    made = bpy.data.images.new("Image", SIDE, SIDE, alpha=True)
    made.pixels = np.dstack(np.broadcast_arrays(red, green, blue, alpha, ROW)[:4]).ravel().tolist()
    made.pack()
    return made


def material(inputs, **image_options):
    """An image as a value goes to that input, by its alpha for Alpha and else by its colour."""
    made = bpy.data.materials.new("Swatch")
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    tree, nodes = made.node_tree, {}
    for name, value in inputs.items():
        socket = tree.nodes["Principled BSDF"].inputs[name]
        if not isinstance(value, bpy.types.Image):
            socket.default_value = value
            continue
        node = nodes[value] = nodes.get(value) or tree.nodes.new("ShaderNodeTexImage")
        for option, choice in {"image": value, **image_options}.items():
            setattr(node, option, choice)
        tree.links.new(node.outputs["Alpha" if name == "Alpha" else "Color"], socket)
    return made


def glowing(base, glow):
    return material({"Base Color": base, "Emission Color": glow, "Emission Strength": 0.4})


def swatch(place, shown, tiles=1):
    bpy.ops.mesh.primitive_plane_add(size=0.9, location=(place % 4 - 1.5, 1 - place // 4, 0.3))
    bpy.context.object.active_material = shown
    for each in bpy.context.object.data.uv_layers[0].uv:
        each.vector *= tiles
    return bpy.context.object


bpy.data.batch_remove(list(bpy.data.objects))
checks, ramp = image(0.9, 0.2 + 0.6 * CHECKS, 0.2), image(0.1, RAMP, 1 - RAMP)
leaf, veil = image(0.2, 0.8, 0.2, CHECKS), image(0.9, 0.2, 0.9, RAMP)
swatch(0, glowing(ORANGE, BLUE))
swatch(1, glowing(checks, BLUE))
swatch(2, glowing(ORANGE, ramp))
swatch(3, glowing(checks, ramp))
swatch(4, material({"Base Color": BLUE, "Transmission Weight": 1}))
swatch(5, material({"Base Color": ORANGE, "Alpha": 0.5}))
swatch(6, material({"Base Color": leaf, "Alpha": leaf}))
swatch(7, material({"Base Color": veil, "Alpha": veil}))
swatch(8, material({"Base Color": checks}, interpolation="Closest"), tiles=0.5)
swatch(9, material({"Base Color": ramp}, extension="EXTEND"), tiles=2)
swatch(10, None)
swatch(11, glowing((0, 0, 0, 1), ramp))

bpy.ops.mesh.primitive_plane_add(size=6)
bpy.context.object.active_material = material({"Base Color": (0.5, 0.5, 0.5, 1)})
bpy.ops.object.light_add(type="POINT", location=(-1, 1, 3))
bpy.context.object.data.energy = 200
bpy.ops.object.camera_add(location=(0, 0, 3.6))
bpy.context.object.name, bpy.context.object.data.lens = "above", 22
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])
