#include "samples.h"

#include "one_sample.h"

/* Samples are traced and summed up in rounds, which bounds their memory. */
enum { ROUND_SAMPLES = 1 << 17, CHUNK_FANS = 128, CHUNK_TRIANGLES = 512 };
/* So many samples of a triangle are traced in a row, since each learns from those before it. */
enum { RUN = 64 };

/* The samples of some triangles. Those of its i-th are from starts[i] up to starts[i + 1]. */
typedef struct {
    const vao_sampling *sampling;
    const uint32_t *triangles;
    size_t triangle_count;
    uint32_t *starts;
    vao_sample *samples;
    vao_sample_value *values; /* `vao_values_per_sample` for each */
} round_of_samples;

/* The first triangle of each piece asks for all. */
static void find_indoors(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const vao_sampling *sampling = context;
    const vao_part *part = vao_part_of_triangle(sampling->rays.stage, begin);
    for (size_t triangle = begin; triangle < end; triangle++) {
        part = vao_part_from(part, triangle);
        const size_t first = part->first.triangles;
        const vao_part_piece piece = {part, part->shape->pieces.numbers[triangle - first]};
        const vao_members members = vao_piece_triangles(&part->shape->pieces, piece.number);
        if (first + *members.first == triangle &&
            vao_is_indoors(sampling->tracer, &sampling->rays, piece)) {
            for (const uint32_t *next = members.first; next < members.end; next++) {
                sampling->surroundings[first + *next].burial.indoors = true;
            }
        }
    }
}

bool vao_sampling_open(vao_task *task, const vao_tracer *tracer, const vao_elements *elements,
                       const vao_measure *measure, const vao_options *options,
                       vao_sampling *sampling) {
    const vao_stage *stage = tracer->stage;
    size_t triangles = stage->baked.triangles;
    *sampling = (vao_sampling){
        .tracer = tracer,
        .elements = elements,
        .measure = measure,
        .viewers =
            measure->is_light ? vao_find_viewers(tracer, &options->lighting) : (vao_viewers){0},
        .measures_slopes = options->spread == 1 &&
                           elements->topology.unknown_count > elements->topology.cluster_count,
        .surroundings = VAO_ZEROS(task, vao_surroundings, triangles)};
    return vao_evidence_open(task, stage, measure, vao_sample_fans(options) * VAO_FAN,
                             sampling->evidence) &&
           vao_surface_rays_open(task, stage, options, &sampling->rays) &&
           vao_stagger_fans(task, &sampling->rays) &&
           vao_parallel(task, triangles, vao_tracing_chunk(triangles), find_indoors, sampling);
}

static size_t place_of_sample(const round_of_samples *round, size_t index) {
    size_t place = 0;
    for (size_t count = round->triangle_count; count > 1; count -= count / 2) {
        place += round->starts[place + count / 2] <= index ? count / 2 : 0;
    }
    return place;
}

/* The curve leaps about in the stage's arrays, so a dense mesh would wait for memory at every
 * triangle. This fetches what the next two need: the nearer one's points, and the other's numbers.
 * It must be inlined, since GCC drops a call that only fetches.
 */
static inline __attribute__((always_inline)) void fetch_ahead(const round_of_samples *round,
                                                              size_t place) {
    if (place + 2 >= round->triangle_count) {
        return;
    }
    const vao_sampling *sampling = round->sampling;
    const vao_stage *stage = sampling->rays.stage;
    const size_t next = round->triangles[place + 1];
    for (int k = 0; k < 3; k++) {
        __builtin_prefetch(&stage->positions[stage->triangle_vertices[next].of[k]]);
        __builtin_prefetch(&stage->normals[stage->triangle_corners[next].of[k]]);
    }
    const size_t later = round->triangles[place + 2];
    __builtin_prefetch(&stage->triangle_vertices[later]);
    __builtin_prefetch(&stage->triangle_corners[later]);
    __builtin_prefetch(&sampling->rays.curve.ranks[later]);
    __builtin_prefetch(&sampling->surroundings[later]);
    __builtin_prefetch(&sampling->evidence->triangles[later].count);
}

/* Traces the runs that start in the chunk. */
static void trace_samples(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const round_of_samples *round = context;
    const vao_sampling *sampling = round->sampling;
    const uint32_t fans = sampling->rays.sample_fans;
    const uint32_t run = RUN / fans + 1;
    size_t place = place_of_sample(round, begin);
    const vao_part *part = vao_part_of_triangle(sampling->rays.stage, round->triangles[place]);
    size_t index = round->starts[place] + (begin - round->starts[place] + run - 1) / run * run;
    for (index = fewer(index, round->starts[place + 1]); index < end;) {
        while (index == round->starts[place + 1]) {
            place++;
        }
        size_t triangle = round->triangles[place];
        part = vao_part_from(part, triangle);
        vao_target on = vao_target_of(sampling, part, triangle);
        fetch_ahead(round, place);
        for (size_t until = fewer(index + run, round->starts[place + 1]); index < until; index++) {
            uint32_t number = sampling->evidence->triangles[triangle].count + (uint32_t)index -
                              round->starts[place];
            vao_place_sample(on.facet.scatter, number, round->samples[index].barycentric);
            vao_trace_sample(sampling, &on, number * fans, fans, &round->samples[index],
                             &round->values[vao_values_per_sample(sampling->measure) * index]);
        }
    }
}

static void sum_up_triangle(void *context, size_t place) {
    const round_of_samples *round = context;
    const vao_sampling *sampling = round->sampling;
    size_t triangle = round->triangles[place];
    vao_surroundings *seen = &sampling->surroundings[triangle];
    for (size_t index = round->starts[place]; index < round->starts[place + 1]; index++) {
        const vao_sample *sample = &round->samples[index];
        vao_add_to_evidence(sampling, triangle, sample,
                            &round->values[vao_values_per_sample(sampling->measure) * index]);
        seen->exposure += sample->exposure;
        seen->buried |= sample->buried;
        seen->may_be_covered = sample->may_be_covered;
        seen->burial.closed_in |= sample->burial.closed_in;
        seen->burial.open_backs = sample->burial.open_backs;
    }
    for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
        sampling->evidence[layer].triangles[triangle].count +=
            round->starts[place + 1] - round->starts[place];
    }
}

static void hand_to_keeper(const round_of_samples *round, double all) {
    const vao_sampling *sampling = round->sampling;
    for (size_t place = 0; sampling->keep && place < round->triangle_count; place++) {
        size_t triangle = round->triangles[place];
        size_t first = round->starts[place];
        vao_traced traced = {triangle,
                             round->starts[place + 1] - first,
                             all,
                             sampling->evidence->triangles[triangle].count == 0,
                             &round->samples[first],
                             &round->values[vao_values_per_sample(sampling->measure) * first]};
        if (traced.count > 0 && !sampling->keep(sampling->keeper, &traced)) {
            return;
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
    const double all = left;
    /* Along the curve, rays find in the cache what those before them have met. */
    const uint32_t *order = sampling->rays.curve.triangles;
    round_of_samples round = {
        sampling, order, .starts = VAO_ZEROS(task, uint32_t, fewer(triangles, ROUND_SAMPLES) + 1)};
    for (; left > 0 && vao_task_continues(task); round.triangles += round.triangle_count) {
        size_t most = fewer((size_t)(order + triangles - round.triangles), ROUND_SAMPLES);
        size_t place = 0;
        size_t traced = 0;
        for (; place < most && round.starts[place] < ROUND_SAMPLES; place++) {
            round.starts[place + 1] = round.starts[place] + counts[round.triangles[place]];
            traced += vao_is_traced(sampling, round.triangles[place])
                          ? counts[round.triangles[place]]
                          : 0;
        }
        round.triangle_count = place;
        size_t count = round.starts[place];
        round.samples = VAO_NEW(task, vao_sample, count);
        round.values =
            VAO_NEW(task, vao_sample_value, vao_values_per_sample(sampling->measure) * count);
        task->statistics.rays += traced * sampling->evidence->sample_rays;
        vao_task_approach(task, progress, (float)((double)count / left));
        left -= (double)count;
        if (vao_parallel(task, count, CHUNK_FANS / sampling->rays.sample_fans + 1, trace_samples,
                         &round)) {
            hand_to_keeper(&round, all);
            vao_for_each(task, place, CHUNK_TRIANGLES, sum_up_triangle, &round);
        }
        vao_free(task, round.samples);
        vao_free(task, round.values);
    }
    vao_free(task, round.starts);
    return vao_task_continues(task);
}
