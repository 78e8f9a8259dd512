#include "coloring.h"

#include "opacity.h"

static float interpolated(const float *values, size_t stride, const uint32_t corners[3], float u,
                          float v) {
    float first = values[stride * corners[0]];
    return first + u * (values[stride * corners[1]] - first) +
           v * (values[stride * corners[2]] - first);
}

static vec3 texel_of(const vao_color *color, size_t texel) {
    if (!color->levels) {
        return vao_vector_at(color->image, texel);
    }
    vec3 sum = {0};
    for (size_t channel = 0; channel < 3; channel++) {
        sum = add(sum,
                  vao_vector_at(color->image, 256 * channel + color->levels[3 * texel + channel]));
    }
    return sum;
}

static vec3 nearest(const vao_color *color, float s, float t) {
    const size_t texel = vao_texel_at(color->width, color->height, color->wraps, s, t);
    return texel == VAO_NO_TEXEL ? (vec3){0} : texel_of(color, texel);
}

static vec3 looked_up(const vao_color *color, float s, float t) {
    const float width = (float)color->width;
    const float height = (float)color->height;
    const float x = s * width - 0.5F;
    const float y = t * height - 0.5F;
    if (!color->smooth || !(fabsf(x) + fabsf(y) < 0x1p22F)) {
        return nearest(color, s, t);
    }
    const float left = floorf(x);
    const float bottom = floorf(y);
    vec3 rows[2];
    for (int row = 0; row < 2; row++) {
        const float middle = (bottom + (float)row + 0.5F) / height;
        const vec3 first = nearest(color, (left + 0.5F) / width, middle);
        rows[row] =
            along(first, subtract(nearest(color, (left + 1.5F) / width, middle), first), x - left);
    }
    return along(rows[0], subtract(rows[1], rows[0]), y - bottom);
}

vec3 vao_color_at(const vao_coloring *coloring, const vao_mesh *mesh, size_t triangle, float u,
                  float v) {
    const uint32_t *corners = &mesh->triangles[3 * triangle];
    const vao_color *color = &coloring->slots[coloring->triangle_slots[triangle]];
    vec3 found = vao_is_plain_color(color)
                     ? texel_of(color, 0)
                     : looked_up(color, interpolated(coloring->uvs, 2, corners, u, v),
                                 interpolated(coloring->uvs + 1, 2, corners, u, v));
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
