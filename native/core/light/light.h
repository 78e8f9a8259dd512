/* The lighting of one stage, ready to be measured from any point of a baked part. */
#ifndef VAO_LIGHT_H
#define VAO_LIGHT_H

#include "cache.h"

typedef struct {
    const vao_tracer *tracer;
    vao_world world;
    vao_emitter_forest forest;
    vao_cache cache; /* holds all bounces but the last; empty if there are none */
    uint32_t seed;
} vao_light;

/* Null on failure. */
const vao_light *vao_light_prepare(vao_task *task, const vao_tracer *tracer,
                                   const vao_options *options);

/* The light along each ray of a fan from the receiver, apart from that of the emitters. `sight` and
 * `bits` are as for `vao_find_landings`. */
void vao_gather(const vao_light *light, const vao_receiver *receiver, const vao_fan *fan,
                const vao_sight *sight, uint32_t bits, vec3 lights[VAO_FAN]);

#endif
