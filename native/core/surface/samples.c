#include "samples.h"

#include "base/tuning.h"
#include "survey/decals.h"

/* Samples are traced and summed up in rounds, which bounds their memory. */
enum { ROUND_SAMPLES = 1 << 17, CHUNK_FANS = 128, CHUNK_TRIANGLES = 512, TIP_FANS = 8 };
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

/* A triangle that is being sampled. */
typedef struct {
    vao_facet facet;
    size_t triangle;
    vao_burial burial;
    bool traced;         /* its samples cast their fans */
    bool may_be_covered; /* a surface may lie flush against it */
    float edge;          /* the length that a slit is measured against */
} target;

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
           vao_parallel(task, triangles, CHUNK_TRIANGLES, find_indoors, sampling);
}

/* A covered triangle spoils faces that show only if it shares values with them round a sharp
 * edge. */
static bool shares_values_round_corners(const vao_stage *stage, const vao_facet *facet,
                                        size_t triangle) {
    bool shared = facet->part->placement->per_vertex;
    for (int k = 0; k < 3; k++) {
        shared |= fabsf(dot(stage->normals[stage->triangle_corners[triangle].of[k]],
                            facet->frame.z)) < VAO_SHARP_TURN;
    }
    return shared;
}

/* A measure that needs no rays casts them only to weigh the samples by their burial. That matters
 * on a coarse triangle alone, and after its first samples only if those found some of it buried. */
static bool is_traced(const vao_sampling *sampling, size_t triangle) {
    if (sampling->measure->needs_rays || sampling->measure->linear) {
        return sampling->measure->needs_rays;
    }
    if (sampling->evidence->triangles[triangle].count > 0 &&
        !sampling->surroundings[triangle].buried) {
        return false;
    }
    const vao_stage *stage = sampling->rays.stage;
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    return vao_longest_edge(points) >
           VAO_COARSE_EDGE * vao_part_of_triangle(stage, triangle)->reach;
}

static target target_of(const vao_sampling *sampling, const vao_part *part, size_t triangle) {
    const vao_surroundings *seen = &sampling->surroundings[triangle];
    target on = {vao_facet_of(&sampling->rays, part, triangle), .triangle = triangle, seen->burial,
                 is_traced(sampling, triangle), seen->may_be_covered};
    /* Add Detail can part a slit from what shows, and a viewer may stoop to see its shadow. */
    on.edge = part->placement->detail ? 0 : vao_longest_edge(on.facet.points);
    on.burial.large = on.facet.area > VAO_LARGE_AREA * square(part->reach);
    if (on.traced && sampling->evidence->triangles[triangle].count == 0 &&
        shares_values_round_corners(sampling->rays.stage, &on.facet, triangle)) {
        vao_fan fan;
        vao_sample_fan(&sampling->rays, &on.facet, 0, &fan);
        on.may_be_covered = vao_is_covered(sampling->tracer, part, &fan, on.facet.lift);
    }
    return on;
}

/* What a fan sees. Burial is judged within the part's reach, however far the measure looks. */
typedef struct {
    vao_sight close, far;
} sights;

static bool looks_far(const vao_measure *measure) {
    return measure->endless && !measure->aims_own_rays;
}

static void look(const vao_sampling *sampling, const vao_part *part, vao_fan *fan, sights *seen) {
    const vao_measure *measure = sampling->measure;
    if (!looks_far(measure)) {
        vao_look(sampling->tracer, part, fan, measure->looking, &seen->close);
        return;
    }
    fan->end = INFINITY;
    vao_look(sampling->tracer, part, fan, measure->looking, &seen->far);
    fan->end = part->reach;
    seen->close = seen->far;
    for (uint32_t rays = seen->far.stopped; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        seen->close.stopped &= seen->far.distance[ray] < fan->end ? ~0U : ~vao_ray_bits[ray];
    }
    seen->close.back &= seen->close.stopped;
}

/* Looks from the surface, or from above the decals that lie on it. Returns the buried fraction. */
static float look_from(const vao_sampling *sampling, target *on, vao_fan *fan, sights *seen) {
    const vao_tracer *tracer = sampling->tracer;
    const vao_facet *facet = &on->facet;
    const vao_sight *sight = &seen->close;
    if (!on->traced) {
        seen->close.stopped = 0;
        return 0;
    }
    look(sampling, facet->part, fan, seen);
    if (on->may_be_covered && vao_is_covered(tracer, facet->part, fan, facet->lift)) {
        return 1;
    }
    float buried = vao_buried_fraction(tracer, facet, fan, sight, &on->burial);
    if (buried < 0.5F && vao_may_see_decal(facet->part, fan, sight) &&
        vao_step_over_decals(tracer, facet->part, facet->lift, true, fan)) {
        look(sampling, facet->part, fan, seen);
        buried = vao_buried_fraction(tracer, facet, fan, sight, &on->burial);
    }
    return buried;
}

/* Fills a layer's values, and returns the variance of one ray. */
static float average_rays(const vao_measure *measure, const vao_facet *facet,
                          const vao_reading *sums, uint32_t fans, vao_sample_value *values) {
    const float per_ray = 1 / (float)(fans * VAO_FAN);
    const vec3 normal = facet->frame.z;
    float means[VAO_MAX_CHANNELS];
    float variance = 0;
    for (size_t channel = 0; channel < measure->channels; channel++) {
        means[channel] = facet->usable ? sums->values[channel] * per_ray : measure->unseen[channel];
        variance += greater(sums->squares[channel] * per_ray - square(means[channel]), 0);
    }
    if (measure->finish) {
        measure->finish(means);
    }
    for (size_t channel = 0; channel < measure->channels; channel++) {
        vec3 slope = sums->slopes[channel];
        values[channel] = (vao_sample_value){
            means[channel], scaled(along(slope, normal, -dot(slope, normal)), per_ray)};
    }
    return variance;
}

static void add_to_evidence(const vao_sampling *sampling, size_t triangle, const vao_sample *sample,
                            const vao_sample_value *values) {
    for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
        vao_add_sample(sampling->elements, &sampling->evidence[layer], triangle,
                       sample->barycentric, &values[layer * sampling->measure->channels],
                       sample->variances[layer], sample->weight);
    }
}

/* Reads `fans` fans at the sample's position, from number `first_fan` of the triangle's sequence
 * on. */
static void trace_sample(const vao_sampling *sampling, target *on, uint32_t first_fan,
                         uint32_t fans, vao_sample *sample, vao_sample_value *values) {
    const vao_tracer *tracer = sampling->tracer;
    const vao_measure *measure = sampling->measure;
    const vao_part *part = on->facet.part;
    vao_reading layers[VAO_MAX_LAYERS] = {0};
    float buried = 0;
    float open = 0;
    sample->prominence = 1;
    for (uint32_t number = first_fan; number < first_fan + fans; number++) {
        vao_fan fan;
        sights seen;
        const vao_directions *local =
            vao_surface_fan(&sampling->rays, &on->facet, sample->barycentric, number, &fan);
        vec3 position = along(fan.origin, fan.facing, -on->facet.lift);
        buried += look_from(sampling, on, &fan, &seen);
        open += vao_slit_exposure(&fan, &seen.close, on->edge);
        if (measure->is_light && sampling->keep && number == first_fan) {
            sample->prominence = vao_prominence(&sampling->viewers, part, &fan, &seen.far);
        }
        fan.end = measure->endless ? INFINITY : fan.end;
        const vao_probe probe = {tracer,
                                 part,
                                 &fan,
                                 looks_far(measure) ? &seen.far : &seen.close,
                                 sampling->measures_slopes ? local->z : NULL,
                                 on->triangle,
                                 position};
        measure->add(measure, &probe, layers);
    }
    for (size_t layer = 0; layer < vao_layer_count(measure); layer++) {
        sample->variances[layer] = average_rays(measure, &on->facet, &layers[layer], fans,
                                                &values[layer * measure->channels]);
    }
    sample->buried = buried > 0 || open < (float)fans;
    sample->burial = on->burial;
    sample->may_be_covered = on->may_be_covered;
    sample->exposure =
        greater(vao_exposure(buried / (float)fans) * open / (float)fans, VAO_BURIED_WEIGHT);
    const float shown = greater(1 - layers->moot / (float)(fans * VAO_FAN), VAO_MOOT_WEIGHT);
    sample->weight = greater(sample->exposure * shown, VAO_BURIED_WEIGHT);
}

static size_t place_of_sample(const round_of_samples *round, size_t index) {
    size_t place = 0;
    for (size_t count = round->triangle_count; count > 1; count -= count / 2) {
        place += round->starts[place + count / 2] <= index ? count / 2 : 0;
    }
    return place;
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
        target on = target_of(sampling, part, triangle);
        for (size_t until = fewer(index + run, round->starts[place + 1]); index < until; index++) {
            uint32_t number = sampling->evidence->triangles[triangle].count + (uint32_t)index -
                              round->starts[place];
            vao_place_sample(on.facet.scatter, number, round->samples[index].barycentric);
            trace_sample(sampling, &on, number * fans, fans, &round->samples[index],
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
        add_to_evidence(sampling, triangle, sample,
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
            traced +=
                is_traced(sampling, round.triangles[place]) ? counts[round.triangles[place]] : 0;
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

void vao_trace_within(const vao_sampling *sampling, size_t triangle, const vec3 points[3],
                      uint32_t series, uint32_t first, uint32_t count, vao_sample *samples,
                      vao_sample_value *values) {
    const uint32_t fans = sampling->rays.sample_fans;
    target on = target_of(sampling, vao_part_of_triangle(sampling->rays.stage, triangle), triangle);
    vao_narrow_facet(&on.facet, points, series);
    on.burial.large |= sampling->surroundings[triangle].buried;
    for (uint32_t i = 0; i < count; i++) {
        vao_place_sample(on.facet.scatter, first + i, samples[i].barycentric);
        trace_sample(sampling, &on, (first + i) * fans, fans, &samples[i],
                     &values[vao_values_per_sample(sampling->measure) * i]);
    }
}

typedef struct {
    const vao_sampling *sampling;
    bool *tips; /* three per triangle: the corners to look from */
} tip_search;

/* The corner of the longest triangle at a cluster, if all that meet there seem buried. */
static void choose_tip(void *context, size_t cluster) {
    const tip_search *search = context;
    const vao_stage *stage = search->sampling->rays.stage;
    const vao_groups *corners = &search->sampling->elements->neighbours.corners;
    const uint32_t *first = &corners->members[corners->starts[cluster]];
    const uint32_t *last = &corners->members[corners->starts[cluster + 1]];
    bool buried = first < last;
    for (const uint32_t *corner = first; buried && corner < last; corner++) {
        const uint32_t count = search->sampling->evidence->triangles[*corner / 3].count;
        buried =
            search->sampling->surroundings[*corner / 3].exposure < lesser(0.05F * (float)count, 1);
    }
    float longest = 0;
    uint32_t tip = 0;
    for (const uint32_t *corner = first; buried && corner < last; corner++) {
        vec3 points[3];
        vao_triangle_points(stage, *corner / 3, points);
        if (vao_longest_edge(points) > 1.001F * longest) {
            longest = vao_longest_edge(points);
            tip = *corner;
        }
    }
    if (buried &&
        longest > VAO_TIP_LENGTH * vao_detail_scale(vao_part_of_triangle(stage, tip / 3))) {
        search->tips[tip] = true;
    }
}

static void trace_tips(void *context, size_t triangle) {
    const tip_search *search = context;
    const vao_sampling *sampling = search->sampling;
    for (size_t k = 0; k < 3; k++) {
        if (!search->tips[3 * triangle + k]) {
            continue;
        }
        target on =
            target_of(sampling, vao_part_of_triangle(sampling->rays.stage, triangle), triangle);
        on.burial.large = true;
        vao_sample tip = {.barycentric = {VAO_SAMPLE_MARGIN, VAO_SAMPLE_MARGIN, VAO_SAMPLE_MARGIN}};
        tip.barycentric[k] = 1 - 2 * VAO_SAMPLE_MARGIN;
        vao_sample_value values[VAO_MAX_SAMPLE_VALUES];
        trace_sample(sampling, &on, 0, 1, &tip, values);
        if (tip.exposure > 100 * VAO_BURIED_WEIGHT) {
            trace_sample(sampling, &on, 0, TIP_FANS, &tip, values);
            for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
                tip.variances[layer] /= TIP_FANS;
            }
            tip.weight /= 2;
            sampling->surroundings[triangle].exposure += tip.exposure / 2;
            add_to_evidence(sampling, triangle, &tip, values);
        }
    }
}

bool vao_trace_tips(vao_task *task, vao_sampling *sampling) {
    size_t triangles = sampling->rays.stage->baked.triangles;
    tip_search search = {sampling, VAO_ZEROS(task, bool, 3 * triangles)};
    if (vao_for_each(task, sampling->elements->topology.cluster_count, 8 * (size_t)CHUNK_TRIANGLES,
                     choose_tip, &search)) {
        vao_for_each(task, triangles, CHUNK_TRIANGLES, trace_tips, &search);
    }
    vao_free(task, search.tips);
    return vao_task_continues(task);
}
