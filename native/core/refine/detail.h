/* Add Detail is method SURFACE, with triangles added where they remove the most error. */
#ifndef VAO_DETAIL_H
#define VAO_DETAIL_H

#include "measure/measure.h"

/* Adds at most `*budget` triangles, and subtracts them from it. It takes the task's progress from
 * `start` to `end`, and releases the tracer. */
bool vao_bake_with_detail(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                          const vao_options *options, int64_t *budget, float start, float end);

/* Makes the mesh that a detail describes, as far as a fit needs it: positions, triangles and
 * normals. The triangles that stay come first, in their order. With no detail it is the same mesh.
 */
bool vao_refine_mesh(vao_task *task, const vao_mesh *mesh, const vao_detail *detail,
                     vao_mesh *refined);

/* Gives the new triangles the winding of `given`, where the bake has turned those of `baked`
 * over. */
void vao_restore_winding(const vao_detail *detail, const vao_mesh *baked, const vao_mesh *given);

#endif
