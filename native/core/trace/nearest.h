/* The point of a set of triangles that is nearest to a given one. */
#ifndef VAO_NEAREST_H
#define VAO_NEAREST_H

#include "geometry/stage.h"

#include <embree4/rtcore.h>

typedef struct {
    const vec3 *positions; /* in stage space, from `vao_allocate` */
    const vao_triple *triangles;
    const bool *avoided; /* optional, one per triangle */
    size_t position_count, triangle_count;
    /* These are set by `vao_nearest_open`. */
    RTCDevice device;
    RTCScene scene;
} vao_nearest;

typedef struct {
    uint32_t triangle;
    float weights[3]; /* the barycentric coordinates in it */
    float distance;   /* infinite if nothing was found */
} vao_spot;

/* The structure needs closing only if this succeeds. */
bool vao_nearest_open(vao_task *task, vao_nearest *nearest);
void vao_nearest_close(vao_nearest *nearest);

/* A triangle that is avoided, or whose back is turned to `facing`, counts as a hundredth of the
 * stage farther away: that tells the two sides of a thin wall apart. `facing` is a unit vector, or
 * zero. Safe from any thread. */
vao_spot vao_nearest_find(const vao_nearest *nearest, vec3 point, vec3 facing);

#endif
