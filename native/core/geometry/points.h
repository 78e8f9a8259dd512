/* The baked corners as points to measure from: one for each distinct normal at each position. */
#ifndef VAO_POINTS_H
#define VAO_POINTS_H

#include "topology.h"

typedef struct {
    vec3 position; /* inset a hair into its faces, so that it lies in no wall that meets them */
    vec3 normal;   /* zero if the point has no normal */
    vec3 inward;   /* the way of that inset, at most 1 long; zero amid a closed ring of faces */
    float lift;    /* automatic height of a ray's origin */
    float angle;   /* the sum of its faces' angles at the point */
    const vao_part *part; /* null if no triangle uses it */
    uint32_t triangle;    /* a triangle of the stage that uses it */
    /* This hash of its position in its mesh seeds its random numbers. */
    uint32_t key;
} vao_point;

typedef struct {
    vao_point *points;
    size_t count;
    const uint32_t *corner_points;
} vao_points;

bool vao_points_build(vao_task *task, const vao_stage *stage, vao_points *points);

/* Fills the placements' values from the stage's channels for each point. A whole vertex gets their
 * mean by angle. */
bool vao_points_deliver(vao_task *task, const vao_stage *stage, const vao_points *points,
                        float *values);

#endif
