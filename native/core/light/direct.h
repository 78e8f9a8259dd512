/* The light that comes straight from the emitters, by one fan of shadow rays. */
#ifndef VAO_DIRECT_H
#define VAO_DIRECT_H

#include "emitter_tree.h"
#include "trace/tracer.h"

typedef struct {
    vec3 light;
    vec3 variance;  /* the variance of that estimate */
    vec3 slopes[3]; /* how each channel changes as the normal tilts */
} vao_estimate;

typedef struct {
    vao_estimate sharp, soft; /* by the emitters' `soft` */
} vao_direct;

/* `bits` are random. */
vao_direct vao_direct_light(const vao_tracer *tracer, const vao_emitter_forest *forest,
                            const vao_receiver *receiver, uint32_t bits);

typedef struct {
    float share;    /* of the emitters' light that nothing blocks; 1 if they would give none */
    float variance; /* of that estimate */
    float cosine;   /* the mean at which that light meets the surface; 0 if there is none */
} vao_visibility;

vao_visibility vao_lamp_visibility(const vao_tracer *tracer, const vao_emitter_forest *forest,
                                   const vao_receiver *receiver, uint32_t bits);

static inline vec3 vao_all_direct(vao_direct direct) {
    return add(direct.sharp.light, direct.soft.light);
}

/* Adds the slopes of the light that one ray brings to a surface that faces it. */
static inline void vao_add_slopes(vao_estimate *sum, vec3 direction, vec3 light) {
    sum->slopes[0] = along(sum->slopes[0], direction, light.x);
    sum->slopes[1] = along(sum->slopes[1], direction, light.y);
    sum->slopes[2] = along(sum->slopes[2], direction, light.z);
}

#endif
