/* What raster.c asks of the vector kernels. */
#ifndef VAO_RASTER_H
#define VAO_RASTER_H

#include "raster_capture.h"

/* From some space to a capture's: texel centres are whole numbers, and z is toward the upper eye.
 */
typedef struct {
    float rows[3][4];
} vao_projection;

/* A layer, as one axis sees it. */
typedef struct {
    const vao_capture_layer *layer;
    const vao_view_axis *axis;
    vao_projection projection; /* from stage space */
    vao_capture *capture;
} vao_layer_view;

/* One instance of a batch, on its way into a capture. */
typedef struct {
    const vao_batch *batch;
    const vao_instance *instance;
    const float *thresholds; /* the dither thresholds of this axis */
    vao_projection projection;
    vao_capture *capture;
} vao_draw_call;

typedef struct {
    float seen[VAO_PACK];  /* views that see the point */
    float votes[VAO_PACK]; /* views in its cone */
} vao_view_counts;

/* `begin` and `end` count packs of points. No SIMD level fuses a multiplication with an addition,
 * so all give the same bits. */
typedef struct {
    /* Marks the texels that the points will read. */
    void (*request_texels)(const vao_layer_view *view, const vao_point_pack *points, size_t begin,
                           size_t end);
    void (*draw)(const vao_draw_call *call, atomic_bool *cancelled);
    /* Adds one axis to the tallies. `views` are those of the common layer and of the points' own
     * layer. One without batches is not read. */
    void (*vote)(const vao_capture_plan *plan, const vao_layer_view views[2],
                 vao_view_counts *tallies, size_t begin, size_t end);
} vao_raster_kernels;

extern const vao_raster_kernels vao_raster_portable, vao_raster_avx2, vao_raster_avx512;

#endif
