/* The light that diffuse rays bring to a receiver: that of the even sky and of the cache. */
#ifndef VAO_GATHER_H
#define VAO_GATHER_H

#include "light.h"

/* A fan, and what its rays have found. */
typedef struct {
    const vao_fan *fan;
    vao_landings found;
    uint32_t points[VAO_FAN]; /* in the cache */
    uint32_t served;          /* the rays that have one */
    float weights[VAO_FAN];   /* as those of `vao_balance_weights` */
} vao_gathered;

typedef struct {
    vao_fan aimed_fans[VAO_MOST_AIMED_FANS];
    vao_aim aim;                                /* its cell is null if no rays are aimed */
    vao_gathered fans[1 + VAO_MOST_AIMED_FANS]; /* the diffuse one, and then the aimed ones */
    uint32_t fan_count;
    /* A landing without a point is taken to be lit as the others are. So each of those adds this to
     * its own colour. */
    vec3 stand_in;
} vao_gathering;

/* A whole cosine-weighted fan. `bits` are random, here and below. */
void vao_diffuse_fan(const vao_light *light, const vao_receiver *receiver, uint32_t bits,
                     vao_fan *fan);

/* Traces the fan, and the rays of `cell` unless that is null. `sight` is as for
 * `vao_find_landings`. */
void vao_gather(const vao_light *light, const vao_receiver *receiver, const vao_fan *fan,
                const vao_sight *sight, const vao_guide_cell *cell, uint32_t bits,
                vao_gathering *all);

/* The radiance along one ray, before its weight. It is 0 for a ray that is not live. */
static inline vec3 vao_radiance_along(const vao_light *light, const vao_gathering *all,
                                      const vao_gathered *rays, int ray) {
    if (!(rays->served & vao_ray_bits[ray])) {
        return rays->found.lights[ray];
    }
    return add(rays->found.lights[ray],
               tinted(light->cache.points[rays->points[ray]].light,
                      add(rays->found.landings[ray].color, all->stand_in)));
}

/* What the aimed rays add to the mean of the weighted diffuse ones. */
vao_estimate vao_aimed_light(const vao_light *light, const vao_gathering *all);

#endif
