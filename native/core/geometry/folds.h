/* The edges at which the baked surfaces bend, in a tree for each connected piece. */
#ifndef VAO_FOLDS_H
#define VAO_FOLDS_H

#include "stage.h"

typedef struct vao_folds vao_folds;

/* Null on failure. */
const vao_folds *vao_find_folds(vao_task *task, const vao_stage *stage);

/* The integral of the angle, positive where convex, along the folds of a triangle's piece. A point
 * at r radii from `position` has the weight (1 - r^2)^2. Folds that face away from `normal`, as on
 * the other side of a thin wall, do not count. Each part must keep to one radius. */
float vao_sum_folds(const vao_folds *folds, size_t triangle, vec3 position, vec3 normal,
                    float radius);

#endif
