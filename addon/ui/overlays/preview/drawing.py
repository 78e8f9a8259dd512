"""Meshes on the GPU, and how they are drawn over Blender's own picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import gpu
from mathutils import Matrix

from ....model.geometry import Indices
from .outlines import keep_outlines, object_numbers
from .shaders import shader


class SlotBatch(NamedTuple):
    batch: gpu.types.GPUBatch
    one_sided: bool = False
    shell: bool = False  # one-sided and facing inward: a toon outline, or a room
    texture: gpu.types.GPUTexture | None = None
    image_weight: float = 0  # 0 where the texture only cuts holes
    cut_out: bool = False
    lift: float = 0  # toward the viewer, as a share of the distance, so that lines show whole

    @property
    def see_through(self) -> bool:
        return self.shell or self.cut_out


class Drawable(NamedTuple):
    parts: list[SlotBatch]
    kind: str  # of shader


class Instance(NamedTuple):
    surface: Drawable
    matrix: Matrix
    owner: int  # session_uid of the object, or of the one that instances it
    outlined: bool  # selected in Object Mode


def batch(vertices: gpu.types.GPUVertBuf, triangles: Indices) -> gpu.types.GPUBatch:
    indices = gpu.types.GPUIndexBuf(type="TRIS", seq=triangles)
    return gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=indices)


def draw(baked: Sequence[Instance], unbaked: Sequence[Instance], view: Any, space: Any) -> None:
    shading, solid = space.shading, space.shading.type == "SOLID"
    gpu.state.depth_mask_set(True)
    numbers = None
    if baked and space.overlay.show_overlays and space.overlay.show_outline_selected:
        numbers = _draw_selection([*baked, *unbaked], view)
    keep_outlines(numbers)
    if solid and _erase_see_through(baked, unbaked, view):
        keep_outlines(numbers)
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.blend_set("ALPHA")
    for shown in baked:
        for part in shown.surface.parts:
            # Back faces show where Blender's own drawing shows them, but for those of shells.
            culled = (part.shell or shading.show_backface_culling) if solid else part.one_sided
            _draw_part(part, shown.surface.kind, shown.matrix, view, culled=culled)
    gpu.state.blend_set("NONE")
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _draw_selection(instances: Sequence[Instance], view: Any) -> gpu.types.GPUTexture | None:
    """An image of the view with a number above 0 for each outlined object. None without any."""
    outlined = [each for each in instances if each.outlined]
    if not outlined:
        return None
    with object_numbers() as numbers:
        for number, each in enumerate(outlined, start=1):
            _set_plain_color((number, 0, 0))
            for part in each.surface.parts:
                _draw_part(SlotBatch(part.batch), "PLAIN", each.matrix, view)
    return numbers


def _erase_see_through(baked: Sequence[Instance], unbaked: Sequence[Instance], view: Any) -> bool:
    """Take shells and leaf cards out of Solid shading's picture, which has them whole.

    Erasing their depth erases that of whatever is in front of them too, so `unbaked` puts it back.
    Returns whether there were any.
    """
    whole = [
        (SlotBatch(part.batch), shown.matrix)
        for shown in baked
        for part in shown.surface.parts
        if part.see_through and shown.surface.kind != "DARKEN"
    ]
    if not whole:
        return False
    background = bpy.context.preferences.themes[0].view_3d.space.gradients.high_gradient
    # Without the copy, Blender converts the colour before it has read it, and gives black.
    _set_plain_color(background.copy().from_srgb_to_scene_linear())
    gpu.state.depth_test_set("LESS_EQUAL")
    for part, matrix in whole:
        _draw_part(part, "PLAIN", matrix, view)
    gpu.state.color_mask_set(False, False, False, False)
    gpu.state.depth_test_set("ALWAYS")
    for part, matrix in whole:
        _draw_part(part, "ERASE", matrix, view)
    gpu.state.depth_test_set("LESS_EQUAL")
    for shown in unbaked:
        _draw_part(shown.surface.parts[0], "FLAT", shown.matrix, view)
    gpu.state.color_mask_set(True, True, True, True)
    return True


def _set_plain_color(color: Sequence[float]) -> None:
    program = shader("PLAIN", textured=False)
    program.bind()
    program.uniform_float("plain_color", color)


def _draw_part(
    part: SlotBatch, kind: str, matrix: Matrix, view: Any, *, culled: bool = False
) -> None:
    model_view = view.view_matrix @ matrix
    mirrored = model_view.is_negative
    if part.lift and view.is_perspective:
        model_view = Matrix.Scale(1 - part.lift, 4) @ model_view
    elif part.lift:
        model_view = Matrix.Translation((0, 0, part.lift * view.view_distance)) @ model_view
    program = shader(kind, textured=part.texture is not None)
    program.bind()
    program.uniform_float("model_view_projection", view.window_matrix @ model_view)
    if kind == "LIT":
        normals = model_view.to_3x3().inverted_safe().transposed()
        program.uniform_float("normal_matrix", normals * (-1 if mirrored else 1))
    if part.texture is not None:
        program.uniform_sampler("image", part.texture)
        program.uniform_float("image_weight", part.image_weight)
        program.uniform_float("cutoff", 0.5 * part.cut_out)
    gpu.state.face_culling_set(("FRONT" if mirrored else "BACK") if culled else "NONE")
    part.batch.draw(program)
