/* Finds the vertices that lie at one position: a site. */
#ifndef VAO_WELD_H
#define VAO_WELD_H

#include "stage.h"

/* Returns the site of each baked vertex, or null on failure.
 *
 * Within a part, positions must be equal. Between parts, whose transforms round differently, they
 * may be apart by the lesser of the two parts' tolerances. */
uint32_t *vao_weld(vao_task *task, const vao_stage *stage, size_t *site_count);

/* For each vertex of a mesh, the lowest vertex at the same position. Null on failure. */
uint32_t *vao_weld_mesh(vao_task *task, const vao_mesh *mesh);

/* The same for each baked vertex of a stage, within its part. It uses what the layout has welded.
 */
uint32_t *vao_weld_within_parts(vao_task *task, const vao_stage *stage);

/* How far a vertex of this baked part may lie from a vertex or an edge that it is meant to be on.
 */
float vao_weld_tolerance(const vao_stage *stage, const vao_part *part);

/* A part that sees another scene than its neighbours do must not share their values. */
static inline bool vao_sees_scene_apart(const vao_placement *placement) {
    return placement->casts == VAO_CASTS_OWNER ||
           (placement->family != 0 && placement->casts != VAO_CASTS_EVERYBODY);
}

static inline bool vao_stands_alone(const vao_part *part) {
    return vao_sees_scene_apart(part->placement);
}

#endif
