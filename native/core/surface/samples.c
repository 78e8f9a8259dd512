#include "samples.h"

#include "fit/tuning.h"
#include "survey/burial.h"
#include "survey/decals.h"

#define SHARP_TURN 0.8F /* a cosine */

/* Samples are traced and summed up in rounds, which bounds their memory. */
enum { ROUND_SAMPLES = 1 << 17, CHUNK_FANS = 128, CHUNK_TRIANGLES = 512, TIP_FANS = 8 };

typedef struct {
    float shares[3];
    float weight, variance;
    bool bright, buried;
} sample;

/* The samples of a run of triangles. Those of its i-th are from starts[i] up to starts[i + 1]. */
typedef struct {
    const vao_sampling *sampling;
    size_t first_triangle, triangle_count;
    uint32_t *starts;
    sample *samples;
    vao_sample_value *values; /* the measure's channels for each sample */
} round_of_samples;

/* A triangle that is being sampled. */
typedef struct {
    vao_facet facet;
    bool indoors;
    bool looks_far;      /* even where no back face is within reach */
    bool may_be_covered; /* by a surface that lies flush against it */
} target;

bool vao_sampling_open(vao_task *task, const vao_tracer *tracer, const vao_elements *elements,
                       const vao_options *options, vao_sampling *sampling) {
    const vao_stage *stage = tracer->stage;
    size_t triangles = stage->baked.triangles;
    *sampling = (vao_sampling){
        .tracer = tracer,
        .elements = elements,
        .measure = vao_measure_of(options),
        .measures_slopes = options->spread == 1 &&
                           elements->topology.unknown_count > elements->topology.cluster_count,
        .evidence = {VAO_ZEROS(task, vao_moments, triangles),
                     VAO_ZEROS(task, vao_channel_moments, stage->channels * triangles),
                     vao_sample_fans(options) * VAO_FAN},
        .surroundings = VAO_ZEROS(task, vao_surroundings, triangles)};
    return vao_task_continues(task) && vao_surface_rays_open(task, stage, options, &sampling->rays);
}

void vao_forget_samples(const vao_sampling *sampling, size_t triangle) {
    size_t channels = sampling->measure->channels;
    sampling->evidence.triangles[triangle] = (vao_moments){0};
    memset(&sampling->evidence.channels[channels * triangle], 0,
           channels * sizeof(vao_channel_moments));
}

/* Only such a triangle can spoil faces that show, if it is covered itself. */
static bool shares_values_round_corners(const vao_stage *stage, const vao_facet *facet,
                                        size_t triangle) {
    bool shares = facet->part->placement->per_vertex;
    for (int k = 0; k < 3; k++) {
        shares |= fabsf(dot(stage->normals[stage->triangle_corners[triangle].of[k]],
                            facet->frame.z)) < SHARP_TURN;
    }
    return shares;
}

static target target_of(const vao_sampling *sampling, const vao_part *part, size_t triangle) {
    target own = {.facet = vao_facet_of(&sampling->rays, part, triangle),
                  .indoors = sampling->surroundings[triangle].indoors};
    own.looks_far = own.facet.area > VAO_LARGE_AREA * square(part->reach);
    if (shares_values_round_corners(sampling->rays.stage, &own.facet, triangle)) {
        vao_fan fan;
        vao_sample_fan(&sampling->rays, &own.facet, 0, &fan);
        own.may_be_covered = vao_is_covered(sampling->tracer, part, &fan, own.facet.lift);
    }
    return own;
}

/* The steepest ray tells whether a decal is worth looking for. */
static bool may_see_decal(const vao_part *part, const vao_directions *local,
                          const vao_sight *sight) {
    return sight->crossed & 1 ||
           (sight->back & 1 && sight->distance[0] * local->z[0] < 2 * vao_decal_gap(part));
}

/* Reads `fans` fans, from number `first_fan` of the triangle's sequence on, at the sample's shares.
 */
static void trace_sample(const vao_sampling *sampling, const target *on, uint32_t first_fan,
                         uint32_t fans, sample *own, vao_sample_value *values) {
    const vao_tracer *tracer = sampling->tracer;
    const vao_measure *measure = sampling->measure;
    const vao_part *part = on->facet.part;
    vao_reading sums = {0};
    float buried = 0;
    own->bright = false;
    for (uint32_t number = first_fan; number < first_fan + fans; number++) {
        vao_fan fan;
        vao_sight sight;
        const vao_directions *local =
            vao_surface_fan(&sampling->rays, &on->facet, own->shares, number, &fan);
        bool covered = on->may_be_covered && vao_is_covered(tracer, part, &fan, on->facet.lift);
        vao_look(tracer, part, &fan, measure->looking, &sight);
        if (may_see_decal(part, local, &sight) &&
            vao_step_over_decals(tracer, part, on->facet.lift, &fan)) {
            vao_look(tracer, part, &fan, measure->looking, &sight);
        }
        measure->add(
            &(vao_probe){tracer, part, &fan, &sight, sampling->measures_slopes ? local->z : NULL},
            &sums);
        own->bright |= sight.stopped != fan.live;
        if (covered) {
            buried += 1;
        } else if (sight.back || on->looks_far) {
            buried += vao_buried_share(tracer, part, &fan, &sight, on->indoors);
        }
    }
    float share = 1 / (float)(fans * VAO_FAN);
    vec3 normal = on->facet.frame.z;
    own->variance = 0;
    for (size_t channel = 0; channel < measure->channels; channel++) {
        vec3 slope = sums.slopes[channel];
        values[channel] = (vao_sample_value){
            on->facet.usable ? sums.values[channel] * share : measure->unseen[channel],
            scaled(along(slope, normal, -dot(slope, normal)), share)};
        own->variance += greater(sums.squares[channel] * share - square(values[channel].value), 0);
    }
    own->buried = buried > 0;
    own->weight = greater(vao_exposure(buried / (float)fans), VAO_BURIED_WEIGHT);
}

static size_t place_of_sample(const round_of_samples *round, size_t index) {
    size_t place = 0;
    for (size_t count = round->triangle_count; count > 1; count -= count / 2) {
        place += round->starts[place + count / 2] <= index ? count / 2 : 0;
    }
    return place;
}

static void trace_samples(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const round_of_samples *round = context;
    const vao_sampling *sampling = round->sampling;
    const uint32_t fans = sampling->rays.sample_fans;
    size_t place = place_of_sample(round, begin);
    const vao_part *part =
        vao_part_of_triangle(sampling->rays.stage, round->first_triangle + place);
    for (size_t index = begin; index < end; place++) {
        if (index == round->starts[place + 1]) {
            continue;
        }
        size_t triangle = round->first_triangle + place;
        part = vao_part_from(part, triangle);
        target on = target_of(sampling, part, triangle);
        for (; index < fewer(end, round->starts[place + 1]); index++) {
            uint32_t number = sampling->evidence.triangles[triangle].count + (uint32_t)index -
                              round->starts[place];
            vao_sample_shares(on.facet.scatter, number, round->samples[index].shares);
            trace_sample(sampling, &on, number * fans, fans, &round->samples[index],
                         &round->values[sampling->measure->channels * index]);
        }
    }
}

static void sum_up_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const round_of_samples *round = context;
    const vao_sampling *sampling = round->sampling;
    for (size_t place = begin; place < end; place++) {
        size_t triangle = round->first_triangle + place;
        vao_surroundings *seen = &sampling->surroundings[triangle];
        for (size_t index = round->starts[place]; index < round->starts[place + 1]; index++) {
            const sample *own = &round->samples[index];
            vao_add_sample(sampling->elements, &sampling->evidence, triangle, own->shares,
                           &round->values[sampling->measure->channels * index], own->variance,
                           own->weight);
            sampling->evidence.triangles[triangle].count++;
            seen->bright_samples += own->bright && seen->bright_samples < UINT16_MAX;
            seen->buried |= own->buried;
        }
    }
}

bool vao_trace_samples(vao_task *task, vao_sampling *sampling, const uint32_t *counts,
                       float progress) {
    size_t triangles = sampling->rays.stage->baked.triangles;
    double left = 0;
    for (size_t triangle = 0; triangle < triangles; triangle++) {
        left += counts[triangle];
    }
    round_of_samples round = {
        sampling, .starts = VAO_ZEROS(task, uint32_t, fewer(triangles, ROUND_SAMPLES) + 1)};
    for (; left > 0 && vao_task_continues(task); round.first_triangle += round.triangle_count) {
        size_t most = fewer(triangles - round.first_triangle, ROUND_SAMPLES);
        size_t place = 0;
        for (; place < most && round.starts[place] < ROUND_SAMPLES; place++) {
            round.starts[place + 1] = round.starts[place] + counts[round.first_triangle + place];
        }
        round.triangle_count = place;
        size_t count = round.starts[place];
        round.samples = VAO_NEW(task, sample, count);
        round.values = VAO_NEW(task, vao_sample_value, sampling->measure->channels * count);
        task->statistics.rays += count * sampling->evidence.sample_rays;
        vao_task_approach(task, progress, (float)((double)count / left));
        left -= (double)count;
        if (vao_parallel(task, count, CHUNK_FANS / sampling->rays.sample_fans + 1, trace_samples,
                         &round)) {
            vao_parallel(task, place, CHUNK_TRIANGLES, sum_up_triangles, &round);
        }
        vao_free(task, round.samples);
        vao_free(task, round.values);
    }
    vao_free(task, round.starts);
    return vao_task_continues(task);
}

static void trace_tip(const vao_sampling *sampling, const target *on, size_t triangle, int k) {
    sample tip = {.shares = {VAO_SAMPLE_MARGIN, VAO_SAMPLE_MARGIN, VAO_SAMPLE_MARGIN}};
    tip.shares[k] = 1 - 2 * VAO_SAMPLE_MARGIN;
    vao_sample_value values[VAO_MAX_CHANNELS];
    trace_sample(sampling, on, 0, 1, &tip, values);
    if (tip.bright && tip.weight > 100 * VAO_BURIED_WEIGHT) {
        trace_sample(sampling, on, 0, TIP_FANS, &tip, values);
        vao_add_sample(sampling->elements, &sampling->evidence, triangle, tip.shares, values,
                       tip.variance / TIP_FANS, tip.weight / 2);
    }
}

static void trace_tips(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const vao_sampling *sampling = context;
    const vao_part *part = vao_part_of_triangle(sampling->rays.stage, begin);
    for (size_t triangle = begin; triangle < end; triangle++) {
        const vao_moments *moments = &sampling->evidence.triangles[triangle];
        if (moments->count == 0 || moments->weight >= lesser(0.05F * (float)moments->count, 1)) {
            continue;
        }
        vec3 points[3];
        vao_triangle_points(sampling->rays.stage, triangle, points);
        part = vao_part_from(part, triangle);
        if (vao_longest_edge(points) >
            VAO_TIP_LENGTH * lesser(part->reach, VAO_PART_SCALE * part->diagonal)) {
            target on = target_of(sampling, part, triangle);
            on.looks_far = true;
            for (int k = 0; k < 3; k++) {
                trace_tip(sampling, &on, triangle, k);
            }
        }
    }
}

bool vao_trace_tips(vao_task *task, vao_sampling *sampling) {
    return vao_parallel(task, sampling->rays.stage->baked.triangles, CHUNK_TRIANGLES, trace_tips,
                        sampling);
}
