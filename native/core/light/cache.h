/* The light at points on the casting surfaces, which a ray looks up where it lands.
 *
 * A ray takes a point close to its landing that faces the same way, and only if that point can be
 * seen from the ray. So no light leaks through a wall, however thin it is and however sparse the
 * points are.
 */
#ifndef VAO_CACHE_H
#define VAO_CACHE_H

#include "landings.h"

#define VAO_NO_POINT UINT32_MAX

typedef struct {
    vao_landing place;
    uint32_t viewer; /* the baked part from which rays came to it, or VAO_NO_PART for no point */
    float clearance; /* nothing stands on its surface within this distance */
    vec3 light;
} vao_cache_point;

typedef struct {
    vao_cache_point *points; /* in the order of their keys */
    uint64_t *keys;
    size_t count;
} vao_cache;

/* Makes a cache of a sorted copy of the points. */
bool vao_cache_build(vao_task *task, const vao_cache_point *points, size_t count, vao_cache *cache);
void vao_cache_free(vao_task *task, vao_cache *cache);

/* Fills a point, or VAO_NO_POINT, for each ray that landed. Returns the rays that have one.
 * `persistent` is for rays that may have passed a small opening, and costs more. */
uint32_t vao_look_up(const vao_tracer *tracer, const vao_cache *cache, const vao_receiver *receiver,
                     const vao_landings *found, bool persistent, uint32_t points[VAO_FAN]);

/* The last of the sorted keys that is no higher than `key`, or else the first. */
size_t vao_place_of_key(const uint64_t *keys, size_t count, uint64_t key);

/* About how much surface a point stands for, by the distances to its neighbours. */
float vao_point_area(const vao_cache *cache, size_t index);

static inline vao_receiver vao_receiver_of(const vao_stage *stage, const vao_cache_point *point) {
    return vao_receiver_at(stage, &stage->parts[point->viewer], &point->place);
}

#endif
