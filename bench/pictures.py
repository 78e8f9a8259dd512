"""Render each shared asset under Blender's own bake (left) and ours (right), to be looked at.

python -m bench.pictures [NAME_PART...] writes build/bench/<asset>.png.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

import vertex_ao

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SIDE = 640
VIEW = Vector((0.55, -0.75, 0.45)).normalized()


def render(objects: list[Any], attribute: str, path: Path, view: str = "Raw") -> Any:
    """The attribute alone, unlit. The raw view suits shade, whose faults sRGB would wash out."""
    material = bpy.data.materials.new("Attribute")
    nodes = material.node_tree.nodes
    colour = nodes.new("ShaderNodeVertexColor")
    colour.layer_name = attribute
    material.node_tree.links.new(colour.outputs["Color"], nodes["Material Output"].inputs[0])
    material.cycles.emission_sampling = "NONE"
    bpy.context.view_layer.material_override = material

    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("Backdrop")
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.3, 0.4, 0.52, 1)
    scene.cycles.samples, scene.cycles.max_bounces = 4, 0
    return shoot(objects, path, view)


def shoot(objects: list[Any], path: Path, view: str) -> Any:
    """From above and to one side. Returns the pixels."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.use_denoising = "CYCLES", False
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.view_settings.view_transform = view
    _frame(scene, objects)
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    pixels = np.empty(SIDE * SIDE * 4, np.float32)
    bpy.data.images.load(str(path)).pixels.foreach_get(pixels)
    return pixels.reshape(SIDE, SIDE, 4)


def _frame(scene: Any, objects: list[Any]) -> None:
    corners = np.array([obj.matrix_world @ Vector(at) for obj in objects for at in obj.bound_box])
    diagonal = float(np.linalg.norm(np.ptp(corners, axis=0)))
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.type, camera.data.ortho_scale = "ORTHO", 0.8 * diagonal
    camera.data.clip_start, camera.data.clip_end = 0.1 * diagonal, 3 * diagonal
    camera.location = Vector((corners.min(0) + corners.max(0)) / 2) + diagonal * VIEW
    camera.rotation_euler = VIEW.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(camera)
    scene.camera = camera


def compare(judge: Any, asset: Path, path: Path) -> None:
    objects = judge.load(asset)
    distance = judge.REACH * judge.surface_of(objects).diagonal
    judge.bake_with_cycles(objects, distance)
    vertex_ao.bake(objects, attribute="Ours", distance=distance)
    halves = [render(objects, name, path) for name in (judge.ATTRIBUTE, "Ours")]
    picture = bpy.data.images.new("Comparison", 2 * SIDE, SIDE)
    picture.pixels.foreach_set(np.hstack(halves).ravel())
    picture.save(filepath=str(path))


def main(parts: list[str]) -> None:
    if not SHARED.is_dir():
        sys.exit("The pictures need the models in ../shared/assets.")
    sys.path.append(str(SHARED))
    judge = importlib.import_module("judge")
    for asset in sorted((SHARED / "assets").glob("*")):
        if asset.suffix != ".md" and any(part in asset.name for part in parts or [""]):
            compare(judge, asset, ROOT / "build" / "bench" / f"{asset.stem}.png")


if __name__ == "__main__":
    main(sys.argv[1:])
