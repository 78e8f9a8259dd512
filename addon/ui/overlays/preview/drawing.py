"""Meshes on the GPU, and how they are drawn over Blender's own picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import gpu
from mathutils import Matrix

from ....model.geometry import Indices
from .outlines import keep_outlines, object_numbers
from .shaders import Features, Sampling, shader

_BYTE_STEP = 1 / 255


class SlotBatch(NamedTuple):
    batch: gpu.types.GPUBatch
    one_sided: bool = False
    shell: bool = False  # one-sided and facing inward: a toon outline, or a room
    texture: gpu.types.GPUTexture | None = None
    image_weight: float = 0  # 0 where the texture only cuts holes
    cut_out: bool = False
    soft_edged: bool = False  # the texture's alpha blends, and does not only cut
    opacity: float = 1
    glows: bool = False
    glow_texture: gpu.types.GPUTexture | None = None
    sampling: Sampling = Sampling()
    lift: float = 0  # toward the viewer, as a share of the distance, so that lines show whole

    @property
    def see_through(self) -> bool:
        return self.shell or self.cut_out or self.blends

    @property
    def blends(self) -> bool:
        return self.soft_edged or self.opacity < 1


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
    keep_outlines(numbers, view)
    if solid and _erase_see_through(baked, unbaked, view):
        keep_outlines(numbers, view)
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.blend_set("ALPHA")
    parts = [(part, shown) for shown in baked for part in shown.surface.parts]
    opaque = [(part, shown) for part, shown in parts if part.opacity == 1]
    far_to_near = sorted(
        ((part, shown) for part, shown in parts if part.blends),
        key=lambda pair: (view.view_matrix @ pair[1].matrix.translation).z,
    )
    # A soft-edged part is in both passes, so that its opaque texels hide what is behind them.
    for blended, listed in ((False, opaque), (True, far_to_near)):
        gpu.state.depth_mask_set(not blended)
        for part, shown in listed:
            # Back faces show where Blender's own drawing shows them, but for those of shells.
            culled = (part.shell or shading.show_backface_culling) if solid else part.one_sided
            _draw_part(part, shown.surface.kind, shown.matrix, view, culled=culled, blended=blended)
    gpu.state.blend_set("NONE")
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_test_set("NONE")


def _draw_selection(instances: Sequence[Instance], view: Any) -> gpu.types.GPUTexture | None:
    """An image of the view with a number above 0 for each outlined object. None without any."""
    outlined = [each for each in instances if each.outlined]
    if not outlined:
        return None
    with object_numbers() as numbers:
        for number, each in enumerate(outlined, start=1):
            _set_plain_color((number, 0, 0), "NUMBER")
            for part in each.surface.parts:
                _draw_part(SlotBatch(part.batch), "NUMBER", each.matrix, view)
    return numbers


def _erase_see_through(baked: Sequence[Instance], unbaked: Sequence[Instance], view: Any) -> bool:
    """Take shells, panes and leaf cards out of Solid shading's picture, which has them whole.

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


def _set_plain_color(color: Sequence[float], kind: str = "PLAIN") -> None:
    program = shader(kind, Features(), Sampling())
    program.bind()
    program.uniform_float("plain_color", color)


def _draw_part(
    part: SlotBatch,
    kind: str,
    matrix: Matrix,
    view: Any,
    *,
    culled: bool = False,
    blended: bool = False,
) -> None:
    model_view = view.view_matrix @ matrix
    mirrored = model_view.is_negative
    if part.lift and view.is_perspective:
        model_view = Matrix.Scale(1 - part.lift, 4) @ model_view
    elif part.lift:
        model_view = Matrix.Translation((0, 0, part.lift * view.view_distance)) @ model_view
    textured, glow_textured = part.texture is not None, part.glow_texture is not None
    program = shader(kind, Features(textured, part.glows, glow_textured, blended), part.sampling)
    program.bind()
    program.uniform_float("model_view_projection", view.window_matrix @ model_view)
    if kind == "LIT":
        normals = model_view.to_3x3().inverted_safe().transposed()
        program.uniform_float("normal_matrix", normals * (-1 if mirrored else 1))
    if blended:
        program.uniform_float("opacity", part.opacity)
    if glow_textured:
        program.uniform_sampler("glow_image", part.glow_texture)
    if textured:
        least_alpha = _BYTE_STEP if blended else 1 - _BYTE_STEP if part.soft_edged else 0.5
        program.uniform_sampler("image", part.texture)
        program.uniform_float("image_weight", part.image_weight)
        program.uniform_float("cutoff", least_alpha * part.cut_out)
    gpu.state.face_culling_set(("FRONT" if mirrored else "BACK") if culled else "NONE")
    part.batch.draw(program)
