/* Where the rays of a fan land. A surface that lets light through stops a ray by chance. */
#ifndef VAO_LANDINGS_H
#define VAO_LANDINGS_H

#include "trace/tracer.h"
#include "world.h"

typedef struct {
    vec3 position; /* a hair off the surface, on the side that the ray came from */
    vec3 normal;   /* on that side too */
    vec3 color;
} vao_landing;

typedef struct {
    uint32_t landed;
    vao_landing landings[VAO_FAN];
    /* The light along each ray that no shadow ray and no bounce brings. 0 unless it is live. */
    vec3 lights[VAO_FAN];
} vao_landings;

/* `sight` is what the fan sees, with its surfaces, or null. `bits` are random. */
void vao_find_landings(const vao_tracer *tracer, const vao_world *world, const vao_part *viewer,
                       const vao_fan *fan, const vao_sight *sight, uint32_t bits,
                       vao_landings *found);

#endif
