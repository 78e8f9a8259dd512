/* One stage, from its tracer to the values that are carried back. */
#ifndef VAO_GROUP_BAKE_H
#define VAO_GROUP_BAKE_H

#include "geometry/layout.h"

/* Bakes the placements that are marked as baked now, within the given part of the progress.
 * `budget` is the number of triangles that may still be added. */
bool vao_bake_group(vao_task *task, const vao_scene *scene, vao_layout *layout,
                    const vao_options *options, int64_t *budget, float start, float end);

#endif
