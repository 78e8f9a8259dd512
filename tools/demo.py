"""Bake a blockout without and with Add Detail, and leave a .blend and a picture. Needs bpy."""

import argparse
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import vertex_ao

Vector = tuple[float, float, float]
WIDTH, HEIGHT = 720, 600  # of each half of the picture
SAND, STONE, CLAY = (0.8, 0.7, 0.53), (0.78, 0.78, 0.8), (0.85, 0.36, 0.2)


def build_scene() -> list[Any]:
    """A blockout of plain boxes: a gateway on a terrace, with steps. Returns the objects."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    _block("Ground", SAND, (0, 0, -0.15), (7, 7, 0.3))
    _block("Wall", STONE, (-3.2, 0.2, 1.1), (0.4, 6.2, 2.2))
    for step in range(3):
        size = (5.4 - 0.7 * step, 3.6 - 0.7 * step, 0.25)
        _block("Step", STONE, (-3 + size[0] / 2, 3.3 - size[1] / 2, 0.125 + 0.25 * step), size)
    for x in (-2.0, 0.3):
        _block("Pillar", STONE, (x, 2.3, 1.75), (0.55, 0.55, 2))
    _block("Lintel", CLAY, (-0.85, 2.3, 2.95), (3.4, 0.9, 0.4))
    for centre, side in (((-2.45, -2.2, 0.5), 1), ((-2.55, -1.2, 0.35), 0.7)):
        _block("Crate", CLAY, centre, (side, side, side))
    return list(bpy.context.scene.objects)


def _block(name: str, colour: Vector, centre: Vector, size: Vector) -> None:
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
    block = bpy.context.object
    block.name, block.color = name, (*colour, 1)
    block.data.transform(Matrix.Diagonal((*size, 1)))


def _unlit_material() -> Any:
    """A material that traces no light, as in a mobile game."""
    material = bpy.data.materials.new("Unlit")
    if not material.node_tree:  # before Blender 5
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links

    def add(kind: str, *inputs: Any, **properties: Any) -> Any:
        node = nodes.new(f"ShaderNode{kind}")
        node.location = (200 * len(nodes) - 2200, 0)
        for name, value in properties.items():
            setattr(node, name, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                links.new(value, socket)
            else:
                socket.default_value = value
        return node.outputs

    normal = add("NewGeometry")["Normal"]
    facing = add("VectorMath", normal, (0.1, -0.45, 0.9), operation="DOT_PRODUCT")["Value"]
    light = add("Math", facing, 0.35, 0.62, operation="MULTIPLY_ADD")[0]
    colour, occlusion = add("ObjectInfo")["Color"], add("VertexColor", layer_name="AO")["Color"]
    mixed = add("MixRGB", 1.0, colour, occlusion, blend_type="MULTIPLY")[0]
    links.new(add("Emission", mixed, light)[0], nodes["Material Output"].inputs["Surface"])
    nodes.remove(nodes["Principled BSDF"])
    return material


def _set_up_camera(scene: Any) -> None:
    bpy.ops.object.camera_add(location=(9.4, -12.3, 9.5), rotation=(1.05, 0, 0.65))
    scene.camera = bpy.context.object
    scene.camera.data.lens = 60
    scene.world = bpy.data.worlds.new("Backdrop")
    scene.render.engine = "CYCLES"  # the one engine that needs no graphics card
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 8, 0, False
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
    scene.view_settings.view_transform = "Standard"


def _render(path: Path) -> Any:
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    pixels = np.empty(HEIGHT * WIDTH * 4, np.float32)
    bpy.data.images.load(str(path)).pixels.foreach_get(pixels)
    return pixels.reshape(HEIGHT, WIDTH, 4)


def main(folder: Path) -> None:
    objects = build_scene()
    material = _unlit_material()
    for item in objects:
        item.data.materials.clear()
        item.data.materials.append(material)
    _set_up_camera(bpy.context.scene)
    folder.mkdir(parents=True, exist_ok=True)
    blend, png = folder / "demo.blend", folder / "before-and-after.png"
    vertex_ao.bake(objects, distance=2)
    before = _render(png)
    print(
        *vertex_ao.bake_to_copy(objects, distance=2, detail="AUTO", quality="HIGH").lines(),
        sep="\n",
    )

    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                area.spaces.active.shading.color_type = "VERTEX"
    files = bpy.context.preferences.filepaths
    files.file_preview_type, files.save_version = "NONE", 0  # no thumbnail, no .blend1
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))

    picture = bpy.data.images.new("Before and after", 2 * WIDTH, HEIGHT)
    picture.pixels.foreach_set(np.hstack([before, _render(png)]).ravel())
    picture.save(filepath=str(png))
    print(f"Wrote {blend} and {png}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder.resolve())
