/* Aims one shadow ray from a receiver at one emitter. */
#ifndef VAO_SHADOW_RAYS_H
#define VAO_SHADOW_RAYS_H

#include "emitters.h"
#include "receiver.h"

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

/* The factor that a lamp's profile puts on the light that leaves it in a direction. */
vec3 vao_profile_toward(const vao_emitter *emitter, vec3 direction);

/* The factor that a lamp's falloff puts on the law of inverse squares. */
float vao_falloff_at(const vao_emitter *emitter, const vao_receiver *receiver, float distance);

#endif
