/* The CPU's depth captures. Each thread draws whole axes, in a workspace of its own. The tallies
 * are small whole numbers, so their sum does not depend on which thread drew which axis. */
#include "raster.h"

#include "base/simd.h"
#include "viewpoint.h"

enum {
    /* All threads together take no more than this, and fewer of them work if need be. */
    MOST_BYTES = 1 << 30,
    /* With fewer texels for each point than this, clearing them all is the faster way. */
    TEXELS_A_POINT = 8,
    /* No more texels are cleared at once, since that would hold up a cancel. */
    MOST_CLEARED = 1 << 22,
    PACKS_A_CHECK = 1024,
};

typedef struct {
    vao_capture *common, *of_owner;
    vao_view_counts *tallies;
} workspace;

typedef struct {
    vao_task *task;
    const vao_capture_plan *plan;
    const vao_raster_kernels *kernels;
    workspace *workspaces;
    size_t workspace_count;
    float *visibility;
} rasterizer;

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

static vao_projection projection_of(const vao_layer_view *view, uint32_t resolution,
                                    const float transform[3][4]) {
    vao_projection projection;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = 0;
            for (int k = 0; k < 3; k++) {
                double shift = column == 3 ? view->layer->centre[k] : 0;
                sum += view->axis->rows[row][k] * (transform[k][column] - shift);
            }
            double middle = row < 2 && column == 3 ? (resolution - 1) / 2.0 : 0;
            projection.rows[row][column] = (float)(sum / view->layer->texel + middle);
        }
    }
    return projection;
}

/* Culls only across the view. Along it, nothing is too far away to cast. */
static bool misses_frame(const vao_layer_view *view, const vao_instance *instance) {
    float half = (float)(view->capture->resolution - 1) / 2;
    float reach = half + 1 + 1.001F * instance->radius / view->layer->texel;
    for (int axis = 0; axis < 2; axis++) {
        const float *row = view->projection.rows[axis];
        const float *at = instance->centre;
        if (fabsf(row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + row[3] - half) > reach) {
            return true;
        }
    }
    return false;
}

static void draw_batch(const rasterizer *raster, const vao_layer_view *view,
                       const vao_batch *batch) {
    const vao_capture_plan *plan = raster->plan;
    vao_draw_call call = {.batch = batch, .capture = view->capture};
    if (batch->alpha_triangles) {
        call.thresholds = plan->thresholds + (view->axis - plan->axes) * VAO_DITHER_PATTERNS;
    }
    for (size_t i = 0; i < batch->instance_count && !raster->task->cancelled; i++) {
        call.instance = &batch->instances[i];
        if (misses_frame(view, call.instance)) {
            continue;
        }
        call.projection = projection_of(view, plan->resolution, call.instance->rows);
        raster->kernels->draw(&call, &raster->task->cancelled);
        vao_capture_flush(view->capture, call.instance->family);
    }
}

static vao_layer_view capture_layer(const rasterizer *raster, const vao_capture_layer *layer,
                                    size_t axis, vao_capture *capture) {
    static const float identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    const vao_capture_plan *plan = raster->plan;
    vao_layer_view view = {.layer = layer, .axis = &plan->axes[axis], .capture = capture};
    if (layer->batch_count == 0) {
        return view;
    }
    view.projection = projection_of(&view, plan->resolution, identity);
    size_t texels = (size_t)plan->resolution * plan->resolution;
    vao_capture_reset(capture, texels <= MOST_CLEARED &&
                                   layer->pack_count * VAO_PACK * TEXELS_A_POINT > texels);
    size_t last = capture->all_requested ? 0 : layer->first_pack + layer->pack_count;
    for (size_t pack = layer->first_pack; pack < last && !raster->task->cancelled;
         pack += PACKS_A_CHECK) {
        raster->kernels->request_texels(&view, plan->points, pack,
                                        fewer(pack + PACKS_A_CHECK, last));
    }
    for (size_t batch = 0; batch < layer->batch_count; batch++) {
        draw_batch(raster, &view, &layer->batches[batch]);
    }
    return view;
}

static void capture_axis(void *context, size_t axis, size_t end, uint32_t worker) {
    (void)end;
    const rasterizer *raster = context;
    const vao_capture_plan *plan = raster->plan;
    const workspace *space = &raster->workspaces[worker];
    vao_layer_view views[2] = {capture_layer(raster, plan->layers, axis, space->common)};
    for (size_t number = 1; number < plan->layer_count && !raster->task->cancelled; number++) {
        const vao_capture_layer *layer = &plan->layers[number];
        if (layer->pack_count > 0) {
            views[1] = capture_layer(raster, layer, axis, space->of_owner);
        }
        size_t last = layer->first_pack + layer->pack_count;
        for (size_t pack = layer->first_pack; pack < last && !raster->task->cancelled;
             pack += PACKS_A_CHECK) {
            raster->kernels->vote(plan, views, space->tallies, pack,
                                  fewer(pack + PACKS_A_CHECK, last));
        }
    }
}

static void count_votes(void *context, size_t pack) {
    const rasterizer *raster = context;
    vao_view_counts sum = {0};
    for (const workspace *space = raster->workspaces;
         space < raster->workspaces + raster->workspace_count; space++) {
        for (int lane = 0; lane < VAO_PACK; lane++) {
            sum.seen[lane] += space->tallies[pack].seen[lane];
            sum.votes[lane] += space->tallies[pack].votes[lane];
        }
    }
    for (size_t lane = 0; lane < VAO_PACK; lane++) {
        raster->visibility[pack * VAO_PACK + lane] =
            sum.votes[lane] > 0 ? sum.seen[lane] / sum.votes[lane] : 1;
    }
}

static bool allocate_workspaces(vao_task *task, rasterizer *raster) {
    const vao_capture_plan *plan = raster->plan;
    bool common = plan->layers[0].batch_count > 0;
    bool of_owner = false;
    for (size_t layer = 1; layer < plan->layer_count; layer++) {
        of_owner |= plan->layers[layer].batch_count > 0;
    }
    size_t bytes = sizeof(workspace) + plan->pack_count * sizeof(vao_view_counts) +
                   (common ? vao_capture_bytes(plan->resolution, plan->families) : 0) +
                   (of_owner ? vao_capture_bytes(plan->resolution, false) : 0);
    size_t affordable = bytes < MOST_BYTES ? MOST_BYTES / bytes : 1;
    raster->workspace_count = fewer(fewer(task->thread_count, plan->axis_count), affordable);
    raster->workspaces = VAO_NEW(task, workspace, raster->workspace_count);
    for (size_t i = 0; i < raster->workspace_count && vao_task_continues(task); i++) {
        raster->workspaces[i] = (workspace){
            common ? vao_capture_new(task, plan->resolution, plan->families) : NULL,
            of_owner ? vao_capture_new(task, plan->resolution, false) : NULL,
            VAO_ZEROS(task, vao_view_counts, plan->pack_count),
        };
    }
    return vao_task_continues(task);
}

bool vao_raster_captures(vao_task *task, const vao_capture_plan *plan, vao_simd simd,
                         float *visibility) {
    rasterizer raster = {.task = task, .plan = plan, .kernels = kernels_for(simd)};
    raster.visibility = visibility;
    if (!allocate_workspaces(task, &raster)) {
        return false;
    }
    vao_task_aim(task, 0.98F);
    return vao_parallel_on(task, raster.workspace_count, plan->axis_count, 1, capture_axis,
                           &raster) &&
           vao_for_each(task, plan->pack_count, PACKS_A_CHECK, count_votes, &raster);
}
