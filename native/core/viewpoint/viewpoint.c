/* Method VIEWPOINT: each point's value is the fraction of the views in its cone that see it. */
#include "viewpoint.h"

#include "geometry/check.h"

#define GOLDEN_ANGLE 2.399963229728653
#define CLEARLY_SEEN 0.05F /* a triangle that this fraction of views sees is not buried */

size_t vao_view_axis_count(const vao_options *options) {
    static const uint32_t views[] = {
        [VAO_QUALITY_DRAFT] = 64, [VAO_QUALITY_NORMAL] = 256, [VAO_QUALITY_HIGH] = 1024};
    vao_outcome outcome = {VAO_OK, ""};
    vao_options viewing = *options;
    viewing.method = VAO_METHOD_VIEWPOINT;
    if (!vao_check_options(&viewing, &outcome)) {
        return 0;
    }
    return ((options->views ? options->views : views[options->quality]) + 1) / 2;
}

/* The upper half of a Fibonacci spiral. The lower half is its opposite, so that one pass over the
 * triangles serves two views and every hemisphere holds exactly half of them. */
vao_view_axis vao_view_axis_at(size_t index, size_t count) {
    double middle = (double)index + 0.5;
    double height = 1 - middle / (double)count;
    double radius = sqrt(1 - height * height);
    double c = cos(GOLDEN_ANGLE * middle);
    double s = sin(GOLDEN_ANGLE * middle);
    return (vao_view_axis){{{(float)-s, (float)c, 0},
                            {(float)(-height * c), (float)(-height * s), (float)radius},
                            {(float)(radius * c), (float)(radius * s), (float)height}}};
}

/* From outside, a buried triangle and a sealed one look alike: no view sees either. */
static void estimate_exposure(const vao_stage *stage, const vao_points *points,
                              const float *values) {
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        const vao_placement *placement = part->placement;
        bool hidden = placement->mesh->triangle_count > 0;
        for (size_t i = 0; i < placement->mesh->triangle_count && (hidden || placement->probed);
             i++) {
            const uint32_t *corners = stage->triangle_corners[part->first.triangles + i].of;
            float seen = 0;
            for (int k = 0; k < 3; k++) {
                seen += values[points->corner_points[corners[k]]] / 3;
            }
            hidden &= seen == 0;
            if (placement->probed) {
                placement->shading.escape[i] = clamp01(seen);
                placement->shading.exposure[i] = clamp01(seen / CLEARLY_SEEN);
            }
        }
        placement->findings->hidden = hidden;
    }
}

static bool capture(vao_task *task, const vao_capture_plan *plan, const vao_options *options,
                    float *visibility) {
    const vao_capturer *capturer = options->capturer;
    if (!capturer) {
        return vao_raster_captures(task, plan, options->simd, visibility);
    }
    if (!capturer->capture(capturer->user, plan, visibility)) {
        task->cancelled = true;
    }
    return vao_task_continues(task);
}

bool vao_bake_viewpoints(vao_task *task, const vao_stage *stage, const vao_options *options) {
    vao_points points;
    if (!vao_points_build(task, stage, &points) || !vao_task_lap(task, VAO_STEP_WELD)) {
        return false;
    }
    vao_capture_plan plan;
    size_t *places = VAO_NEW(task, size_t, points.count);
    if (!places || !vao_plan_captures(task, stage, &points, options, &plan, places)) {
        return false;
    }
    float *visibility = VAO_NEW(task, float, plan.pack_count *VAO_PACK);
    float *values = VAO_NEW(task, float, points.count);
    if (!vao_task_lap(task, VAO_STEP_BUILD) || !capture(task, &plan, options, visibility) ||
        !vao_task_lap(task, VAO_STEP_TRACE)) {
        return false;
    }
    for (size_t i = 0; i < points.count; i++) {
        values[i] = places[i] == SIZE_MAX ? 1 : clamp01(visibility[places[i]]);
    }
    estimate_exposure(stage, &points, values);
    return vao_points_deliver(task, stage, &points, values);
}
