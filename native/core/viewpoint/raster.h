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
} vao_shot;

/* One instance of a batch, on its way into a capture. */
typedef struct {
    const vao_batch *batch;
    const vao_instance *instance;
    const float *thresholds; /* of this axis */
    vao_projection projection;
    vao_capture *capture;
} vao_drawing;

typedef struct {
    float seen[VAO_PACK], votes[VAO_PACK];
} vao_tally;

/* `begin` and `end` count packs of points. No level fuses a multiplication with an addition, so
 * all give the same bits. */
typedef struct {
    void (*want)(const vao_shot *shot, const vao_point_pack *points, size_t begin, size_t end);
    void (*draw)(const vao_drawing *drawing, atomic_bool *cancelled);
    /* `shots` are the common layer's and the points' own. One without batches is not read. */
    void (*vote)(const vao_survey *survey, const vao_shot shots[2], vao_tally *tallies,
                 size_t begin, size_t end);
} vao_raster_kernels;

extern const vao_raster_kernels vao_raster_portable, vao_raster_avx2, vao_raster_avx512;

#endif
