/* A triangle's samples are its spread times the sum of its demand and its part's allowance.
 *
 * The error by area is least when the demand grows with the triangle's size, which is the root of
 * its area times the unknowns that it must settle. Some demand goes by the unknowns alone, since
 * artists look closely at small triangles. The spread is the deviation of the values that the pilot
 * round has read there, times their exposure. The constants are in base/tuning.h.
 */
#include "budget.h"

#include "base/stretches.h"
#include "base/tuning.h"

enum { CHUNK = 1024 };

/* A triangle settles half an unknown in a smooth mesh, and three if it stands alone. */
static float unknowns_of(const vao_elements *elements, size_t triangle) {
    float unknowns = 0;
    for (size_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        const uint32_t *starts = &elements->neighbours.corners.starts[elements->clusters[corner]];
        unknowns += 1 / (float)(starts[1] - starts[0]);
    }
    return unknowns;
}

static bool is_pinned(const vao_stage *stage, const vao_part *part, size_t triangle) {
    bool pinned = part->placement->pinned != NULL;
    for (int k = 0; pinned && k < 3; k++) {
        pinned = vao_pinned_values(stage, part,
                                   stage->triangle_corners[triangle].of[k] - part->first.corners);
    }
    return pinned;
}

typedef struct {
    const vao_budget *budget;
    double *part_sizes;
} demanding;

/* The context of each run over the parts begins with the budget. */
static size_t count_triangles(const void *context, size_t part) {
    const vao_stage *stage = (*(const vao_budget *const *)context)->elements->stage;
    return stage->parts[part].placement->mesh->triangle_count;
}

static void add_size(void *context, size_t part, const void *size) {
    ((const demanding *)context)->part_sizes[part] += *(const double *)size;
}

static void measure_sizes(void *context, vao_stretch stretch, void *size) {
    const demanding *work = context;
    const vao_elements *elements = work->budget->elements;
    float *demands = work->budget->demands;
    size_t first = elements->stage->parts[stretch.list].first.triangles;
    double total = 1e-30;
    for (size_t triangle = first + stretch.begin; triangle < first + stretch.end; triangle++) {
        vec3 points[3];
        vao_triangle_points(elements->stage, triangle, points);
        demands[triangle] = sqrtf(vao_area(points) * unknowns_of(elements, triangle));
        total += demands[triangle];
    }
    *(double *)size = total;
}

static void set_demands(void *context, vao_stretch stretch) {
    const demanding *work = context;
    const vao_budget *budget = work->budget;
    const vao_elements *elements = budget->elements;
    const vao_part *part = &elements->stage->parts[stretch.list];
    double size = work->part_sizes[stretch.list];
    double count = (double)part->placement->mesh->triangle_count;
    double patches = fmin(size / vao_detail_scale(part), VAO_MOST_PATCHES + count / 10);
    float by_size = (float)((VAO_TRIANGLE_SAMPLES * count + VAO_PATCH_SAMPLES * patches) / size);
    size_t first = part->first.triangles;
    for (size_t triangle = first + stretch.begin; triangle < first + stretch.end; triangle++) {
        float *demand = &budget->demands[triangle];
        *demand = by_size * *demand + VAO_UNKNOWN_SAMPLES * unknowns_of(elements, triangle);
        *demand *= is_pinned(elements->stage, part, triangle) ? 0 : budget->effort;
    }
}

bool vao_budget_open(vao_task *task, const vao_elements *elements, vao_quality quality,
                     vao_budget *budget) {
    const float efforts[] = {[VAO_QUALITY_DRAFT] = VAO_DRAFT_EFFORT,
                             [VAO_QUALITY_NORMAL] = 1,
                             [VAO_QUALITY_HIGH] = VAO_HIGH_EFFORT};
    const vao_stage *stage = elements->stage;
    *budget = (vao_budget){elements, efforts[quality], VAO_NEW(task, float, stage->baked.triangles),
                           VAO_NEW(task, uint32_t, stage->baked.triangles)};
    const size_t parts = stage->baked_part_count;
    demanding work = {budget, VAO_ZEROS(task, double, parts)};
    return vao_sum_lists(task, parts,
                         (vao_summing){count_triangles, measure_sizes, add_size, sizeof(double)},
                         &work) &&
           vao_run_lists(task, parts, count_triangles, set_demands, &work);
}

double vao_budget_most_samples(const vao_budget *budget) {
    double total =
        (double)budget->elements->stage->baked_part_count * budget->effort * VAO_PART_SAMPLES;
    for (size_t triangle = 0; triangle < budget->elements->stage->baked.triangles; triangle++) {
        total += VAO_MOST_SPREAD * budget->demands[triangle] + 1;
    }
    return total;
}

static uint32_t rounded_samples(float demand) {
    return demand > 0 ? (uint32_t)greater(demand + 0.5F, 1) : 0;
}

/* A draft has the whole pilot round, since a shadow that this misses is lost and not just noisy. */
void vao_plan_pilot(const vao_budget *budget) {
    const float fraction = VAO_PILOT_FRACTION / lesser(budget->effort, 1);
    for (size_t triangle = 0; triangle < budget->elements->stage->baked.triangles; triangle++) {
        budget->counts[triangle] = rounded_samples(budget->demands[triangle] * fraction);
    }
}

/* Sums over the pilot's samples. In all but the first, each sample counts by its weight. */
typedef struct {
    float samples, weight, variance, squares;
    float values[VAO_MAX_CHANNELS];
} tally;

typedef struct {
    const vao_budget *budget;
    const vao_sampling *sampling;
    tally *around;       /* one per cluster: over the triangles that touch it */
    float *spreads;      /* one per triangle */
    double *part_doubts; /* the sum of the spreads in which the pilot has seen any shade */
} planning;

static void add_tally(tally *sums, const tally *more) {
    sums->samples += more->samples;
    sums->weight += more->weight;
    sums->variance += more->variance;
    sums->squares += more->squares;
    for (int channel = 0; channel < VAO_MAX_CHANNELS; channel++) {
        sums->values[channel] += more->values[channel];
    }
}

static tally tally_of(const vao_sampling *sampling, size_t triangle) {
    const size_t channels = sampling->measure->channels;
    const vao_moments *moments = &sampling->evidence->triangles[triangle];
    tally pilot = {.samples = (float)moments->count, .weight = moments->weight};
    for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
        const vao_evidence *evidence = &sampling->evidence[layer];
        pilot.variance += evidence->triangles[triangle].variance;
        for (size_t channel = 0; channel < channels; channel++) {
            const vao_channel_moments *sums = &evidence->channels[channels * triangle + channel];
            /* The layers are taken to vary independently within the triangle. */
            pilot.squares += sums->square + 2 * pilot.values[channel] *
                                                (vao_load_sum(sums) / (pilot.weight + 1e-30F));
            pilot.values[channel] += vao_load_sum(sums);
        }
    }
    return pilot;
}

static void tally_cluster(void *context, size_t cluster) {
    const planning *plan = context;
    const vao_groups *corners = &plan->budget->elements->neighbours.corners;
    tally sums = {0};
    for (uint32_t i = corners->starts[cluster]; i < corners->starts[cluster + 1]; i++) {
        tally pilot = tally_of(plan->sampling, corners->members[i] / 3);
        add_tally(&sums, &pilot);
    }
    plan->around[cluster] = sums;
}

/* The neighbours' samples count too, since a triangle with a few lucky rays would stop too
 * early. */
static float spread_of(const planning *plan, size_t triangle) {
    tally sums = {.samples = 1e-30F, .weight = 1e-30F};
    for (size_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        add_tally(&sums, &plan->around[plan->budget->elements->clusters[corner]]);
    }
    float over_places = sums.squares / sums.weight;
    const vao_measure *measure = plan->sampling->measure;
    float level = 0;
    for (int channel = 0; channel < VAO_MAX_CHANNELS; channel++) {
        over_places -= square(sums.values[channel] / sums.weight);
        level += sums.values[channel] / sums.weight / (float)measure->channels;
    }
    float variance = (VAO_BY_DIRECTIONS * sums.variance / sums.weight +
                      VAO_BY_PLACES * greater(over_places, 0)) /
                         square(vao_scale_round(measure, level)) +
                     VAO_LEAST_VARIANCE;
    float exposure = clamp01(sums.weight / sums.samples);
    return lesser(sqrtf(variance + 4 * exposure * (1 - exposure)), VAO_MOST_SPREAD) *
           lesser(VAO_BURIED_INTEREST + 4 * exposure, 1);
}

static bool is_in_doubt(float spread) {
    return square(spread) > 1.1F * VAO_LEAST_VARIANCE;
}

static void measure_spreads(void *context, vao_stretch stretch, void *doubt) {
    const planning *plan = context;
    size_t first = plan->budget->elements->stage->parts[stretch.list].first.triangles;
    double sum = 1e-30;
    for (size_t triangle = first + stretch.begin; triangle < first + stretch.end; triangle++) {
        float spread = plan->budget->demands[triangle] > 0 ? spread_of(plan, triangle) : 0;
        plan->spreads[triangle] = spread;
        sum += is_in_doubt(spread) ? spread : 0;
    }
    *(double *)doubt = sum;
}

static void add_doubt(void *context, size_t part, const void *doubt) {
    ((const planning *)context)->part_doubts[part] += *(const double *)doubt;
}

/* Where a part has few triangles in doubt, each of them can afford many samples. */
static void plan_stretch(void *context, vao_stretch stretch) {
    const planning *plan = context;
    const vao_budget *budget = plan->budget;
    const vao_stage *stage = budget->elements->stage;
    const vao_part *part = &stage->parts[stretch.list];
    float prominence = part->reach < INFINITY ? vao_detail_scale(part) / part->reach : 1;
    float allowance = (float)(VAO_PART_SAMPLES * prominence / plan->part_doubts[stretch.list]);
    /* Add Detail steers by the samples of large triangles, while a plain fit only averages them. */
    float for_large = part->placement->detail ? allowance : VAO_FRACTION_FOR_LARGE * allowance;
    size_t first = part->first.triangles;
    for (size_t triangle = first + stretch.begin; triangle < first + stretch.end; triangle++) {
        vec3 points[3];
        vao_triangle_points(stage, triangle, points);
        float patches = vao_area(points) / square(vao_detail_scale(part));
        float spread = plan->spreads[triangle];
        float raise =
            lesser(allowance, VAO_MOST_RAISE + lesser(VAO_RAISE_BY_PATCH * patches, for_large));
        raise = is_in_doubt(spread) ? budget->effort * raise : 0;
        uint32_t wanted = rounded_samples(spread * (budget->demands[triangle] + raise));
        uint32_t traced = plan->sampling->evidence->triangles[triangle].count;
        budget->counts[triangle] = wanted > traced ? wanted - traced : 0;
    }
}

bool vao_plan_rest(vao_task *task, const vao_budget *budget, const vao_sampling *sampling) {
    const vao_stage *stage = budget->elements->stage;
    const size_t parts = stage->baked_part_count;
    const size_t clusters = budget->elements->topology.cluster_count;
    planning plan = {budget, sampling, VAO_NEW(task, tally, clusters),
                     VAO_NEW(task, float, stage->baked.triangles), VAO_ZEROS(task, double, parts)};
    const vao_summing summing = {count_triangles, measure_spreads, add_doubt, sizeof(double)};
    bool planned = vao_for_each(task, clusters, CHUNK, tally_cluster, &plan) &&
                   vao_sum_lists(task, parts, summing, &plan) &&
                   vao_run_lists(task, parts, count_triangles, plan_stretch, &plan);
    vao_free(task, plan.part_doubts);
    vao_free(task, plan.around);
    vao_free(task, plan.spreads);
    return planned;
}

/* The deviation of the sharp layer over a triangle, without the rays' noise, in the scale there. */
static float sharp_contrast(const vao_sampling *sampling, size_t triangle) {
    const vao_evidence *sharp = &sampling->evidence[VAO_SHARP_LAYER];
    const vao_moments *moments = &sharp->triangles[triangle];
    const size_t channels = sampling->measure->channels;
    const float per_weight = 1 / (moments->weight + 1e-30F);
    float variance = -moments->variance * per_weight / (float)sharp->sample_rays;
    for (size_t channel = 0; channel < channels; channel++) {
        const vao_channel_moments *sums = &sharp->channels[channels * triangle + channel];
        variance += sums->square * per_weight - square(vao_load_sum(sums) * per_weight);
    }
    float level = 0;
    for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
        level += vao_level_sum(&sampling->evidence[layer], channels, triangle);
    }
    return sqrtf(greater(variance, 0) / (float)channels) /
           vao_scale_round(sampling->measure, level * per_weight);
}

/* An edge may cut off a corner in which no sample fell, so the neighbours' contrast counts too. */
static void plan_edge(void *context, size_t triangle) {
    const planning *plan = context;
    const vao_budget *budget = plan->budget;
    const vao_stage *stage = budget->elements->stage;
    const vao_part *part = vao_part_of_triangle(stage, triangle);
    const vao_moments *moments = &plan->sampling->evidence->triangles[triangle];
    float contrast = sharp_contrast(plan->sampling, triangle);
    for (size_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        const uint32_t other = budget->elements->neighbours.opposite[edge];
        contrast = vao_has_neighbour(other)
                       ? greater(sharp_contrast(plan->sampling, other / 3) / 2, contrast)
                       : contrast;
    }
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    const float size = vao_area(points) / square(lesser(part->reach, 1));
    const float wanted = lesser(budget->effort, 4) *
                         lesser(square(contrast / VAO_EDGE_CONTRAST), 1) *
                         lesser(VAO_EDGE_SAMPLES_BY_AREA * size, VAO_EDGE_SAMPLES) *
                         moments->weight / greater((float)moments->count, 1);
    const bool is_due = !part->placement->detail && wanted > 2 * (float)moments->count;
    budget->counts[triangle] =
        is_due ? (uint32_t)fewer((size_t)wanted, VAO_MOST_EDGE_GROWTH * (size_t)moments->count) -
                     moments->count
               : 0;
}

bool vao_plan_edges(vao_task *task, const vao_budget *budget, const vao_sampling *sampling) {
    return vao_for_each(task, budget->elements->stage->baked.triangles, CHUNK, plan_edge,
                        &(planning){.budget = budget, .sampling = sampling});
}
