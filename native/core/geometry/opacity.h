/* How much light a spot on a triangle stops. */
#ifndef VAO_OPACITY_H
#define VAO_OPACITY_H

#include "stage.h"

#define VAO_NO_TEXEL SIZE_MAX

/* The index of an image's nearest texel, or VAO_NO_TEXEL where it is clipped. */
size_t vao_texel_at(uint32_t width, uint32_t height, const vao_wrap wraps[2], float s, float t);

/* `u` and `v` are the barycentric coordinates of the triangle's second and third corners. Returns 0
 * to 1. */
float vao_opacity(const vao_mesh *mesh, size_t triangle, float u, float v);
/* The same from the texture coordinates of three corners. */
float vao_opacity_between(const vao_alpha *alpha, const float *const uvs[3], float u, float v);

static inline bool vao_is_opaque(const vao_alpha *alpha) {
    return !alpha->image && alpha->factor >= 1;
}

/* Opaque, with an inside: a tracer need ask nothing more of a hit on it. */
static inline bool vao_is_plain(vao_material material) {
    return vao_is_opaque(&material.alpha) && !material.thin;
}

static inline uint8_t vao_flags_at(const vao_part *part, size_t triangle) {
    return part->shape->flags ? vao_flags_for(part->placement, part->shape->flags[triangle]) : 0;
}

/* A triangle's material as rays meet it, which is with the survey's verdicts applied. */
static inline vao_material vao_material_at(const vao_part *part, size_t triangle) {
    uint8_t flags = vao_flags_at(part, triangle);
    if (part->opaque || flags & VAO_OUTLINE) {
        return (vao_material){.alpha.factor = flags & VAO_OUTLINE ? 0 : 1};
    }
    vao_material material = *vao_material_of(part->placement->mesh, triangle);
    material.thin |= (flags & VAO_THIN) != 0;
    return material;
}

/* Whether the triangle colours the light that passes it. Rays of light meet it even if it is clear.
 */
static inline bool vao_tints_light(const vao_part *part, size_t triangle) {
    return part->placement->mesh->transmittance.slot_count > 0 &&
           !(vao_flags_at(part, triangle) & VAO_OUTLINE);
}

/* Whether that material is opaque, or plain, on all the part's triangles. */
bool vao_part_is_opaque(const vao_part *part);
bool vao_part_is_plain(const vao_part *part);

#endif
