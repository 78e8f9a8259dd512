/* The light that comes straight from the emitters, by one fan of shadow rays. */
#ifndef VAO_DIRECT_H
#define VAO_DIRECT_H

#include "emitter_tree.h"
#include "trace/tracer.h"

typedef struct {
    vec3 light;
    vec3 variance;  /* the variance of that estimate */
    vec3 slopes[3]; /* how each channel changes as the normal tilts */
} vao_direct;

/* `bits` are random. */
vao_direct vao_direct_light(const vao_tracer *tracer, const vao_emitter_forest *forest,
                            const vao_receiver *receiver, uint32_t bits);

/* A fan from the receiver with no live rays and no limit. */
void vao_open_fan(const vao_receiver *receiver, vao_fan *fan);

#endif
