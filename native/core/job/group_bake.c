#include "group_bake.h"

#include "methods.h"
#include "survey/enclosure.h"
#include "trace/prepared.h"
#include "transfer/carry.h"
#include "viewpoint/viewpoint.h"

/* The fraction of the progress that carrying back takes, for a placement that needs it. */
#define CARRY_PROGRESS 0.3F

/* A placement with an origin is baked into an array of the task's, and carried back from there. */
static bool open_shading(vao_task *task, vao_placement *placement, size_t channels) {
    vao_shading *shading = &placement->shading;
    for (size_t triangle = 0; triangle < placement->mesh->triangle_count; triangle++) {
        shading->exposure[triangle] = shading->escape[triangle] = 1;
        shading->errors[triangle] = 0;
    }
    if (placement->origin) {
        placement->probed = true;
        shading->values = VAO_NEW(task, float, channels * placement->mesh->corner_count);
    }
    return vao_task_continues(task);
}

static bool trace_stage(vao_task *task, vao_tracer *tracer, const vao_options *options,
                        int64_t *budget, float start, float end) {
    vao_measure measure = vao_measure_of(options);
    bool samples_exposure = options->method == VAO_METHOD_SURFACE && measure.needs_rays;
    return vao_measure_enclosure(task, tracer, options, samples_exposure) &&
           vao_measure_prepare(task, tracer, options, &measure) &&
           vao_task_lap(task, VAO_STEP_TRACE) &&
           vao_bake_by_method(task, tracer, &measure, options, budget, start, end) &&
           vao_task_lap(task, VAO_STEP_FIT);
}

bool vao_bake_group(vao_task *task, const vao_scene *scene, vao_layout *layout,
                    const vao_options *options, int64_t *budget, float start, float end) {
    double triangles = 1;
    double carried = 0;
    void *before_shadings = vao_mark(task);
    for (size_t i = 0; i < scene->placement_count; i++) {
        vao_placement *placement = &layout->placements[i];
        if (placement->baked && open_shading(task, placement, layout->channels)) {
            triangles += (double)placement->mesh->triangle_count;
            carried += placement->origin ? (double)placement->mesh->triangle_count : 0;
        }
    }
    float middle = end - (end - start) * CARRY_PROGRESS * (float)(carried / triangles);
    void *before_stage = vao_mark(task);
    vao_task_span(task, start, middle);
    bool traces = options->method != VAO_METHOD_VIEWPOINT;
    vao_prepared *prepared = vao_prepared_for(task, layout, options, traces);
    if (!prepared || !vao_task_continues(task) ||
        !(traces ? trace_stage(task, &prepared->tracer, options, budget, start, middle)
                 : vao_bake_viewpoints(task, &prepared->stage, options))) {
        return false;
    }
    vao_prepared_free(task, prepared);
    vao_free_since(task, before_stage);
    const vao_measure measure = vao_measure_of(options);
    if (!vao_carry_all(task, layout, scene, &measure, middle, end)) {
        return false;
    }
    vao_free_since(task, before_shadings);
    return vao_task_lap(task, VAO_STEP_CARRY);
}
