/* The world's light. Rays that escape find its even part. What stands out from that, such as the
 * sun in a photograph, would make them noisy, and becomes emitters instead. */
#ifndef VAO_WORLD_H
#define VAO_WORLD_H

#include "colors.h"

typedef struct {
    const float *image;
    uint32_t width, height;
    float ceiling; /* the most brightness that the even part has */
} vao_world;

/* A texel's light above the ceiling. */
typedef struct {
    vec3 direction, radiance;
    float solid_angle;
} vao_sky_patch;

vao_world vao_world_of(const vao_color *image);

/* The texel in a direction, of an image that is laid out as the world's is. */
size_t vao_texel_toward(uint32_t width, uint32_t height, vec3 direction);

vec3 vao_even_sky(const vao_world *world, vec3 direction);

static inline bool vao_texel_stands_out(const vao_world *world, size_t texel) {
    return brightness(vao_vector_at(world->image, texel)) > world->ceiling;
}

vao_sky_patch vao_sky_patch_of(const vao_world *world, size_t texel);

#endif
