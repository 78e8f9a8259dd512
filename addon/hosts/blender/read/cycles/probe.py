"""Has Cycles follow any rays that we choose, each as a pixel of a render.

The camera looks at a Ray Portal, which takes each ray's origin and direction from an image. So a
mesh needs no UVs, any number of objects share a render, and each node sees the real geometry.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .....model.geometry import Doubles, Floats

BATCH = 1 << 20  # rays in a render, which bounds the memory
_WIDTH = 256  # pixels
_PIXEL = 1e-6  # its size, which sets how finely Cycles filters a texture
_ABOVE = 1e5  # where the camera stands, clear of all else


class Probe:
    """A scene of its own, which is dark and empty at first."""

    def __init__(self, folder: Path, frame: int) -> None:
        scene = self.scene = bpy.data.scenes.new("Probe")
        scene.frame_current = frame
        render, cycles = scene.render, scene.cycles
        render.engine, render.use_persistent_data = "CYCLES", True
        render.use_compositing = render.use_sequencer = False
        render.filepath = str(folder / "render.exr")
        render.image_settings.file_format = "OPEN_EXR"
        render.image_settings.color_depth, render.image_settings.exr_codec = "32", "NONE"
        cycles.samples, cycles.max_bounces, cycles.filter_width = 1, 0, 0.01
        cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False
        cycles.light_sampling_threshold = cycles.sample_clamp_indirect = 0
        scene.camera = self.add(bpy.data.cameras.new("Probe"))
        scene.camera.location.z = _ABOVE + 1
        scene.camera.data.type, scene.camera.data.sensor_fit = "ORTHO", "HORIZONTAL"
        scene.camera.data.ortho_scale = _WIDTH * _PIXEL
        self._lookups = self._add_portal()

    def add(self, data: Any, name: str = "") -> Any:
        obj = bpy.data.objects.new(name or "Probe", data)
        self.scene.collection.objects.link(obj)
        return obj

    def trace(self, rays: Iterable[Doubles]) -> Floats:
        """The colour that each ray sees. A row has its origin and its direction."""
        return np.concatenate([self._render(batch) for batch in _batches(rays)])

    def _add_portal(self) -> list[Any]:
        half = BATCH // _WIDTH * _PIXEL
        mesh = bpy.data.meshes.new("Portal")
        corners = [(-2 * half, -half, 0), (2 * half, -half, 0), (0, 3 * half, 0)]
        mesh.from_pydata(corners, [], [(0, 1, 2)])
        shader = add_material(mesh, "ShaderNodeBsdfRayPortal")
        portal = self.add(mesh)
        portal.location.z, portal.visible_shadow = _ABOVE, False
        nodes, links = shader.id_data.nodes, shader.id_data.links
        window = nodes.new("ShaderNodeTexCoord").outputs["Window"]
        lookups = [nodes.new("ShaderNodeTexImage") for _ in range(2)]
        for lookup, name in zip(lookups, ("Position", "Direction"), strict=True):
            lookup.interpolation, lookup.extension = "Closest", "EXTEND"
            links.new(window, lookup.inputs["Vector"])
            links.new(lookup.outputs["Color"], shader.inputs[name])
        return lookups

    def _render(self, rays: Floats) -> Floats:
        render, height = self.scene.render, max(-(-len(rays) // _WIDTH), 4)
        render.resolution_x, render.resolution_y = _WIDTH, height
        pixels = np.ones((height * _WIDTH, 4), np.float32)
        spent = [each.image for each in self._lookups if each.image]
        for lookup, vectors in zip(self._lookups, np.hsplit(rays, 2), strict=True):
            pixels[: len(rays), :3] = vectors
            lookup.image = bpy.data.images.new(
                "Rays", _WIDTH, height, float_buffer=True, is_data=True
            )
            lookup.image.pixels.foreach_set(pixels.ravel())
        bpy.ops.render.render(scene=self.scene.name, write_still=True)
        result = bpy.data.images.load(render.filepath)
        result.colorspace_settings.is_data = True
        result.pixels.foreach_get(pixels.ravel())
        bpy.data.batch_remove([result, *spent])
        return np.nan_to_num(pixels[: len(rays), :3], posinf=0).clip(0)


def add_material(mesh: Any, shader: str) -> Any:
    """Give the mesh a material that is only a shader of this kind, and return that node."""
    material = bpy.data.materials.new("Probe")
    if material.node_tree is None:
        material.use_nodes = True
    mesh.materials.append(material)
    tree = material.node_tree
    node = tree.nodes.new(shader)
    tree.links.new(node.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return node


def directions(rows: Doubles, columns: Doubles) -> Doubles:
    """Those of places in a map by longitude and latitude, which go from 0 to 1."""
    rise, turn = np.broadcast_arrays(np.pi * (rows - 0.5), 2 * np.pi * (0.5 - columns))
    vectors = np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)
    return np.stack(vectors, axis=-1).reshape(-1, 3)


def centres(count: int) -> Doubles:
    return (np.arange(count) + 0.5) / count


def _batches(rays: Iterable[Doubles]) -> Iterator[Floats]:
    waiting: list[Floats] = []
    count = 0
    for some in rays:
        waiting.append(some.astype(np.float32))
        count += len(some)
        while count >= BATCH:
            joined = np.concatenate(waiting)
            yield joined[:BATCH]
            waiting, count = [joined[BATCH:]], count - BATCH
    if count:
        yield np.concatenate(waiting)
