/* Where the diffuse rays of a fan land. A surface that lets light through stops a ray by chance,
 * and a translucent one shows it the light of one side by chance. */
#ifndef VAO_LANDINGS_H
#define VAO_LANDINGS_H

#include "receiver.h"
#include "trace/tracer.h"
#include "world.h"

typedef struct {
    vec3 position; /* a hair off the surface, on the side that the ray came from */
    vec3 normal;   /* on that side too */
    vec3 color;    /* the fraction of its light that goes back along the ray */
    float depth;   /* 0, or it is lit from the other side, at a spot this far behind `position` */
    uint32_t set;  /* its set of receivers */
} vao_landing;

typedef struct {
    uint32_t landed;
    vao_landing landings[VAO_FAN];
    /* The light along each ray that no shadow ray and no bounce brings. 0 unless it is live. */
    vec3 lights[VAO_FAN];
} vao_landings;

/* `sight` is what the fan sees, with its surfaces, or null. `bits` are random. */
void vao_find_landings(const vao_tracer *tracer, const vao_world *world,
                       const vao_receiver *receiver, const vao_fan *fan, const vao_sight *sight,
                       uint32_t bits, vao_landings *found);

/* The same spot from the side that lights it. */
static inline vao_landing vao_lit_side(vao_landing landing) {
    landing.normal = scaled(landing.normal, landing.depth > 0 ? -1 : 1);
    landing.position = along(landing.position, landing.normal, landing.depth);
    return landing;
}

/* The spot whose light a landing passes on. */
static inline vao_receiver vao_receiver_at(const vao_stage *stage, const vao_part *viewer,
                                           const vao_landing *landing) {
    const vao_landing lit = vao_lit_side(*landing);
    return (vao_receiver){stage, viewer, lit.position, lit.normal, lit.normal, .set = lit.set};
}

#endif
