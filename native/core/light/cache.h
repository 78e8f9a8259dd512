/* The light at points on the casting surfaces, which a ray looks up where it lands.
 *
 * A ray takes a point close to its landing that faces the same way, and only if the fan's origin
 * can see that point. So no light leaks through a wall, however thin it is and however sparse the
 * points are.
 */
#ifndef VAO_CACHE_H
#define VAO_CACHE_H

#include "direct.h"
#include "landings.h"

#define VAO_NO_POINT UINT32_MAX

typedef struct {
    vao_landing place;
    uint32_t viewer; /* the baked part from which rays came to it */
    float clearance; /* nothing stands on its surface within this distance */
    vec3 light;
} vao_cache_point;

typedef struct {
    vao_cache_point *points; /* in the order of their keys */
    uint64_t *keys;
    size_t count;
} vao_cache;

/* Sorts the points, which come from `vao_allocate`, into a cache, and frees them. */
bool vao_cache_build(vao_task *task, vao_cache_point *points, size_t count, vao_cache *cache);

/* Fills a point, or VAO_NO_POINT, for each ray that landed. Returns the rays that have one. */
uint32_t vao_look_up(const vao_tracer *tracer, const vao_cache *cache, const vao_receiver *receiver,
                     const vao_landings *found, uint32_t points[VAO_FAN]);

#endif
