"""Runs inside Blender: bakes a level, and saves and exports it once for each delivery.

default       with the default settings
fitted        after Fit Exposure
colored       with Times Base Color
srgb          with the encoding sRGB
srgb_fitted   that, after Fit Exposure
"""

import importlib
import sys
from pathlib import Path

import bpy

vertex_ao = importlib.import_module("bl_ext.user_default.vertex_ao")
level, folder = map(Path, sys.argv[-2:])


def bake(**settings):
    bpy.ops.wm.open_mainfile(filepath=str(level))
    scene = bpy.context.scene
    objects = [each for each in scene.objects if each.type not in {"LIGHT", "CAMERA"}]
    vertex_ao.bake_to_copy(objects, map="LIGHT", detail="AUTO", **settings)
    scene.vertex_ao.map = "LIGHT"


def deliver(name):
    path = folder / f"{level.stem}-{name}"
    bpy.ops.object.select_all(action="SELECT")
    assert bpy.ops.export_scene.vertex_ao(filepath=f"{path}.glb") == {"FINISHED"}
    bpy.ops.wm.save_as_mainfile(filepath=f"{path}.blend", copy=True)


bake()
deliver("default")
bpy.ops.object.fit_vertex_ao_exposure()
deliver("fitted")
bake(times_base_color=True)
deliver("colored")
bake(encoding="SRGB")
deliver("srgb")
bpy.ops.object.fit_vertex_ao_exposure()
deliver("srgb_fitted")
