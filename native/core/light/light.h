/* The lighting of one stage, ready to be measured from any point of a baked part. */
#ifndef VAO_LIGHT_H
#define VAO_LIGHT_H

#include "cache.h"
#include "direct.h"
#include "guide.h"

typedef struct {
    const vao_tracer *tracer;
    const vao_directions *sequence; /* cosine-weighted fans */
    vao_world world;
    vao_emitters distant, local;
    vao_emitter_forest forest;
    vao_cache cache; /* holds all bounces but the last; empty if there are none */
    vao_guide guide;
    vao_cache scouts;  /* with Add Detail, spots that the lamps shine on, and otherwise empty */
    float dim, bright; /* see `vao_find_levels` */
    vao_light_pass pass;
    bool gathers; /* diffuse rays can find some light of that pass */
    bool keeps_scouts;
    uint32_t seed;
} vao_light;

/* Null on failure. */
const vao_light *vao_light_prepare(vao_task *task, const vao_tracer *tracer,
                                   const vao_options *options);

#endif
