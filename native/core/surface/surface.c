#include "surface.h"

#include "budget.h"
#include "fit/fit.h"

#define PILOT_PROGRESS 0.35F
#define TRACED_PROGRESS 0.92F
#define EDGES_PROGRESS 0.94F

static void report_exposure(const vao_stage *stage, const vao_sampling *sampling) {
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        for (size_t i = 0; i < part->placement->mesh->triangle_count; i++) {
            const size_t triangle = part->first.triangles + i;
            const uint32_t count = sampling->evidence->triangles[triangle].count;
            part->placement->shading.exposure[i] =
                count ? clamp01(sampling->surroundings[triangle].exposure / (float)count) : 1;
        }
    }
}

bool vao_sample_surface(vao_task *task, vao_sampling *sampling, vao_quality quality) {
    vao_budget budget;
    if (!vao_budget_open(task, sampling->elements, quality, &budget) ||
        !vao_rays_allowed(task,
                          vao_budget_most_samples(&budget) * sampling->evidence->sample_rays)) {
        return false;
    }
    vao_plan_pilot(&budget);
    if (!vao_trace_samples(task, sampling, budget.counts, PILOT_PROGRESS) ||
        !vao_plan_rest(task, &budget, sampling) ||
        !vao_trace_samples(task, sampling, budget.counts, TRACED_PROGRESS) ||
        (sampling->measure->has_sharp_edges &&
         !(vao_plan_edges(task, &budget, sampling) &&
           vao_trace_samples(task, sampling, budget.counts, EDGES_PROGRESS))) ||
        !vao_trace_tips(task, sampling)) {
        return false;
    }
    vao_free(task, budget.demands);
    vao_free(task, budget.counts);
    if (sampling->measure->needs_rays) {
        report_exposure(sampling->elements->stage, sampling);
    }
    return true;
}

bool vao_bake_surface(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                      const vao_options *options) {
    const vao_stage *stage = tracer->stage;
    vao_elements elements;
    vao_sampling sampling;
    if (!vao_elements_build(task, stage, &elements) || !vao_task_lap(task, VAO_STEP_WELD) ||
        !vao_sampling_open(task, tracer, &elements, measure, options, &sampling) ||
        !vao_sample_surface(task, &sampling, options->quality)) {
        return false;
    }
    /* Memory peaks in the fit, which needs only the evidence. */
    vao_tracer_release(task, tracer);
    vao_free(task, sampling.surroundings);
    vao_free(task, sampling.rays.curve.triangles);
    vao_free(task, sampling.rays.curve.ranks);
    vao_task_aim(task, 0.95F);
    return vao_task_lap(task, VAO_STEP_TRACE) &&
           vao_fit(task, &elements, sampling.evidence, sampling.measure);
}
