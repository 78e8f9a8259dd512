"""Run inside Blender: bake each model with the installed extension, and write what it stored."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

output, *models = map(Path, sys.argv[sys.argv.index("--") + 1 :])
results = {}
for model in models:
    bpy.ops.wm.read_homefile(use_empty=True)
    importer = bpy.ops.wm.obj_import if model.suffix == ".obj" else bpy.ops.import_scene.gltf
    importer(filepath=str(model))
    bpy.ops.object.select_all(action="SELECT")
    assert bpy.ops.object.bake_vertex_ao(quality="DRAFT") == {"FINISHED"}

    values = []
    for mesh in bpy.data.meshes:
        if attribute := mesh.color_attributes.get("AO"):
            values.append(np.empty(4 * len(attribute.data), np.float32))
            attribute.data.foreach_get("color", values[-1])
    results[model.name] = np.percentile(np.concatenate(values)[::4], [0, 100]).tolist()
output.write_text(json.dumps(results))
