"""Meshes on the GPU, and how they are drawn over Blender's own picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import gpu
from mathutils import Matrix

from ...arrays.geometry import Floats, Indices
from .shaders import shader


class Part(NamedTuple):
    batch: gpu.types.GPUBatch
    one_sided: bool = False
    shell: bool = False  # one-sided and facing inward: a toon outline, or a room
    texture: gpu.types.GPUTexture | None = None
    image_share: float = 0  # 0 where the texture only cuts holes
    cut_out: bool = False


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
    if shading.type == "SOLID" and not shading.show_backface_culling:
        _open_shells(baked, bare, view, shading)
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.blend_set("ALPHA")
    for shown in baked:
        _draw_parts(shown, shown.surface.parts, shown.surface.kind, view, shading)
    gpu.state.blend_set("NONE")
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _open_shells(baked: Sequence[Shown], bare: Sequence[Shown], view: Any, shading: Any) -> None:
    """Solid shading draws a shell from outside too, so its depth would hide the model within."""
    gpu.state.color_mask_set(False, False, False, False)
    gpu.state.depth_test_set("ALWAYS")
    for shown in baked:
        shells = [Part(part.batch, shell=True) for part in shown.surface.parts if part.shell]
        if shells and shown.surface.kind != "VEIL":
            _draw_parts(shown, shells, "ERASE", view, shading)
    gpu.state.depth_test_set("LESS_EQUAL")
    for shown in bare:
        _draw_parts(shown, shown.surface.parts, "FLAT", view, shading)
    gpu.state.color_mask_set(True, True, True, True)


def _draw_parts(shown: Shown, parts: Sequence[Part], kind: str, view: Any, shading: Any) -> None:
    """Leave out the back faces and the holes that Blender's own drawing leaves out."""
    solid = shading.type == "SOLID"
    shows_holes = not solid or shading.color_type == "TEXTURE"
    model_view = view.view_matrix @ shown.matrix
    mirrored = model_view.is_negative
    for part in parts:
        program = shader(kind, textured=part.texture is not None)
        program.bind()
        program.uniform_float("model_view_projection", view.window_matrix @ model_view)
        if kind == "LIT":
            normals = model_view.to_3x3().inverted_safe().transposed()
            program.uniform_float("normal_matrix", normals * (-1 if mirrored else 1))
        if part.texture is not None:
            program.uniform_sampler("image", part.texture)
            program.uniform_float("image_share", part.image_share)
            program.uniform_float("cutoff", 0.5 * (part.cut_out and shows_holes))
        culled = (part.shell or shading.show_backface_culling) if solid else part.one_sided
        gpu.state.face_culling_set(("FRONT" if mirrored else "BACK") if culled else "NONE")
        part.batch.draw(program)
