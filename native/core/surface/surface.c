/* Method SURFACE: a pilot round of samples, more where it leaves doubt, and a fit to them all. */
#include "methods.h"

#include "budget.h"

#include "fit.h"
#include "indoors.h"

#define PILOT_PROGRESS 0.35F
#define TRACED_PROGRESS 0.92F

/* Samples after the pilot are traced and summed up in rounds, which bounds their memory. */
enum { ROUND_SAMPLES = 1 << 20, CHUNK = 512 };

typedef struct {
    vao_sampling sampling;
    vao_round round;
    vao_moments *moments;
    bool tilts; /* the slope of occlusion holds for a whole hemisphere only */
} gathering;

/* One triangle's samples, in the order of their sequence: the pilot's, then the round's. */
typedef struct {
    const vao_sample *kept, *later;
    uint32_t kept_count, count;
} sample_list;

static vao_sample sample_at(const sample_list *list, uint32_t index) {
    return index < list->kept_count ? list->kept[index] : list->later[index - list->kept_count];
}

static float sum_up(const gathering *gather, const vao_part *part, size_t triangle,
                    const sample_list *list) {
    const vao_surface_rays *rays = &gather->sampling.rays;
    vec3 points[3];
    vao_triangle_points(rays->stage, triangle, points);
    vao_scatter scatter = vao_scatter_of(rays, part, triangle, points);
    /* A face without area still gives its corners values, where nothing else does. */
    float area = greater(length(vao_area_normal(points)) / 2, 1e-20F);
    vao_moments moments = {0};
    float exposures = 0;
    float weights = 0;
    float squared_weights = 0;
    for (uint32_t index = 0; index < list->count; index++) {
        vao_sample sample = sample_at(list, index);
        float weight = vao_sample_weight(sample);
        float shares[3];
        vao_sample_shares(scatter, index, shares);
        vao_moments_add(&moments, shares, vao_sample_occlusion(sample),
                        weight * area / (float)list->count);
        vec3 slope = {sample.slope[0], sample.slope[1], sample.slope[2]};
        moments.slope = along(moments.slope, slope, weight);
        exposures += vao_exposure(vao_sample_buried(sample));
        weights += weight;
        moments.shallow += (float)sample.shallow / (float)list->count;
        squared_weights += square(weight);
    }
    moments.slope = scaled(moments.slope, (float)gather->tilts / (VAO_SLOPE_STEPS * weights));
    moments.noise = squared_weights / (square(weights) * (float)(rays->sample_fans * VAO_FAN));
    gather->moments[triangle] = moments;
    return clamp01(exposures / (float)list->count);
}

static void sum_up_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const gathering *gather = context;
    const vao_sampling *sampling = &gather->sampling;
    const vao_round *round = &gather->round;
    const vao_part *part =
        vao_part_of_triangle(sampling->rays.stage, round->first_triangle + begin);
    for (size_t place = begin; place < end; place++) {
        size_t triangle = round->first_triangle + place;
        part = vao_part_from(part, triangle);
        uint32_t kept = vao_kept_samples(sampling, triangle);
        sample_list list = {sampling->pilot.samples + sampling->pilot.starts[triangle],
                            round->samples + round->starts[place], kept,
                            kept + round->starts[place + 1] - round->starts[place]};
        part->placement->shading.exposure[triangle - part->first.triangles] =
            sum_up(gather, part, triangle, &list);
    }
}

static bool trace_rest(vao_task *task, gathering *gather, const uint32_t *counts) {
    size_t triangles = gather->sampling.pilot.triangle_count;
    double total = 1;
    for (size_t triangle = 0; triangle < triangles; triangle++) {
        total += counts[triangle];
    }
    vao_round *round = &gather->round;
    round->starts = VAO_ZEROS(task, uint32_t, fewer(triangles, ROUND_SAMPLES) + 1);
    gather->moments = VAO_NEW(task, vao_moments, triangles);
    double traced = 0;
    while (round->first_triangle < triangles && vao_task_continues(task)) {
        size_t most = fewer(triangles - round->first_triangle, ROUND_SAMPLES);
        size_t place = 0;
        for (; place < most && round->starts[place] < ROUND_SAMPLES; place++) {
            round->starts[place + 1] = round->starts[place] + counts[round->first_triangle + place];
        }
        round->triangle_count = place;
        traced += round->starts[place];
        vao_task_aim(task,
                     PILOT_PROGRESS + (TRACED_PROGRESS - PILOT_PROGRESS) * (float)(traced / total));
        if (vao_trace_round(task, &gather->sampling, round)) {
            vao_parallel(task, place, CHUNK, sum_up_triangles, gather);
        }
        vao_free(task, round->samples);
        round->first_triangle += place;
    }
    return vao_task_continues(task);
}

static bool samples_allowed(vao_task *task, const vao_budget *budget, const vao_options *options) {
    /* Within the limit on rays, the pilot's samples can be counted in 32 bits. */
    return vao_rays_allowed(task,
                            vao_budget_most_samples(budget) * vao_sample_fans(options) * VAO_FAN);
}

bool vao_bake_surface(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer) {
    vao_topology topology;
    vao_budget budget;
    gathering gather = {.sampling.tracer = tracer, .tilts = options->spread == 1};
    vao_sampling *sampling = &gather.sampling;
    if (!vao_topology_build(task, stage, true, &topology) ||
        !vao_budget_open(task, stage, &topology, options->quality, &budget) ||
        !samples_allowed(task, &budget, options) ||
        !vao_plan_pilot(task, &budget, &sampling->pilot) ||
        !vao_surface_rays_open(task, stage, options, &sampling->rays) ||
        !vao_task_lap(task, VAO_STEP_WELD) || !vao_tracer_build(task, stage, options, tracer) ||
        !vao_task_lap(task, VAO_STEP_BUILD)) {
        return false;
    }
    sampling->indoors = VAO_ZEROS(task, bool, stage->baked.triangles);
    vao_task_aim(task, PILOT_PROGRESS);
    if (!vao_trace_round(task, sampling, &sampling->pilot) ||
        !vao_find_indoors(task, &topology, sampling)) {
        return false;
    }
    uint32_t *counts = vao_plan_rest(task, &budget, sampling);
    if (!counts || !trace_rest(task, &gather, counts) ||
        !vao_probe(task, tracer, options, &sampling->rays)) {
        return false;
    }
    vao_tracer_release(task, tracer);
    vao_free(task, counts);

    vao_free(task, sampling->pilot.samples);
    return vao_task_lap(task, VAO_STEP_TRACE) && vao_fit(task, stage, &topology, gather.moments);
}
