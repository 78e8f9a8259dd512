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

size_t vao_texel_at(uint32_t width, uint32_t height, const vao_wrap wraps[2], float s, float t) {
    if ((wraps[0] == VAO_WRAP_CLIP && s != clamp01(s)) ||
        (wraps[1] == VAO_WRAP_CLIP && t != clamp01(t))) {
        return VAO_NO_TEXEL;
    }
    size_t column = (size_t)(wrapped(s, wraps[0]) * (float)width);
    size_t row = (size_t)(wrapped(t, wraps[1]) * (float)height);
    return fewer(row, height - 1) * width + fewer(column, width - 1);
}

static float texel(const vao_alpha *alpha, float s, float t) {
    size_t index = vao_texel_at(alpha->width, alpha->height, alpha->wraps, s, t);
    return index == VAO_NO_TEXEL ? 0 : (float)alpha->image[index] / 255;
}

float vao_opacity_between(const vao_alpha *alpha, const float *const uvs[3], float u, float v) {
    float opacity = alpha->factor;
    if (alpha->image) {
        const float *a = uvs[0];
        opacity *= texel(alpha, a[0] + u * (uvs[1][0] - a[0]) + v * (uvs[2][0] - a[0]),
                         a[1] + u * (uvs[1][1] - a[1]) + v * (uvs[2][1] - a[1]));
    }
    return clamp01(opacity);
}

float vao_opacity(const vao_mesh *mesh, size_t triangle, float u, float v) {
    const vao_alpha *alpha = &vao_material_of(mesh, triangle)->alpha;
    const float *uvs[3] = {0};
    for (size_t k = 0; alpha->image && k < 3; k++) {
        uvs[k] = &mesh->uvs[2 * (size_t)mesh->triangles[3 * triangle + k]];
    }
    return vao_opacity_between(alpha, uvs, u, v);
}

bool vao_part_is_opaque(const vao_part *part) {
    const vao_mesh *mesh = part->placement->mesh;
    bool opaque = !(vao_flags_for(part->placement, part->shape->any_flags) & VAO_OUTLINE);
    for (size_t i = 0; !part->opaque && i < mesh->material_count; i++) {
        opaque &= vao_is_opaque(&mesh->materials[i].alpha);
    }
    return opaque;
}

bool vao_part_is_plain(const vao_part *part) {
    const vao_mesh *mesh = part->placement->mesh;
    bool thin = part->shape->any_flags & VAO_THIN;
    for (size_t i = 0; i < mesh->material_count; i++) {
        thin |= mesh->materials[i].thin;
    }
    return (part->opaque || !thin) && vao_part_is_opaque(part);
}
