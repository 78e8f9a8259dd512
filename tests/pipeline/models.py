"""Model files for the command line, and a way to call it."""

import json
import os
from pathlib import Path
from unittest import mock

import bpy
import numpy as np

import vertex_ao
from vertex_ao.cli import batch, main, worker_loop

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(vertex_ao.__file__).parents[1])}

# With this reach, the floor of `roofed_floor` reads (height / reach) squared.
REACH = ("--distance", "1")
UNDER_ROOF = 0.25


def run(*words):
    return main([str(word) for word in words], "vertex_ao")


def run_here(*words):
    """The same without a worker process, which is faster. It replaces the open scene."""
    with mock.patch.object(batch.Worker, "bake", staticmethod(worker_loop.attempt)):
        return run(*words)


def roofed_floor(height=0.5):
    """One mesh: a small floor, under a wide roof that faces it."""
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    mesh = bpy.data.meshes.new("Porch Mesh")
    points = np.vstack([square, square * 4 + (0, 0, height)])
    mesh.from_pydata(points.tolist(), [], [(0, 1, 2, 3), (7, 6, 5, 4)])
    obj = bpy.data.objects.new("Porch", mesh)
    bpy.context.collection.objects.link(obj)
    return obj


def save(path, **options):
    """Write the scene with Blender's stock exporter, under any name."""
    kind = path.suffix.lower()
    draft = path.with_name(f"draft{kind}")
    path.parent.mkdir(exist_ok=True)
    {
        ".blend": lambda **where: bpy.ops.wm.save_as_mainfile(copy=True, **where),
        ".glb": bpy.ops.export_scene.gltf,
        ".gltf": lambda **where: bpy.ops.export_scene.gltf(export_format="GLTF_SEPARATE", **where),
        ".fbx": lambda **where: bpy.ops.export_scene.fbx(add_leaf_bones=False, **where),
        ".obj": bpy.ops.wm.obj_export,
        ".ply": bpy.ops.wm.ply_export,
        ".stl": bpy.ops.wm.stl_export,
    }[kind](filepath=str(draft), **options)
    return draft.rename(path)


def load(path, fbx_colors="LINEAR"):
    """Open a file, with its colours read as they are written by default."""
    kind = path.suffix.lower()
    if kind == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if kind == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), colors_type=fbx_colors)
    elif kind == ".ply":
        bpy.ops.wm.ply_import(filepath=str(path), import_colors="SRGB")
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)


def floor_colors(path, fbx_colors="LINEAR"):
    """The first colour set on the lowest vertices of a file's only mesh."""
    load(path, fbx_colors)
    (obj,) = (each for each in bpy.context.scene.objects if each.type == "MESH")
    mesh, attribute = obj.data, obj.data.color_attributes[0]
    return np.array(
        [
            attribute.data[loop.index if attribute.domain == "CORNER" else loop.vertex_index].color
            for loop in mesh.loops
            if (obj.matrix_world @ mesh.vertices[loop.vertex_index].co).z < 0.01
        ]
    )


def assert_baked(path, expected=UNDER_ROOF, column=0):
    values = floor_colors(path)[:, column]
    assert len(values) >= 4
    np.testing.assert_allclose(values, expected, atol=0.03)


def entries(report):
    return json.loads(report.read_text(encoding="utf-8"))["files"]
