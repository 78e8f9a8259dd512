/* Orders triangles along a Z-order curve, so that those close in the order are close in space. */
#ifndef VAO_CURVE_H
#define VAO_CURVE_H

#include "stage.h"

/* Returns the place of each baked triangle among those of its part, or null on failure. It follows
 * from the mesh's own coordinates, and not from the order of its vertices or faces. */
uint32_t *vao_curve_ranks(vao_task *task, const vao_stage *stage);

#endif
