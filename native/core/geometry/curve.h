/* Orders triangles along a Z-order curve, so that those close in the order are close in space. */
#ifndef VAO_CURVE_H
#define VAO_CURVE_H

#include "stage.h"

/* The order follows from each mesh's coordinates, and not from the order of its vertices or
 * faces. */
typedef struct {
    uint32_t *triangles; /* the baked triangles, part by part, along the curve */
    uint32_t *ranks;     /* the place of each among those of its part */
} vao_curve;

bool vao_curve_build(vao_task *task, const vao_stage *stage, vao_curve *curve);

#endif
