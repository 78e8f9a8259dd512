"""The two shaders of a view. They follow native/core/viewpoint/raster_draw.h and raster_vote.h.

A capture holds, for each texel, the height toward the eye of the nearest surface and its family.
Lengths are in texels from the frame's centre. A `frame` is that centre and the texel's size.
"""

from __future__ import annotations

import gpu

from ....model.geometry import Wrap

ROW = 4096  # width of a texture that holds a plain list
INSTANCE_TEXELS = 5
DEPTH_RANGE = 64  # in half frames, to either side of the centre

_SHARED = f"""
#define FETCH(list, index) texelFetch(list, ivec2((index) % {ROW}, (index) / {ROW}), 0)
#define IN_VIEW(vector) vec3(dot(right, vector), dot(up, vector), dot(toward, vector))
"""

# Older Blenders cannot declare that a shader writes depth, which Metal insists on. So what lies
# beyond the depth range is clamped by a second draw, flat on the near plane.
_CAPTURE_VERTEX = f"""
void main()
{{
  int first = {INSTANCE_TEXELS} * (first_instance + gl_InstanceID);
  vec4 local = vec4(corner, 1.0);
  vec3 staged = vec3(dot(FETCH(instances, first), local),
                     dot(FETCH(instances, first + 1), local),
                     dot(FETCH(instances, first + 2), local));
  vec3 place = IN_VIEW((staged - frame.xyz) / frame.w);
  vec4 family_and_dither = FETCH(instances, first + 4);
  height = place.z;
  family = family_and_dither.x;
#ifdef ALPHA_TEST
  uv = alpha_corner.xy;
  int pattern = int(alpha_corner.z + family_and_dither.y) % textureSize(thresholds, 0).x;
  threshold = texelFetch(thresholds, ivec2(pattern, axis), 0).x;
#endif
  float depth = beyond != 0 ? -0.99999 : -place.z / (half_side * {DEPTH_RANGE}.0);
  gl_Position = vec4(place.xy / half_side, depth, 1.0);
}}
"""

_CAPTURE_FRAGMENT = f"""
float wrapped(float coordinate, int wrap)
{{
  if (wrap == {Wrap.REPEAT:d}) {{
    return fract(coordinate);
  }}
  if (wrap == {Wrap.MIRROR:d}) {{
    return 1.0 - abs(2.0 * fract(coordinate / 2.0) - 1.0);
  }}
  return clamp(coordinate, 0.0, 1.0);
}}

void main()
{{
  bool absent = beyond != 0 && height < half_side * {DEPTH_RANGE - 1}.0;
#ifdef PEELED
  absent = absent || texelFetch(nearest, ivec2(gl_FragCoord.xy), 0).y == family;
#endif
#ifdef ALPHA_TEST
  vec2 within = vec2(wrapped(uv.x, wraps.x), wrapped(uv.y, wraps.y));
  ivec2 size = textureSize(alpha_image, 0);
  ivec2 texel = clamp(ivec2(within * vec2(size)), ivec2(0, 0), size - 1);
  absent = absent || factor * texelFetch(alpha_image, texel, 0).x <= threshold ||
           (wraps.x == {Wrap.CLIP:d} && within.x != uv.x) ||
           (wraps.y == {Wrap.CLIP:d} && within.y != uv.y);
#endif
  if (absent) {{
    discard;
  }}
  surface = vec4(height, family, 0.0, 0.0);
}}
"""

_VOTE_VERTEX = f"""
void main()
{{
  int row = corner.y == 0.0 ? points.x / {ROW} : (points.y - 1) / {ROW} + 1;
  float share = float(row) / float(textureSize(positions, 0).y);
  gl_Position = vec4(2.0 * vec2(corner.x, share) - 1.0, 0.0, 1.0);
}}
"""

_VOTE_FRAGMENT = f"""
ivec2 texel_of(vec3 place)
{{
  float side = float(textureSize(nearest, 0).x);
  return ivec2(clamp(place.xy + 0.5 * side, 0.0, side - 1.0));
}}

vec3 sample_of(ivec2 at, vec4 frame, float least_lift)
{{
  vec3 normal = texelFetch(normals, at, 0).xyz;
  vec3 vector = (texelFetch(positions, at, 0).xyz - frame.xyz) / frame.w +
             texelFetch(insets, at, 0).xyz + least_lift * normal;
  vec3 place = IN_VIEW(vector);
  vec3 slope = IN_VIEW(normal);
  vec2 shift = vec2(texel_of(place)) + 0.5 - 0.5 * float(textureSize(nearest, 0).x) - place.xy;
  return dot(shift, slope.xy) < 0.0 ? place + 0.5 * (abs(slope.x) + abs(slope.y)) * slope : place;
}}

void main()
{{
  ivec2 at = ivec2(gl_FragCoord.xy);
  int point = at.y * {ROW} + at.x;
  bool votes = point >= points.x && point < points.y &&
               dot(toward, texelFetch(normals, at, 0).xyz) > min_cosine;
  bool seen = votes && !(ground != 0 && toward.z < 0.0);
  if (seen && common_frame.w > 0.0) {{
    vec3 place = sample_of(at, common_frame, least_lifts.x);
    vec2 first = texelFetch(nearest, texel_of(place), 0).xy;
    bool same_family = first.y != 0.0 && first.y == texelFetch(positions, at, 0).w;
    seen = (same_family ? texelFetch(second_nearest, texel_of(place), 0).x : first.x) <= place.z;
  }}
  if (seen && own_frame.w > 0.0) {{
    vec3 place = sample_of(at, own_frame, least_lifts.y);
    seen = texelFetch(own, texel_of(place), 0).x <= place.z;
  }}
  tally = vec4(seen ? 1.0 : 0.0, votes ? 1.0 : 0.0, 0.0, 0.0);
}}
"""


def capture_shader(*, alpha_test: bool, peeled: bool) -> gpu.types.GPUShader:
    """`peeled` leaves out, at each texel, the family that the capture `nearest` has there."""
    info = gpu.types.GPUShaderCreateInfo()
    between = gpu.types.GPUStageInterfaceInfo("vertex_ao_capture")
    between.smooth("FLOAT", "height")
    between.flat("FLOAT", "family")
    info.vertex_in(0, "VEC3", "corner")
    info.fragment_out(0, "VEC4", "surface")
    constants = {"frame": "VEC4", "half_side": "FLOAT", "first_instance": "INT", "beyond": "INT"}
    samplers = ["instances"]
    if alpha_test:
        info.define("ALPHA_TEST", "1")
        info.vertex_in(1, "VEC3", "alpha_corner")
        between.smooth("VEC2", "uv")
        between.flat("FLOAT", "threshold")
        constants |= {"axis": "INT", "wraps": "IVEC2", "factor": "FLOAT"}
        samplers += ["thresholds", "alpha_image"]
    if peeled:
        info.define("PEELED", "1")
        samplers += ["nearest"]
    info.vertex_out(between)
    return _compiled(info, constants, samplers, _CAPTURE_VERTEX, _CAPTURE_FRAGMENT)


def vote_shader() -> gpu.types.GPUShader:
    """Has a fragment for each point, which adds whether the view sees it and whether it votes."""
    info = gpu.types.GPUShaderCreateInfo()
    info.vertex_in(0, "VEC2", "corner")
    info.fragment_out(0, "VEC4", "tally")
    constants = {"common_frame": "VEC4", "own_frame": "VEC4", "least_lifts": "VEC2"}
    constants |= {"points": "IVEC2", "min_cosine": "FLOAT", "ground": "INT"}
    samplers = ["positions", "normals", "insets", "nearest", "second_nearest", "own"]
    return _compiled(info, constants, samplers, _VOTE_VERTEX, _VOTE_FRAGMENT)


def _compiled(
    info: gpu.types.GPUShaderCreateInfo,
    constants: dict[str, str],
    samplers: list[str],
    vertex: str,
    fragment: str,
) -> gpu.types.GPUShader:
    for name, kind in (dict.fromkeys(("right", "up", "toward"), "VEC3") | constants).items():
        info.push_constant(kind, name)
    for slot, name in enumerate(samplers):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_source(_SHARED + vertex)
    info.fragment_source(_SHARED + fragment)
    return gpu.shader.create_from_info(info)
