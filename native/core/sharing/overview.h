/* A stage for a few rays from each of many baked placements. A bake's stage has a copy of each.
 * This one repeats their meshes as instances, so its cost follows the meshes and not their users.
 */
#ifndef VAO_OVERVIEW_H
#define VAO_OVERVIEW_H

#include "trace/prepared.h"

typedef struct {
    vao_layout layout;
    /* Its baked parts lack the stage's arrays, so rays must start from `vao_mesh_facet`. */
    vao_prepared *prepared;
    /* One for each placement of the given layout: its part if that is baked and casts on everybody,
     * and otherwise null. */
    const vao_part **parts;
} vao_overview;

/* The stage is centred on `anchor`, which must be such a placement. The overview must stay where it
 * is. */
bool vao_overview_open(vao_task *task, const vao_layout *layout, uint32_t anchor,
                       const vao_options *options, vao_overview *overview);

#endif
