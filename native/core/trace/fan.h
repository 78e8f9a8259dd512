/* The unit of tracing: a packet of rays from one point. Masks have one bit for each ray. */
#ifndef VAO_FAN_H
#define VAO_FAN_H

#include "base/vector.h"

enum { VAO_FAN = 16, VAO_WHOLE_FAN = (1 << VAO_FAN) - 1 };

typedef vao_vectors vao_directions;

/* A table, since a shift by the ray's number would keep a loop from becoming vector code. */
static const uint32_t vao_ray_bits[VAO_FAN] = {1,   2,   4,    8,    16,   32,   64,    128,
                                               256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

typedef struct {
    vao_directions directions; /* unit length */
    float start[VAO_FAN];      /* a ray sees what lies from here up to `end` */
    float end;
    vec3 origin;
    vec3 facing; /* no ray points against it; zero if they go all round */
    uint32_t live;
} vao_fan;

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

/* A fan with one live ray. */
static inline void vao_fan_of_one(vao_fan *fan, vec3 origin, vec3 direction, float end) {
    *fan = (vao_fan){.end = end, .origin = origin, .facing = direction, .live = 1};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vao_set_direction(&fan->directions, ray, direction);
    }
}

static inline int vao_first_ray(uint32_t mask) {
    return __builtin_ctz(mask);
}
static inline uint32_t vao_ray_count(uint32_t mask) {
    return (uint32_t)__builtin_popcount(mask);
}

#endif
