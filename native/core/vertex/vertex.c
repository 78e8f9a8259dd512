#include "vertex.h"

#include "vertex_rays.h"

enum { CHUNK_RAYS = 8192 };

typedef struct {
    const vao_measure *measure;
    vao_vertex_rays rays;
    vao_points points;
    float *values; /* the measure's channels for each point */
} tracing;

static void trace_point(void *context, size_t index) {
    const tracing *trace = context;
    const vao_measure *measure = trace->measure;
    const vao_point *point = &trace->points.points[index];
    float *values = &trace->values[measure->channels * index];
    if (!point->part || dot(point->normal, point->normal) == 0) {
        memcpy(values, measure->unseen, measure->channels * sizeof *values);
        return;
    }
    vao_fan fan;
    const vao_probe probe = {.tracer = trace->rays.tracer,
                             .part = point->part,
                             .fan = &fan,
                             .triangle = point->triangle,
                             .position = point->position};
    vao_reading sums[VAO_MAX_LAYERS] = {0};
    if (measure->needs_rays) {
        vao_frame frame = vao_vertex_origin(&trace->rays, point, &fan);
        fan.end = measure->endless ? INFINITY : fan.end;
        for (size_t number = 0; number < trace->rays.fan_count; number++) {
            vao_vertex_fan(&trace->rays, &frame, number, &fan);
            measure->add(measure, &probe, sums);
        }
    } else {
        vao_fan_of_one(&fan, point->position, point->normal, point->part->reach);
        measure->add(measure, &probe, sums);
    }
    const float rays = measure->needs_rays ? (float)trace->rays.ray_count : 1;
    for (size_t channel = 0; channel < measure->channels; channel++) {
        float sum = sums[VAO_SHARP_LAYER].values[channel] + sums[VAO_SMOOTH_LAYER].values[channel];
        values[channel] = lesser(greater(sum / rays, 0), measure->most);
    }
    if (measure->finish) {
        measure->finish(values);
    }
}

bool vao_bake_vertices(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                       const vao_options *options) {
    tracing trace = {.measure = measure};
    if (!vao_points_build(task, tracer->stage, &trace.points) ||
        !vao_vertex_rays_open(task, tracer, options, &trace.rays) ||
        !vao_rays_allowed(task, (double)trace.points.count * (double)trace.rays.ray_count) ||
        !vao_task_lap(task, VAO_STEP_WELD)) {
        return false;
    }
    trace.values = VAO_NEW(task, float, trace.measure->channels *trace.points.count);
    task->statistics.rays += measure->needs_rays ? trace.points.count * trace.rays.ray_count : 0;
    vao_task_aim(task, 0.98F);
    return vao_for_each(task, trace.points.count, CHUNK_RAYS / trace.rays.ray_count + 1,
                        trace_point, &trace) &&
           vao_task_lap(task, VAO_STEP_TRACE) &&
           vao_points_deliver(task, tracer->stage, &trace.points, trace.values);
}
