/* The unit of tracing: a packet of rays from one point. Masks have one bit for each ray. */
#ifndef VAO_FAN_H
#define VAO_FAN_H

#include "base/vector.h"

#include <stdalign.h>

enum { VAO_FAN = 16, VAO_WHOLE_FAN = (1 << VAO_FAN) - 1 };

typedef struct {
    alignas(64) float x[VAO_FAN];
    float y[VAO_FAN], z[VAO_FAN];
} vao_directions;

typedef struct {
    vao_directions directions; /* unit length */
    float start[VAO_FAN];      /* a ray sees what lies from here up to `end` */
    float end;
    vec3 origin;
    vec3 facing; /* no ray points against it; zero if they go all round */
    uint32_t live;
} vao_fan;

/* The nearest surface along each ray. Only rays in `hit` have the details. */
typedef struct {
    alignas(64) float distance[VAO_FAN]; /* the fan's `end` for a miss */
    uint32_t part[VAO_FAN], triangle[VAO_FAN];
    float u[VAO_FAN], v[VAO_FAN];
    uint32_t hit, back;
} vao_hits;

static inline vec3 vao_direction(const vao_directions *directions, int ray) {
    return (vec3){directions->x[ray], directions->y[ray], directions->z[ray]};
}

static inline void vao_set_direction(vao_directions *directions, int ray, vec3 direction) {
    directions->x[ray] = direction.x;
    directions->y[ray] = direction.y;
    directions->z[ray] = direction.z;
}

static inline void vao_fan_start_at(vao_fan *fan, float start) {
    for (int ray = 0; ray < VAO_FAN; ray++) {
        fan->start[ray] = start;
    }
}

static inline int vao_first_ray(uint32_t mask) {
    return __builtin_ctz(mask);
}
static inline uint32_t vao_ray_count(uint32_t mask) {
    return (uint32_t)__builtin_popcount(mask);
}

#endif
