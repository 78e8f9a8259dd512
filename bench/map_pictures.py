"""Render every map, to be looked at.

python -m bench.map_pictures writes docs/images/maps.jpg and docs/images/light.jpg. With parts of
the names of shared assets, it writes build/bench/<asset>-maps.jpg instead.
"""

from __future__ import annotations

import math
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import vertex_ao
from vertex_ao.model.maps import MAPS

from . import OUTPUT, pictures, subjects

DOCS = pictures.ROOT / "docs" / "images"
FRAME = OUTPUT / "frame.png"


def _save(rows: list[list[Any]], path: Path) -> None:
    pixels = np.vstack([np.hstack(row) for row in reversed(rows)])
    picture = bpy.data.images.new("Picture", pixels.shape[1], pixels.shape[0])
    picture.pixels.foreach_set(pixels.ravel())
    picture.file_format = "JPEG"
    picture.save(filepath=str(path), quality=85)


def _still_life() -> list[Any]:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 0.78), rotation=(-0.62, 0, 0.3))
    bpy.ops.object.subdivision_set(level=3)
    bpy.ops.object.convert(target="MESH")
    bpy.ops.object.shade_smooth()
    bpy.ops.mesh.primitive_cube_add(scale=(1.3, 1.1, 0.3))
    dense = bpy.context.object.modifiers.new("Dense", "SUBSURF")
    dense.subdivision_type, dense.levels = "SIMPLE", 6
    bpy.ops.object.convert(target="MESH")
    return list(bpy.context.scene.objects)


def _masks(objects: list[Any], path: Path) -> None:
    names = [name for name, each in MAPS.items() if not each.colorings]
    for name in names:
        vertex_ao.bake(objects, map=name, attribute=name)
    frames = [pictures.render(objects, name, FRAME) for name in names]
    _save([frames[:3], frames[3:]], path)


def _block(color: tuple[float, ...], **place: Any) -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, **place)
    material = bpy.context.object.active_material = bpy.data.materials.new("Paint")
    shader = material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (*color, 1)
    return shader


def _room() -> list[Any]:
    """A few boxes, open toward the camera, with a sun through a window, a spot and a glow."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    white, wood = (0.8, 0.78, 0.72), (0.55, 0.35, 0.18)
    _block(white, location=(0, 0, -0.1), scale=(6, 6, 0.2))
    _block((0.75, 0.15, 0.1), location=(-3.1, 0, 1.4), scale=(0.2, 6, 3.2))
    for x, z, width, height in (
        (-2, 1.4, 2.4, 3.2),
        (2, 1.4, 2, 3.2),
        (0.1, 0.4, 1.8, 1.2),
        (0.1, 2.7, 1.8, 0.6),
    ):
        _block(white, location=(x, 3.1, z), scale=(width, 0.2, height))
    _block(wood, location=(-1.2, -0.8, 0.85), scale=(1.6, 1, 0.1))
    _block(wood, location=(-1.2, -0.8, 0.4), scale=(0.2, 0.2, 0.8))
    _block((0.15, 0.4, 0.2), location=(0.6, 0.4, 0.4), scale=(0.8, 0.8, 0.8), rotation=(0, 0, 0.5))
    glow = _block(white, location=(2.2, 2.4, 0.25), scale=(0.4, 0.4, 0.5))
    glow.inputs["Emission Color"].default_value = (0.2, 0.5, 1, 1)
    glow.inputs["Emission Strength"].default_value = 3
    objects = list(bpy.context.scene.objects)
    bpy.ops.object.light_add(type="SUN", rotation=(-1, 0, 0.1))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 3, math.radians(3)
    bpy.ops.object.light_add(type="SPOT", location=(-1.8, -1, 2.8), radius=0.15)
    light = bpy.context.object.data
    light.energy, light.spot_size, light.spot_blend, light.color = 160, 1.7, 0.5, (1, 0.8, 0.5)
    bpy.context.scene.world = bpy.data.worlds.new("Sky")
    bpy.context.scene.world.node_tree.nodes["Background"].inputs[0].default_value = (
        0.12,
        0.15,
        0.2,
        1,
    )
    return objects


def _lit_room(path: Path) -> None:
    frames = []
    for detail in ("NONE", "AUTO"):
        report = vertex_ao.bake_to_copy(_room(), map="LIGHT", times_base_color=True, detail=detail)
        print(*report.lines(), sep="\n")
        copies = [bpy.data.objects[name] for name in report.baked]
        frames.append(pictures.render(copies, "Light", FRAME, view="Standard"))
    objects, scene = _room(), bpy.context.scene
    scene.cycles.samples, scene.cycles.diffuse_bounces, scene.cycles.glossy_bounces = 64, 2, 0
    _save([[*frames, pictures.shoot(objects, FRAME, "Standard")]], path)


def main(parts: list[str]) -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for subject in subjects.assets():
        if any(part in subject.name for part in parts):
            _masks(subject.load(), OUTPUT / f"{subject.name}-maps.jpg")
    if not parts:
        _masks(_still_life(), DOCS / "maps.jpg")
        _lit_room(DOCS / "light.jpg")


if __name__ == "__main__":
    main(sys.argv[1:])
