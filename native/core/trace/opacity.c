#include "opacity.h"

#include "base/vector.h"

/* Folds a coordinate into [0, 1]. Anything that is not finite becomes an end of it. */
static float wrapped(float coordinate, vao_wrap wrap) {
    if (wrap == VAO_WRAP_REPEAT) {
        coordinate -= floorf(coordinate);
    } else if (wrap == VAO_WRAP_MIRROR) {
        coordinate = 1 - fabsf(coordinate - 2 * floorf(coordinate / 2) - 1);
    }
    return clamp01(coordinate);
}

static float texel(const vao_alpha *alpha, float s, float t) {
    if ((alpha->wraps[0] == VAO_WRAP_CLIP && s != clamp01(s)) ||
        (alpha->wraps[1] == VAO_WRAP_CLIP && t != clamp01(t))) {
        return 0;
    }
    size_t column = (size_t)(wrapped(s, alpha->wraps[0]) * (float)alpha->width);
    size_t row = (size_t)(wrapped(t, alpha->wraps[1]) * (float)alpha->height);
    size_t index = fewer(row, alpha->height - 1) * alpha->width + fewer(column, alpha->width - 1);
    return (float)alpha->image[index] / 255;
}

float vao_opacity(const vao_mesh *mesh, size_t triangle, float u, float v) {
    if (mesh->alpha_count == 0) {
        return 1;
    }
    const vao_alpha *alpha = &mesh->alphas[mesh->triangle_alphas[triangle]];
    float opacity = alpha->factor;
    if (alpha->image) {
        const float *a = &mesh->uvs[2 * (size_t)mesh->triangles[3 * triangle]];
        const float *b = &mesh->uvs[2 * (size_t)mesh->triangles[3 * triangle + 1]];
        const float *c = &mesh->uvs[2 * (size_t)mesh->triangles[3 * triangle + 2]];
        opacity *= texel(alpha, a[0] + u * (b[0] - a[0]) + v * (c[0] - a[0]),
                         a[1] + u * (b[1] - a[1]) + v * (c[1] - a[1]));
    }
    return clamp01(opacity);
}
