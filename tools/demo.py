"""Bake a blockout's AO and its light, and leave a .blend and a picture of each. Needs bpy."""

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


def _light_scene(objects: list[Any]) -> None:
    """An evening sun, a blue sky and a lamp in the gateway."""
    for block in objects:
        material = _new_material(block.name)
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = block.color
        block.data.materials.append(material)
    bpy.ops.object.light_add(type="SUN", rotation=(1.15, 0, 1.9))
    sun = bpy.context.object.data
    sun.energy, sun.color = 3, (1, 0.8, 0.6)
    bpy.ops.object.light_add(type="POINT", location=(-0.85, 2.3, 2.3), radius=0.05)
    lamp = bpy.context.object.data
    lamp.energy, lamp.color = 90, (1, 0.6, 0.25)
    bpy.context.scene.world.color = (0.1, 0.15, 0.3)
    if tree := bpy.context.scene.world.node_tree:
        tree.nodes["Background"].inputs["Color"].default_value[:3] = bpy.context.scene.world.color


def _new_material(name: str) -> Any:
    material = bpy.data.materials.new(name)
    if not material.node_tree:  # before Blender 5
        material.use_nodes = True
    return material


def _unlit_material(attribute: str) -> Any:
    """A material that traces no light, as in a mobile game."""
    material = _new_material("Unlit")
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

    colour, baked = add("ObjectInfo")["Color"], add("VertexColor", layer_name=attribute)["Color"]
    mixed, light = add("MixRGB", 1.0, colour, baked, blend_type="MULTIPLY")[0], 1.0
    if attribute == "AO":
        normal = add("NewGeometry")["Normal"]
        facing = add("VectorMath", normal, (0.1, -0.45, 0.9), operation="DOT_PRODUCT")["Value"]
        light = add("Math", facing, 0.35, 0.62, operation="MULTIPLY_ADD")[0]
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


def _show(objects: list[Any], attribute: str) -> None:
    material = _unlit_material(attribute)
    for item in objects:
        item.data.materials.clear()
        item.data.materials.append(material)


def _bake_with_detail(objects: list[Any], **settings: Any) -> list[Any]:
    report = vertex_ao.bake_to_copy(objects, detail="AUTO", quality="HIGH", **settings)
    print(*report.lines(), sep="\n")
    return [bpy.data.objects[name] for name in report.baked]


def _save(blend: Path) -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                area.spaces.active.shading.color_type = "VERTEX"
    files = bpy.context.preferences.filepaths
    files.file_preview_type, files.save_version = "NONE", 0  # no thumbnail, no .blend1
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))


def _shade(blend: Path, png: Path) -> None:
    objects = build_scene()
    _show(objects, "AO")
    _set_up_camera(bpy.context.scene)
    vertex_ao.bake(objects, distance=2)
    before = _render(png)
    _bake_with_detail(objects, distance=2)
    _save(blend)
    picture = bpy.data.images.new("Before and after", 2 * WIDTH, HEIGHT)
    picture.pixels.foreach_set(np.hstack([before, _render(png)]).ravel())
    picture.save(filepath=str(png))


def _light(blend: Path, png: Path) -> None:
    objects = build_scene()
    _set_up_camera(bpy.context.scene)
    _light_scene(objects)
    _show(_bake_with_detail(objects, map="LIGHT"), "Light")
    _save(blend)
    _render(png)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for make, blend, png in ((_shade, "demo", "before-and-after"), (_light, "lit", "lit")):
        paths = folder / f"{blend}.blend", folder / f"{png}.png"
        make(*paths)
        print("Wrote", " and ".join(map(str, paths)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder.resolve())
