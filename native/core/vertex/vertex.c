/* Method VERTEX: each point's value is the share of its rays that nothing stops. */
#include "methods.h"

#include "vertex_rays.h"

enum { CHUNK_RAYS = 8192 };

typedef struct {
    const vao_tracer *tracer;
    vao_vertex_rays rays;
    vao_points points;
    float *values;
} tracing;

static float trace_point(const tracing *trace, size_t index) {
    const vao_point *point = &trace->points.points[index];
    if (!point->part || dot(point->normal, point->normal) == 0) {
        return 1;
    }
    vao_fan fan;
    vao_frame frame = vao_vertex_origin(&trace->rays, &trace->points, index, &fan);
    float occlusion = 0;
    for (size_t number = 0; number < trace->rays.fan_count; number++) {
        vao_vertex_fan(&trace->rays, &frame, number, &fan);
        occlusion += vao_occlusion(trace->tracer, point->part, &fan);
    }
    return clamp01(1 - occlusion / (float)trace->rays.ray_count);
}

static void trace_points(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const tracing *trace = context;
    for (size_t index = begin; index < end; index++) {
        trace->values[index] = trace_point(trace, index);
    }
}

bool vao_bake_vertices(vao_task *task, const vao_stage *stage, const vao_options *options,
                       vao_tracer *tracer) {
    tracing trace = {.tracer = tracer};
    if (!vao_points_build(task, stage, &trace.points) ||
        !vao_vertex_rays_open(task, stage, options, &trace.rays) ||
        !vao_rays_allowed(task, (double)trace.points.count * (double)trace.rays.ray_count) ||
        !vao_task_lap(task, VAO_STEP_WELD) || !vao_tracer_build(task, stage, options, tracer) ||
        !vao_task_lap(task, VAO_STEP_BUILD)) {
        return false;
    }
    trace.values = VAO_NEW(task, float, trace.points.count);
    task->statistics.rays += trace.points.count * trace.rays.ray_count;
    vao_task_aim(task, 0.98F);
    return vao_parallel(task, trace.points.count, CHUNK_RAYS / trace.rays.ray_count + 1,
                        trace_points, &trace) &&
           vao_probe(task, tracer, options, NULL) && vao_task_lap(task, VAO_STEP_TRACE) &&
           vao_points_deliver(task, stage, &trace.points, trace.values);
}
