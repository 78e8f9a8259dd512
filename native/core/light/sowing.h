/* Places points on surfaces, and gives each its direct light.
 *
 * The cache's points lie where rays from the baked parts land, and where rays from there land in
 * turn. So they are dense where the bake looks most, and their number does not grow with what only
 * casts.
 */
#ifndef VAO_SOWING_H
#define VAO_SOWING_H

#include "light.h"

/* A list that grows. Start from zeros. */
typedef struct {
    vao_cache_point *points;
    size_t count;
} vao_sown;

/* Fills a fan and the receiver that it starts from, or leaves the fan with no live rays. */
typedef void vao_fan_maker(const void *context, size_t number, uint32_t bits, vao_receiver *from,
                           vao_fan *fan);

typedef struct {
    vao_fan_maker *make;
    const void *context;
    size_t fan_count;
    uint32_t most_rays; /* of one fan */
    bool from_lamps;    /* the rays bring light, so a translucent landing shows on its far side */
} vao_sower;

/* Appends the landings of the sower's fans. */
bool vao_sow(vao_task *task, const vao_light *light, vao_sower sower, vao_sown *sown);

/* Appends points that are spread over the baked surface. */
bool vao_sow_baked(vao_task *task, const vao_light *light, size_t count, vao_sown *sown);

/* Appends about `count` points that the origins see, and half as many for each further bounce. */
bool vao_sow_bounces(vao_task *task, const vao_light *light, const vao_sown *origins, size_t count,
                     uint32_t bounces, vao_sown *sown);

/* The first item whose cumulative weight is above `quantile`, or else the last. */
static inline size_t vao_item_at(const double *cumulative, size_t count, double quantile) {
    size_t item = 0;
    for (; count > 1; count -= count / 2) {
        item += cumulative[item + count / 2 - 1] <= quantile ? count / 2 : 0;
    }
    return item;
}

/* A mask with every fourth ray of a fan. All of them would land in a clump. */
enum { VAO_SPARSE_RAYS = 4 };
static inline uint32_t vao_sparse_rays(uint32_t bits) {
    return 0x1111U << (bits >> 8) % 4;
}

#endif
