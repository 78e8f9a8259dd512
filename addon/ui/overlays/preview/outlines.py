"""Keeps the preview off the pixels where Blender has drawn the selection's outlines.

Blender draws its overlays first, and Python can neither draw under them nor read them on the GPU.
So the outlines are found again as Blender finds them: where the selected object changes from one
pixel to the next. Where the faces of two selected objects coincide, it changes at random, and
Blender's outlines are speckles. So between two of them only a step in depth counts as an outline.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import gpu
from gpu_extras.batch import batch_for_shader

_LEAST_STEP = 0.05  # in depth, as a share of the distance from the viewer
_ROUNDING = 5e-7  # of a stored depth

_VERTEX = """
void main()
{
  /* Almost on the near plane. */
  gl_Position = vec4(corner, -0.99999, 1.0);
}
"""

_FRAGMENT = """
/* The number of the object, and its depth. */
vec2 texel_at(ivec2 offset)
{
  ivec2 pixel = ivec2(gl_FragCoord.xy) + offset;
  return texelFetch(numbers, clamp(pixel, ivec2(0, 0), textureSize(numbers, 0) - 1), 0).xy;
}

bool is_edge(ivec2 offset)
{
  vec2 here = texel_at(ivec2(0, 0));
  vec2 there = texel_at(offset);
  if (here.x == there.x || here.x == 0.0 || there.x == 0.0) {
    return here.x != there.x;
  }
  /* On one plane, however slanted, the depth changes as much beside the two as between them. */
  float between = there.y - here.y;
  float before = here.y - texel_at(-offset).y;
  float after = texel_at(offset + offset).y - there.y;
  float gap = min(abs(between), min(abs(between - before), abs(between - after)));
  return gap > least_gap.x + least_gap.y * (1.0 - here.y);
}

void main()
{
  bool edge = false;
  for (int offset = -reach; offset <= reach; offset++) {
    edge = edge || is_edge(ivec2(offset, 0)) || is_edge(ivec2(0, offset));
  }
  if (!edge) {
    discard;
  }
  result = vec4(0.0);
}
"""


@contextmanager
def object_numbers() -> Iterator[gpu.types.GPUTexture]:
    """Draw into a cleared image of the view's size, with a number in red and the depth in green."""
    numbers, depth = _textures(*gpu.state.viewport_get()[2:])
    target = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=numbers)
    with target.bind():
        target.clear(color=(0.0, 0.0, 0.0, 0.0), depth=1.0)
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("LESS_EQUAL")
        yield numbers


def keep_outlines(numbers: gpu.types.GPUTexture | None, view: bpy.types.RegionView3D) -> None:
    """Bring the view's depth to the front along the edges in `numbers`, so nothing draws there."""
    if numbers is None:
        return
    preferences = bpy.context.preferences
    thick = preferences.system.pixel_size > 1 or preferences.themes[0].view_3d.outline_width > 2
    program, whole_view = _edge_pass()
    program.bind()
    program.uniform_sampler("numbers", numbers)
    # In perspective, 1 less the stored depth falls as the distance grows. Otherwise it is linear.
    flat = _LEAST_STEP * view.view_distance * abs(view.window_matrix[2][2]) / 2
    program.uniform_float(
        "least_gap", (_ROUNDING, _LEAST_STEP) if view.is_perspective else (flat, 0)
    )
    program.uniform_int("reach", 2 if thick else 1)
    gpu.state.color_mask_set(False, False, False, False)
    gpu.state.depth_test_set("ALWAYS")
    gpu.state.face_culling_set("NONE")
    whole_view.draw(program)
    gpu.state.color_mask_set(True, True, True, True)


def free_textures() -> None:
    _textures.cache_clear()


@functools.lru_cache(maxsize=4)  # for as many viewports
def _textures(width: int, height: int) -> tuple[gpu.types.GPUTexture, gpu.types.GPUTexture]:
    return (
        gpu.types.GPUTexture((width, height), format="RG32F"),
        gpu.types.GPUTexture((width, height), format="DEPTH_COMPONENT32F"),
    )


@functools.cache
def _edge_pass() -> tuple[gpu.types.GPUShader, gpu.types.GPUBatch]:
    info = gpu.types.GPUShaderCreateInfo()
    info.vertex_in(0, "VEC2", "corner")
    info.sampler(0, "FLOAT_2D", "numbers")
    info.push_constant("VEC2", "least_gap")
    info.push_constant("INT", "reach")
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    program = gpu.shader.create_from_info(info)
    return program, batch_for_shader(program, "TRIS", {"corner": [(-1, -1), (3, -1), (-1, 3)]})
