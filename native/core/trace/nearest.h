/* The point of a set of triangles that is nearest to a given one. */
#ifndef VAO_NEAREST_H
#define VAO_NEAREST_H

#include "embree_scene.h"

typedef struct vao_nearest vao_nearest;

typedef struct {
    uint32_t triangle;
    float weights[3]; /* the barycentric coordinates in it */
    float distance;   /* infinite if nothing was found */
} vao_spot;

/* The triangles are in stage space. `avoided` is null, or has a flag for each. Returns null on
 * failure. Freeing the result releases what Embree holds. */
vao_nearest *vao_nearest_build(vao_task *task, vao_triangle_list list, const bool *avoided);

/* A triangle that is avoided, or whose back is turned to `facing`, counts as a hundredth of the
 * stage farther away: that tells the two sides of a thin wall apart. `facing` is a unit vector, or
 * zero. Safe from any thread. */
vao_spot vao_nearest_find(const vao_nearest *nearest, vec3 point, vec3 facing);

#endif
