/* Aims one shadow ray from a receiver at one emitter. */
#ifndef VAO_SHADOW_RAYS_H
#define VAO_SHADOW_RAYS_H

#include "emitters.h"

/* A spot that is being lit. */
typedef struct {
    const vao_part *viewer; /* the baked part that is being lit, which decides what casts */
    vec3 origin;
    vec3 facing; /* the geometric normal */
    vec3 normal; /* the shading normal */
} vao_receiver;

typedef struct {
    vec3 direction;
    float distance;
    /* This times the cosine at the receiver estimates all the light that the emitter gives
     * there. */
    vec3 light;
} vao_shadow_ray;

/* `u` and `v` are from 0 to 1, and choose the point on the emitter. */
vao_shadow_ray vao_aim_at(const vao_emitter *emitter, const vao_receiver *receiver, float u,
                          float v);

#endif
