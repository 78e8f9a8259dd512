/* A spot that is being lit. */
#ifndef VAO_RECEIVER_H
#define VAO_RECEIVER_H

#include "geometry/stage.h"
#include "trace/fan.h"

typedef struct {
    const vao_stage *stage;
    const vao_part *viewer; /* the baked part that is being lit, which decides what casts */
    vec3 origin;
    vec3 facing;  /* the geometric normal */
    vec3 normal;  /* the shading normal */
    vec3 bulge;   /* the step from a flat triangle to the round surface that its normals describe */
    uint32_t set; /* its set of receivers, for light linking */
} vao_receiver;

static inline bool vao_is_linked(const vao_light_links *links, const vao_receiver *receiver) {
    return !(links->excluded_receivers >> receiver->set & 1);
}

/* A fan from the receiver with no live rays and no limit. */
static inline void vao_open_fan(const vao_receiver *receiver, vao_fan *fan) {
    *fan = (vao_fan){.end = INFINITY, .origin = receiver->origin, .facing = receiver->facing};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vao_set_direction(&fan->directions, ray, receiver->facing);
    }
}

#endif
