"""Bake the demo scene by each method and save the values, to compare two builds. Needs bpy."""

import argparse
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import vertex_ao
from vertex_ao.model.settings import DECLARATIONS

from .demo import build_scene


def _values(mesh: Any) -> Any:
    colours = np.empty(4 * len(mesh.loops), np.float32)
    mesh.color_attributes["AO"].data.foreach_get("color", colours)
    return colours[::4]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blend", type=Path, help="the scene; made if missing")
    parser.add_argument("npz", type=Path)
    arguments = parser.parse_args()
    # Two Blenders order the faces of a new mesh differently, so both bake one file.
    if not arguments.blend.exists():
        build_scene()
        bpy.ops.wm.save_as_mainfile(filepath=str(arguments.blend.resolve()))
    bpy.ops.wm.open_mainfile(filepath=str(arguments.blend.resolve()))
    objects = list(bpy.data.objects)
    bakes: dict[str, Any] = {}
    for method in DECLARATIONS["method"].choices:
        # A ray that grazes an edge may round either way, so one alone must count for little.
        quality = "NORMAL" if method.name == "VERTEX" else "DRAFT"
        vertex_ao.bake(objects, method=method.name, quality=quality, resolution=256, device="CPU")
        bakes[method.name] = np.concatenate([_values(item.data) for item in objects])
    np.savez(arguments.npz, **bakes)
