/* Where viewers can be, which tells Add Detail how much the light on a spot matters. */
#ifndef VAO_VIEWERS_H
#define VAO_VIEWERS_H

#include "trace/tracer.h"

typedef struct {
    const vao_tracer *tracer;
    /* Some of the scene's cameras if all of them stand indoors, and otherwise none. */
    vec3 cameras[VAO_FAN];
    size_t camera_count;
} vao_viewers;

vao_viewers vao_find_viewers(const vao_tracer *tracer, const vao_lighting *lighting);

/* From 0 to 1: how large a spot looks, on average over the places of a viewer. `sight` is what an
 * endless, cosine-weighted fan sees from there. */
float vao_prominence(const vao_viewers *viewers, const vao_part *part, const vao_fan *fan,
                     const vao_sight *sight);

#endif
