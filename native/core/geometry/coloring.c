#include "coloring.h"

#include "opacity.h"

static float interpolated(const float *values, size_t stride, const uint32_t corners[3], float u,
                          float v) {
    float first = values[stride * corners[0]];
    return first + u * (values[stride * corners[1]] - first) +
           v * (values[stride * corners[2]] - first);
}

vec3 vao_color_at(const vao_coloring *coloring, const vao_mesh *mesh, size_t triangle, float u,
                  float v) {
    const uint32_t *corners = &mesh->triangles[3 * triangle];
    const vao_color *color = &coloring->slots[coloring->triangle_slots[triangle]];
    size_t texel = 0;
    if (color->width > 1 || color->height > 1) {
        texel = vao_texel_at(color->width, color->height, color->wraps,
                             interpolated(coloring->uvs, 2, corners, u, v),
                             interpolated(coloring->uvs + 1, 2, corners, u, v));
    }
    vec3 found = texel == VAO_NO_TEXEL ? (vec3){0} : vao_vector_at(color->image, texel);
    const float *tints = coloring->tints;
    return tints ? tinted(found, (vec3){interpolated(tints, 3, corners, u, v),
                                        interpolated(tints + 1, 3, corners, u, v),
                                        interpolated(tints + 2, 3, corners, u, v)})
                 : found;
}

vec3 vao_fraction_at(const vao_coloring *coloring, float plain, const vao_mesh *mesh,
                     size_t triangle, float u, float v) {
    if (coloring->slot_count == 0) {
        return (vec3){plain, plain, plain};
    }
    vec3 color = vao_color_at(coloring, mesh, triangle, u, v);
    return (vec3){clamp01(color.x), clamp01(color.y), clamp01(color.z)};
}
