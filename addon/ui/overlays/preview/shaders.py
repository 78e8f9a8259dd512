"""The preview's shaders, for every graphics back end. They read and write linear colour."""

from __future__ import annotations

import functools
from typing import NamedTuple

import gpu

from ....model.geometry import Wrap


class Sampling(NamedTuple):
    """The shader does this itself, since Python cannot set a texture's sampler in Blender 4."""

    wraps: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)
    is_closest: bool = False


class Features(NamedTuple):
    """Each that is true is defined in the shader, in capitals."""

    textured: bool = False
    glows: bool = False
    glow_textured: bool = False
    blended: bool = False


_VERTEX = """
void main()
{
  gl_Position = model_view_projection * vec4(position, 1.0);
#ifdef ERASE
  /* On the far plane. Metal lets a fragment write its depth only after a declaration that the
   * Python API of Blender 4.2 lacks. */
  gl_Position.z = gl_Position.w;
#else
  /* Just in front of the surface that Blender has drawn. */
  gl_Position.z -= 2e-6 * gl_Position.w;
#endif
  shaded_color = shaded;
#ifdef LIT
  base_color = base;
  view_normal = normal_matrix * normal;
#endif
#ifdef GLOWS
  glow_color = glow;
#endif
#ifdef HAS_UV
  image_uv = uv;
#endif
}
"""

_FRAGMENT = """
/* Blender puts overlays on the screen with a gamma of 2.2, which is lighter in the dark than the
 * sRGB of a render or an engine. This gives the colour that then appears as sRGB would show it. */
vec3 for_overlay(vec3 color)
{
  color = max(color, 0.0);
  vec3 curve = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
  return pow(mix(12.92 * color, curve, step(0.0031308, color)), vec3(2.2));
}

#ifdef HAS_UV
/* The sampler repeats, so the other modes stay half a texel inside the image. */
float wrapped(float at, int mode, float texels)
{
  float inside = (mode == WRAP_MIRROR) ? 1.0 - abs(mod(at, 2.0) - 1.0) : at;
  return (mode == WRAP_REPEAT) ? at : clamp(inside, 0.5 / texels, 1.0 - 0.5 / texels);
}

vec4 look_up(sampler2D picture, vec2 at)
{
  vec2 size = vec2(textureSize(picture, 0));
  at = vec2(wrapped(at.x, WRAP_ALONG_U, size.x), wrapped(at.y, WRAP_ALONG_V, size.y));
#ifdef CLOSEST
  return textureLod(picture, (floor(at * size) + 0.5) / size, 0.0);
#else
  return texture(picture, at);
#endif
}
#endif

void main()
{
  vec3 color = shaded_color;
  float alpha = 1.0;
#ifdef LIT
  /* The bake dims the ambient light alone. A key light shines over the viewer's left shoulder. */
  vec3 facing = normalize(gl_FrontFacing ? view_normal : -view_normal);
  float direct = max(dot(facing, vec3(-0.48, 0.64, 0.6)), 0.0);
  color = 0.55 * color + 0.45 * direct * base_color;
#endif
#ifdef TEXTURED
  vec4 texel = look_up(image, image_uv);
  if (texel.a < cutoff) {
    discard;
  }
  color *= mix(vec3(1.0), texel.rgb, image_weight);
  alpha = (cutoff > 0.0) ? texel.a : 1.0;
#endif
#ifdef GLOWS
#ifdef GLOW_TEXTURED
  color += glow_color * look_up(glow_image, image_uv).rgb;
#else
  color += glow_color;
#endif
  /* As in a file, a colour above 1 keeps its hue. */
  color /= max(max(color.r, color.g), max(color.b, 1.0));
#endif
#ifdef PLAIN
  result = vec4(plain_color, 1.0);
#elif defined(NUMBER)
  result = vec4(plain_color.x, gl_FragCoord.z, 0.0, 1.0);
#elif defined(DARKEN)
  result = vec4(0.0, 0.0, 0.0, 1.0 - dot(color, vec3(1.0 / 3.0)));
#elif defined(BLENDED)
  result = vec4(for_overlay(color), alpha * opacity);
#else
  result = vec4(for_overlay(color), 1.0);
#endif
}
"""


@functools.cache
def shader(kind: str, features: Features, sampling: Sampling) -> gpu.types.GPUShader:
    """FLAT and LIT cover Blender's drawing and DARKEN darkens it.

    PLAIN draws in one colour, NUMBER draws its red with the depth, and ERASE clears the depth.
    """
    info = gpu.types.GPUShaderCreateInfo()
    for name, is_on in {kind: True, "CLOSEST": sampling.is_closest, **features._asdict()}.items():
        if is_on:
            info.define(name.upper(), "1")
    varying = gpu.types.GPUStageInterfaceInfo("vertex_ao_preview")
    inputs = [("VEC3", "position"), ("VEC3", "shaded")]
    info.push_constant("MAT4", "model_view_projection")
    varying.smooth("VEC3", "shaded_color")
    if kind == "LIT":
        info.push_constant("MAT3", "normal_matrix")
        inputs += [("VEC3", "base"), ("VEC3", "normal")]
        varying.smooth("VEC3", "base_color")
        varying.smooth("VEC3", "view_normal")
    if kind in {"PLAIN", "NUMBER"}:
        info.push_constant("VEC3", "plain_color")
    if features.blended:
        info.push_constant("FLOAT", "opacity")
    if features.glows:
        inputs += [("VEC3", "glow")]
        varying.smooth("VEC3", "glow_color")
    if features.textured:
        info.push_constant("FLOAT", "cutoff")
        info.push_constant("FLOAT", "image_weight")
        info.sampler(0, "FLOAT_2D", "image")
    if features.glow_textured:
        info.sampler(1, "FLOAT_2D", "glow_image")
    if features.textured or features.glow_textured:
        info.define("HAS_UV", "1")
        along_u, along_v = sampling.wraps
        for name, mode in {"ALONG_U": along_u, "ALONG_V": along_v, **Wrap.__members__}.items():
            info.define(f"WRAP_{name}", str(mode.value))
        inputs += [("VEC2", "uv")]
        varying.smooth("VEC2", "image_uv")
    for slot, attribute in enumerate(inputs):
        info.vertex_in(slot, *attribute)
    info.vertex_out(varying)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)
