/* The CPU's depth captures. Each thread takes whole axes, into captures and tallies of its own.
 * Tallies are small whole numbers, so their sum does not depend on who took which. */
#include "raster.h"

#include "base/simd.h"
#include "viewpoint.h"

enum {
    MOST_BYTES = 1 << 30,   /* for all threads together; fewer of them work if need be */
    TEXELS_A_POINT = 8,     /* with fewer than this, clearing them all is the faster way */
    MOST_CLEARED = 1 << 22, /* texels at once: more would hold up a cancel */
    PACKS_A_CHECK = 1024,
};

typedef struct {
    vao_capture *common, *own;
    vao_tally *tallies;
} desk;

typedef struct {
    vao_task *task;
    const vao_survey *survey;
    const vao_raster_kernels *kernels;
    desk *desks;
    size_t desk_count, first_axis;
    float *shares;
} rastering;

static const vao_raster_kernels *kernels_for(vao_simd limit) {
    switch (vao_simd_level(limit)) {
#if VAO_HAS_X86_LEVELS
    case VAO_SIMD_AVX512:
        return &vao_raster_avx512;
    case VAO_SIMD_AVX2:
        return &vao_raster_avx2;
#endif
    default:
        return &vao_raster_portable;
    }
}

static vao_projection projection_of(const vao_shot *shot, uint32_t resolution,
                                    const float transform[3][4]) {
    vao_projection projection;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = 0;
            for (int k = 0; k < 3; k++) {
                double shift = column == 3 ? shot->layer->centre[k] : 0;
                sum += shot->axis->rows[row][k] * (transform[k][column] - shift);
            }
            double middle = row < 2 && column == 3 ? (resolution - 1) / 2.0 : 0;
            projection.rows[row][column] = (float)(sum / shot->layer->texel + middle);
        }
    }
    return projection;
}

/* Only across the view: along it, nothing is too far away to cast. */
static bool misses_frame(const vao_shot *shot, const vao_instance *instance) {
    float half = (float)(shot->capture->resolution - 1) / 2;
    float reach = half + 1 + 1.001F * instance->radius / shot->layer->texel;
    for (int axis = 0; axis < 2; axis++) {
        const float *row = shot->projection.rows[axis];
        const float *at = instance->centre;
        if (fabsf(row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + row[3] - half) > reach) {
            return true;
        }
    }
    return false;
}

static void draw_batch(const rastering *raster, const vao_shot *shot, const vao_batch *batch) {
    const vao_survey *survey = raster->survey;
    vao_drawing drawing = {.batch = batch, .capture = shot->capture};
    if (batch->veils) {
        drawing.thresholds = survey->thresholds + (shot->axis - survey->axes) * VAO_DICE;
    }
    for (size_t i = 0; i < batch->instance_count && !raster->task->cancelled; i++) {
        drawing.instance = &batch->instances[i];
        if (misses_frame(shot, drawing.instance)) {
            continue;
        }
        drawing.projection = projection_of(shot, survey->resolution, drawing.instance->rows);
        raster->kernels->draw(&drawing, &raster->task->cancelled);
        vao_capture_flush(shot->capture, drawing.instance->family);
    }
}

static vao_shot shoot(const rastering *raster, const vao_capture_layer *layer, size_t axis,
                      vao_capture *capture) {
    static const float identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    const vao_survey *survey = raster->survey;
    vao_shot shot = {.layer = layer, .axis = &survey->axes[axis], .capture = capture};
    if (layer->batch_count == 0) {
        return shot;
    }
    shot.projection = projection_of(&shot, survey->resolution, identity);
    size_t texels = (size_t)survey->resolution * survey->resolution;
    vao_capture_reset(capture, texels <= MOST_CLEARED &&
                                   layer->pack_count * VAO_PACK * TEXELS_A_POINT > texels);
    size_t last = capture->all_wanted ? 0 : layer->first_pack + layer->pack_count;
    for (size_t pack = layer->first_pack; pack < last && !raster->task->cancelled;
         pack += PACKS_A_CHECK) {
        raster->kernels->want(&shot, survey->points, pack, fewer(pack + PACKS_A_CHECK, last));
    }
    for (size_t batch = 0; batch < layer->batch_count; batch++) {
        draw_batch(raster, &shot, &layer->batches[batch]);
    }
    return shot;
}

static void take_axis(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)end, (void)worker;
    const rastering *raster = context;
    const vao_survey *survey = raster->survey;
    const desk *at = &raster->desks[begin];
    size_t axis = raster->first_axis + begin;
    vao_shot shots[2] = {shoot(raster, survey->layers, axis, at->common)};
    for (size_t number = 1; number < survey->layer_count && !raster->task->cancelled; number++) {
        const vao_capture_layer *layer = &survey->layers[number];
        if (layer->pack_count > 0) {
            shots[1] = shoot(raster, layer, axis, at->own);
        }
        size_t last = layer->first_pack + layer->pack_count;
        for (size_t pack = layer->first_pack; pack < last && !raster->task->cancelled;
             pack += PACKS_A_CHECK) {
            raster->kernels->vote(survey, shots, at->tallies, pack,
                                  fewer(pack + PACKS_A_CHECK, last));
        }
    }
}

static void count_votes(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const rastering *raster = context;
    for (size_t pack = begin; pack < end; pack++) {
        vao_tally sum = {0};
        for (const desk *at = raster->desks; at < raster->desks + raster->desk_count; at++) {
            for (int lane = 0; lane < VAO_PACK; lane++) {
                sum.seen[lane] += at->tallies[pack].seen[lane];
                sum.votes[lane] += at->tallies[pack].votes[lane];
            }
        }
        for (size_t lane = 0; lane < VAO_PACK; lane++) {
            raster->shares[pack * VAO_PACK + lane] =
                sum.votes[lane] > 0 ? sum.seen[lane] / sum.votes[lane] : 1;
        }
    }
}

static bool set_desks(vao_task *task, rastering *raster) {
    const vao_survey *survey = raster->survey;
    bool common = survey->layers[0].batch_count > 0;
    bool own = false;
    for (size_t layer = 1; layer < survey->layer_count; layer++) {
        own |= survey->layers[layer].batch_count > 0;
    }
    size_t bytes = sizeof(desk) + survey->pack_count * sizeof(vao_tally) +
                   (common ? vao_capture_bytes(survey->resolution, survey->families) : 0) +
                   (own ? vao_capture_bytes(survey->resolution, false) : 0);
    size_t affordable = bytes < MOST_BYTES ? MOST_BYTES / bytes : 1;
    raster->desk_count = fewer(fewer(task->thread_count, survey->axis_count), affordable);
    raster->desks = VAO_NEW(task, desk, raster->desk_count);
    for (size_t i = 0; i < raster->desk_count && vao_task_continues(task); i++) {
        raster->desks[i] = (desk){
            common ? vao_capture_new(task, survey->resolution, survey->families) : NULL,
            own ? vao_capture_new(task, survey->resolution, false) : NULL,
            VAO_ZEROS(task, vao_tally, survey->pack_count),
        };
    }
    return vao_task_continues(task);
}

bool vao_raster_survey(vao_task *task, const vao_survey *survey, vao_simd simd, float *shares) {
    rastering raster = {.task = task, .survey = survey, .kernels = kernels_for(simd)};
    raster.shares = shares;
    if (!set_desks(task, &raster)) {
        return false;
    }
    while (raster.first_axis < survey->axis_count) {
        size_t count = fewer(raster.desk_count, survey->axis_count - raster.first_axis);
        vao_task_aim(task, 0.98F * (float)(raster.first_axis + count) / (float)survey->axis_count);
        if (!vao_parallel(task, count, 1, take_axis, &raster)) {
            return false;
        }
        raster.first_axis += count;
    }
    return vao_parallel(task, survey->pack_count, PACKS_A_CHECK, count_votes, &raster);
}
