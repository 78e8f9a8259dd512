"""The time and the memory that reading a large opacity map takes."""

import tempfile
from pathlib import Path

import bpy
import numpy as np

from vertex_ao.hosts.blender.data import meshes
from vertex_ao.hosts.blender.read.materials.reader import MaterialReader
from vertex_ao.model.settings import Settings

from . import markdown
from .markdown import megabytes, table, times
from .processes import fresh
from .timing import Run, median_run

SIDE = 8192
METHOD = """\
A material whose alpha comes from a PNG file of {side} by {side} texels, read in a new process. The
time includes Blender's decoding of the file. Memory is the peak of resident memory, beyond Blender
without the image."""


def _write(path: str, side: int) -> None:
    row = np.repeat(np.linspace(0, 1, side, dtype=np.float32), 4)
    image = bpy.data.images.new("Map", side, side, alpha=True)
    image.pixels.foreach_set(np.tile(row, side))
    image.save(filepath=path)


def _decode(path: str) -> Run:
    return median_run(1, lambda: bpy.data.images.load(path).size[0])


def _read(path: str, output: str) -> Run:
    material = bpy.data.materials["Material"]
    tree = material.node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(path)
    tree.links.new(node.outputs[output], tree.nodes["Principled BSDF"].inputs["Alpha"])
    reader = MaterialReader(Settings())
    run = median_run(1, lambda: reader.is_clear(material))
    source = bpy.data.meshes["Cube"]
    mesh = meshes.read(source, with_normals=False)
    if not reader.dressed(mesh, source, [material], source).mesh.materials:
        raise RuntimeError("the map was not read, so the figures would mean nothing")
    return run


def measure(side: int = SIDE) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "map.png"))
        fresh(_write, path, side)
        decoding = fresh(_decode, path)
        runs = {
            "Blender's decoding alone": decoding,
            "The image's alpha": fresh(_read, path, "Alpha"),
            "Its brightness, from sRGB": fresh(_read, path, "Color"),
        }
    rows = [
        [name, f"{run.seconds:.2f}", times(run.seconds / decoding.seconds), megabytes(run.memory)]
        for name, run in runs.items()
    ]
    header = ["Read", "Seconds", "Against decoding", "Memory, MB"]
    return markdown.section("Opacity maps", METHOD.format(side=side), table(header, rows))
