"""Meshes on the GPU, and how they are drawn over Blender's own picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import gpu
from mathutils import Matrix

from ....arrays.geometry import Floats, Indices
from .shaders import shader


class Part(NamedTuple):
    batch: gpu.types.GPUBatch
    one_sided: bool = False
    shell: bool = False  # one-sided and facing inward: a toon outline, or a room
    texture: gpu.types.GPUTexture | None = None
    image_share: float = 0  # 0 where the texture only cuts holes
    cut_out: bool = False

    @property
    def see_through(self) -> bool:
        return self.shell or self.cut_out


class Surface(NamedTuple):
    parts: list[Part]
    kind: str  # of shader


class Shown(NamedTuple):
    surface: Surface
    matrix: Matrix
    owner: int  # session_uid of the object, or of the one that instances it


def vertex_buffer(columns: dict[str, Floats]) -> gpu.types.GPUVertBuf:
    layout = gpu.types.GPUVertFormat()
    for name, column in columns.items():
        layout.attr_add(id=name, comp_type="F32", len=column.shape[1], fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(columns["position"]))
    for name, column in columns.items():
        buffer.attr_fill(name, column)
    return buffer


def batch(vertices: gpu.types.GPUVertBuf, triangles: Indices) -> gpu.types.GPUBatch:
    indices = gpu.types.GPUIndexBuf(type="TRIS", seq=triangles)
    return gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=indices)


def draw(baked: Sequence[Shown], bare: Sequence[Shown], view: Any, shading: Any) -> None:
    gpu.state.depth_mask_set(True)
    if shading.type == "SOLID":
        _open_up(baked, bare, view)
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.blend_set("ALPHA")
    for shown in baked:
        for part in shown.surface.parts:
            # Back faces show where Blender's own drawing shows them, but for those of shells.
            solid = shading.type == "SOLID"
            culled = (part.shell or shading.show_backface_culling) if solid else part.one_sided
            _draw_part(part, shown.surface.kind, shown.matrix, view, culled=culled)
    gpu.state.blend_set("NONE")
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _open_up(baked: Sequence[Shown], bare: Sequence[Shown], view: Any) -> None:
    """Take shells and leaf cards out of Solid shading's picture, which has them whole.

    Erasing their depth erases that of whatever is in front of them too, so `bare` puts it back.
    """
    whole = [
        (Part(part.batch), shown.matrix)
        for shown in baked
        for part in shown.surface.parts
        if part.see_through and shown.surface.kind != "VEIL"
    ]
    gpu.state.depth_test_set("LESS_EQUAL")
    for part, matrix in whole:
        _draw_part(part, "BLANK", matrix, view)
    gpu.state.color_mask_set(False, False, False, False)
    gpu.state.depth_test_set("ALWAYS")
    for part, matrix in whole:
        _draw_part(part, "ERASE", matrix, view)
    gpu.state.depth_test_set("LESS_EQUAL")
    for shown in bare:
        _draw_part(shown.surface.parts[0], "FLAT", shown.matrix, view)
    gpu.state.color_mask_set(True, True, True, True)


def _draw_part(part: Part, kind: str, matrix: Matrix, view: Any, *, culled: bool = False) -> None:
    model_view = view.view_matrix @ matrix
    mirrored = model_view.is_negative
    program = shader(kind, textured=part.texture is not None)
    program.bind()
    program.uniform_float("model_view_projection", view.window_matrix @ model_view)
    if kind == "LIT":
        normals = model_view.to_3x3().inverted_safe().transposed()
        program.uniform_float("normal_matrix", normals * (-1 if mirrored else 1))
    elif kind == "BLANK":
        background = bpy.context.preferences.themes[0].view_3d.space.gradients.high_gradient
        # Without the copy, Blender converts the colour before it has read it, and gives black.
        program.uniform_float("background", background.copy().from_srgb_to_scene_linear())
    if part.texture is not None:
        program.uniform_sampler("image", part.texture)
        program.uniform_float("image_share", part.image_share)
        program.uniform_float("cutoff", 0.5 * part.cut_out)
    gpu.state.face_culling_set(("FRONT" if mirrored else "BACK") if culled else "NONE")
    part.batch.draw(program)
