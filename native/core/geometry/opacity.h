/* How much light a spot on a triangle stops. */
#ifndef VAO_OPACITY_H
#define VAO_OPACITY_H

#include "mesh.h"

#define VAO_NO_TEXEL SIZE_MAX

/* The index of an image's nearest texel, or VAO_NO_TEXEL where it is clipped. */
size_t vao_texel_at(uint32_t width, uint32_t height, const vao_wrap wraps[2], float s, float t);

/* `u` and `v` are the shares of the triangle's second and third corners. Returns 0 to 1. */
float vao_opacity(const vao_mesh *mesh, size_t triangle, float u, float v);
/* The same from the texture coordinates of three corners. */
float vao_opacity_between(const vao_alpha *alpha, const float *const uvs[3], float u, float v);

static inline bool vao_is_opaque(const vao_alpha *alpha) {
    return !alpha->image && alpha->factor >= 1;
}

/* Opaque, with an inside: a tracer need ask nothing more of a hit on it. */
static inline bool vao_is_plain(const vao_material *material) {
    return vao_is_opaque(&material->alpha) && !material->thin;
}

static inline bool vao_is_clear(const vao_alpha *alpha) {
    return alpha->factor == 0;
}

bool vao_mesh_is_opaque(const vao_mesh *mesh);
bool vao_mesh_is_plain(const vao_mesh *mesh);

#endif
