"""Materials with alpha, built by hand or by the glTF importer."""

import base64
import json

import bpy
import numpy as np


class Nodes:
    """Short ways to add nodes to a material, a world or a lamp."""

    def __init__(self, block):
        if bpy.app.version < (5, 1) and block.node_tree is None:
            block.use_nodes = True
        self.tree = block.node_tree
        self.surface = self.tree.get_output_node("ALL").inputs["Surface"]

    def node(self, kind, *inputs, **properties):
        node = self.tree.nodes.new(kind if kind.startswith("Node") else f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            self.feed(socket, value)
        return node

    def feed(self, socket, value):
        if isinstance(value, bpy.types.Node):
            value = value.outputs[0]
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        elif value is not None:
            socket.default_value = value


class Shader(Nodes):
    """A new material on `obj`."""

    def __init__(self, obj, name="Leaf"):
        self.material = bpy.data.materials.new(name)
        super().__init__(self.material)
        obj.data.materials.append(self.material)
        self.principled = self.tree.nodes["Principled BSDF"]
        self.alpha = self.principled.inputs["Alpha"]

    def cut_out(self, alphas, vector=None, **properties):
        """Feed the Principled alpha from a new image."""
        node = self.node("TexImage", vector, image=image(alphas), interpolation="Closest")
        for name, value in properties.items():
            setattr(node, name, value)
        self.feed(self.alpha, node.outputs["Alpha"])
        return node


def image(alphas, color=(1, 1, 1), **options):
    """An image with these rows of alpha, the bottom one first."""
    height, width = np.shape(alphas)
    made = bpy.data.images.new("Image", width, height, alpha=True, **options)
    pixels = np.ones((height, width, 4), np.float32)
    pixels[..., :3], pixels[..., 3] = color, alphas
    made.pixels.foreach_set(pixels.ravel())
    made.pack()
    return made


def import_card(folder, alphas, material, sampler=None, vertex_colors=False):
    """Import a square from -1 to 1 that faces up. Its second UV map is three times its first."""
    picture = image(alphas)
    png = base64.b64encode(picture.packed_file.data).decode()
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)
    arrays = {
        "POSITION": np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)], np.float32),
        "TEXCOORD_0": uvs,
        "TEXCOORD_1": uvs * 3 - 1,
    } | ({"COLOR_0": np.ones((4, 4), np.float32)} if vertex_colors else {})
    blobs = [array.tobytes() for array in arrays.values()]
    numbers = range(len(blobs))
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit", "KHR_texture_transform"],
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "Card"}],
        "meshes": [
            {"primitives": [{"attributes": dict(zip(arrays, numbers, strict=True)), "mode": 6}]}
        ],
        "materials": [material],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": 9728, **(sampler or {})}],
        "images": [{"uri": f"data:image/png;base64,{png}"}],
        "buffers": [{"byteLength": len(blob), "uri": _uri(blob)} for blob in blobs],
        "bufferViews": [{"buffer": n, "byteLength": len(blobs[n])} for n in numbers],
        "accessors": [
            {"bufferView": n, "componentType": 5126, "count": 4, "type": f"VEC{array.shape[1]}"}
            for n, array in enumerate(arrays.values())
        ],
    }
    document["meshes"][0]["primitives"][0]["material"] = 0
    path = folder / "card.gltf"
    path.write_text(json.dumps(document))
    bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40)
    return bpy.data.objects["Card"]


def _uri(blob):
    return f"data:application/octet-stream;base64,{base64.b64encode(blob).decode()}"
