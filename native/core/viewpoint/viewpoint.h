/* The steps of method VIEWPOINT. capture_plan.h describes what they hand on. */
#ifndef VAO_VIEWPOINT_H
#define VAO_VIEWPOINT_H

#include "capture_plan.h"
#include "geometry/points.h"

static inline size_t vao_pack_count(size_t lanes) {
    return (lanes + VAO_PACK - 1) / VAO_PACK;
}

/* Fills the shadings of the stage's baked parts. */
bool vao_bake_viewpoints(vao_task *task, const vao_stage *stage, const vao_options *options);

/* viewpoint_plan.c. `places[i]` is point i's lane among all packs, or SIZE_MAX if it has none. */
bool vao_plan_captures(vao_task *task, const vao_stage *stage, const vao_points *points,
                       const vao_options *options, vao_capture_plan *plan, size_t *places);

/* viewpoint_batches.c. Gives every layer its batches. `layers[0]` is the common one, and
 * `owner_layers` holds the number of each owner's layer, or 0. */
bool vao_batch_casters(vao_task *task, const vao_stage *stage, const uint32_t *owner_layers,
                       vao_capture_layer *layers);

/* viewpoint_pieces.c */

/* Some triangles of one part. */
typedef struct {
    const vao_part *part;
    const uint32_t *triangles; /* null for all of them */
    size_t count;
} vao_run;

/* Packs the runs into `batch`, with alpha triangles if it has an alpha, and finds a box round them.
 * They are in stage space, or in their mesh's if they are instanced. */
bool vao_pack_runs(vao_task *task, const vao_stage *stage, const vao_run *runs, size_t count,
                   vao_batch *batch, vao_box *box);

/* raster.c. Does a `vao_capturer`'s work on the CPU. */
bool vao_raster_captures(vao_task *task, const vao_capture_plan *plan, vao_simd simd,
                         float *visibility);

#endif
