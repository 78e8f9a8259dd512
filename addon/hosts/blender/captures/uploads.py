"""The arrays of a capture plan as textures and vertex buffers."""

from __future__ import annotations

from dataclasses import dataclass

import gpu
import numpy as np

from ....core.views import CaptureLayer, CapturePlan, DrawBatch, DrawShape
from ....model.geometry import Alpha, Floats
from .shaders import DEPTH_RANGE, INSTANCE_TEXELS, ROW


def _check_size(*sides: int) -> None:
    """Only OpenGL refuses a texture that is too large. Vulkan goes on, and Metal may crash."""
    if max(sides) > (limit := gpu.capabilities.max_texture_size_get()):
        raise ValueError(f"it takes textures of at most {limit} texels a side, not {max(sides)}")


def blank_texture(width: int, height: int, kind: str) -> gpu.types.GPUTexture:
    _check_size(width, height)
    return gpu.types.GPUTexture((width, height), format=kind)


def texture(texels: Floats, kind: str) -> gpu.types.GPUTexture:
    """`texels` has rows, then columns, then any channels."""
    _check_size(*texels.shape[:2])
    flat = np.ascontiguousarray(texels, np.float32).ravel()
    data = gpu.types.Buffer("FLOAT", flat.size, flat)
    return gpu.types.GPUTexture((texels.shape[1], texels.shape[0]), format=kind, data=data)


def list_texture(items: Floats) -> gpu.types.GPUTexture:
    """Items of up to four numbers, wrapped into rows."""
    texels = np.zeros((len(items) // ROW + 1, ROW, 4), np.float32)
    texels.reshape(-1, 4)[: len(items), : items.shape[1]] = items
    return texture(texels, "RGBA32F")


def vertex_buffer(columns: dict[str, Floats]) -> gpu.types.GPUVertBuf:
    layout = gpu.types.GPUVertFormat()
    for name, values in columns.items():
        layout.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(next(iter(columns.values()))))
    for name, values in columns.items():
        buffer.attr_fill(name, np.ascontiguousarray(values))
    return buffer


def triangles(**columns: Floats) -> gpu.types.GPUBatch:
    return gpu.types.GPUBatch(type="TRIS", buf=vertex_buffer(columns))


@dataclass(frozen=True)
class Draw:
    triangles: gpu.types.GPUBatch
    image: gpu.types.GPUTexture | None  # of the alpha
    alpha: Alpha | None
    first_instance: int
    instance_count: int
    size: int  # in triangles, over all instances
    reaches_beyond: bool  # the depth range


class Casters:
    """The draws of each layer. Shapes and images that recur are uploaded once."""

    def __init__(self, plan: CapturePlan) -> None:
        self._shapes: dict[DrawShape, tuple[gpu.types.GPUBatch, gpu.types.GPUTexture | None]] = {}
        self._images: dict[int, gpu.types.GPUTexture] = {}
        self._instance_count = 0
        self.draws = [
            [self._draw(batch, layer, plan.resolution) for batch in layer.batches]
            for layer in plan.layers
        ]
        self._shapes.clear()
        instances = np.zeros((self._instance_count, 4 * INSTANCE_TEXELS), np.float32)
        if rows := [batch.instances for layer in plan.layers for batch in layer.batches]:
            instances[:, : rows[0].shape[1]] = np.concatenate(rows)
        self.instances = list_texture(instances.reshape(-1, 4))
        self.thresholds = None if plan.thresholds is None else texture(plan.thresholds, "R32F")

    def _draw(self, batch: DrawBatch, layer: CaptureLayer, resolution: int) -> Draw:
        if batch.shape not in self._shapes:
            self._shapes[batch.shape] = self._upload(batch.shape)
        first, count = self._instance_count, len(batch.instances)
        self._instance_count += count
        centres, radii = batch.instances[:, 12:15], batch.instances[:, 15]
        reach = (np.linalg.norm(centres - layer.centre, axis=1) + radii).max() / layer.texel
        size = count * len(batch.shape.corners) // 3
        beyond = bool(reach > (DEPTH_RANGE - 1) * resolution / 2)
        return Draw(*self._shapes[batch.shape], batch.shape.alpha, first, count, size, beyond)

    def _upload(self, shape: DrawShape) -> tuple[gpu.types.GPUBatch, gpu.types.GPUTexture | None]:
        if shape.alpha is None or shape.alpha_corners is None:
            return triangles(corner=shape.corners), None
        image = shape.alpha.image
        if id(image) not in self._images:
            texels = np.full((1, 1), 255, np.uint8) if image is None else image
            self._images[id(image)] = texture(np.divide(texels, 255, dtype=np.float32), "R8")
        corners = triangles(corner=shape.corners, alpha_corner=shape.alpha_corners)
        return corners, self._images[id(image)]
