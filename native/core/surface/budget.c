/* The error by area is least when a triangle's samples grow with the root of its area, the root of
 * the unknowns that it must settle, and the spread of its values. Small triangles get a share by
 * unknowns alone as well, since artists look closely. */
#include "budget.h"

#define PILOT_SHARE 0.3F
#define SHARE_BY_UNKNOWNS 0.35F
#define DENSE_TRIANGLES 20000.0F /* from here on, the allowances shrink */
/* A triangle gets its demand times its spread, whose square is these shares of three variances. */
#define BY_DIRECTIONS 0.5F
#define BY_PLACES 12.0F
#define BY_BURIAL 1.5F
#define LEAST_VARIANCE 0.03F
#define TYPICAL_SPREAD 0.55F
#define MOST_SPREAD 3.0F
/* Shares of that for a triangle indoors, which is often the unseen inside of a model, and for one
 * with nothing exposed round it. */
#define INDOOR_INTEREST 0.5F
#define BURIED_INTEREST 0.3F

enum { CHUNK = 4096 };

typedef struct {
    float triangle; /* samples for a typical, wholly uncertain triangle */
    float part;     /* further samples for each part, so that a prop beside a terrain is smooth */
    float scene;    /* the least for all together: a small scene can afford more */
} allowance;

static allowance allowance_for(vao_quality quality) {
    switch (quality) {
    case VAO_QUALITY_DRAFT:
        return (allowance){2.5F, 150, 18000};
    case VAO_QUALITY_HIGH:
        return (allowance){56, 4000, 1000000};
    default:
        return (allowance){6, 700, 42000};
    }
}

/* A triangle settles half an unknown in a smooth mesh, and three if it stands alone. */
static float unknowns_of(const vao_topology *topology, const float *valences, size_t triangle) {
    return 1 / valences[vao_cluster_of(topology, triangle, 0)] +
           1 / valences[vao_cluster_of(topology, triangle, 1)] +
           1 / valences[vao_cluster_of(topology, triangle, 2)];
}

static void set_demands(const vao_budget *budget, const vao_part *part, const float *valences,
                        allowance allowed) {
    size_t end = vao_part_triangle_end(part);
    double total = 1e-30;
    for (size_t triangle = part->first.triangles; triangle < end; triangle++) {
        vec3 points[3];
        vao_triangle_points(budget->stage, triangle, points);
        budget->demands[triangle] = sqrtf(length(vao_area_normal(points)) *
                                          unknowns_of(budget->topology, valences, triangle));
        total += budget->demands[triangle];
    }
    double count = (double)(end - part->first.triangles);
    float by_size =
        (float)((count * allowed.triangle * (1 - SHARE_BY_UNKNOWNS) + allowed.part) / total);
    for (size_t triangle = part->first.triangles; triangle < end; triangle++) {
        budget->demands[triangle] = by_size * budget->demands[triangle] +
                                    allowed.triangle * SHARE_BY_UNKNOWNS *
                                        unknowns_of(budget->topology, valences, triangle);
    }
}

bool vao_budget_open(vao_task *task, const vao_stage *stage, const vao_topology *topology,
                     vao_quality quality, vao_budget *budget) {
    *budget = (vao_budget){stage, topology, TYPICAL_SPREAD * allowance_for(quality).scene,
                           VAO_NEW(task, float, stage->baked.triangles)};
    float *valences = VAO_ZEROS(task, float, topology->cluster_count);
    if (!budget->demands || !valences) {
        return false;
    }
    for (size_t triangle = 0; triangle < stage->baked.triangles; triangle++) {
        for (int k = 0; k < 3; k++) {
            valences[vao_cluster_of(topology, triangle, k)]++;
        }
    }
    allowance allowed = allowance_for(quality);
    /* The denser the mesh, the more neighbours the fit can average without a visible blur. */
    float sparseness = DENSE_TRIANGLES / greater((float)stage->baked.triangles, DENSE_TRIANGLES);
    float thrift = greater(sqrtf(sqrtf(sqrtf(sparseness))), 0.5F);
    allowed.triangle *= thrift;
    allowed.part *= thrift;
    float total = allowed.triangle * (float)stage->baked.triangles +
                  allowed.part * (float)stage->baked_part_count;
    float boost = greater(allowed.scene / total, 1);
    allowed.triangle *= boost;
    allowed.part *= boost;
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        set_demands(budget, &stage->parts[part], valences, allowed);
    }
    vao_free(task, valences);
    return vao_task_continues(task);
}

double vao_budget_most_samples(const vao_budget *budget) {
    double total = budget->least_samples;
    for (size_t triangle = 0; triangle < budget->stage->baked.triangles; triangle++) {
        total += MOST_SPREAD * budget->demands[triangle] + 1;
    }
    return total;
}

bool vao_plan_pilot(vao_task *task, const vao_budget *budget, vao_round *pilot) {
    size_t count = budget->stage->baked.triangles;
    *pilot = (vao_round){.triangle_count = count, .starts = VAO_ZEROS(task, uint32_t, count + 1)};
    for (size_t triangle = 0; pilot->starts && triangle < count; triangle++) {
        float samples = greater(budget->demands[triangle] * PILOT_SHARE + 0.5F, 1);
        pilot->starts[triangle + 1] = pilot->starts[triangle] + (uint32_t)samples;
    }
    return pilot->starts != NULL;
}

/* Sums over the pilot's samples. */
typedef struct {
    float samples, exposure;
    float occlusion, squared_occlusion; /* weighted by exposure */
} tally;

typedef struct {
    const vao_budget *budget;
    const bool *indoors;
    tally *around; /* 1 a cluster: over the triangles that touch it */
    float *doubts; /* 1 a triangle: the share of its spread that the pilot saw */
} planning;

static tally tally_of(const vao_sampling *sampling, size_t triangle) {
    const vao_round *pilot = &sampling->pilot;
    bool indoors = sampling->indoors[triangle];
    tally sums = {0};
    for (uint32_t i = pilot->starts[triangle]; i < pilot->starts[triangle + 1]; i++) {
        float exposure = indoors ? 1 : vao_sample_weight(pilot->samples[i]);
        sums.samples++;
        sums.exposure += exposure;
        sums.occlusion += exposure * vao_sample_occlusion(pilot->samples[i]);
        sums.squared_occlusion += exposure * square(vao_sample_occlusion(pilot->samples[i]));
    }
    return sums;
}

static void add_tally(tally *sums, tally more) {
    *sums =
        (tally){sums->samples + more.samples, sums->exposure + more.exposure,
                sums->occlusion + more.occlusion, sums->squared_occlusion + more.squared_occlusion};
}

/* Judged by its neighbours too: by its own few rays, a lucky triangle would stop too early. */
static void plan_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const planning *plan = context;
    for (size_t triangle = begin; triangle < end; triangle++) {
        tally sums = {0};
        for (int k = 0; k < 3; k++) {
            add_tally(&sums, plan->around[vao_cluster_of(plan->budget->topology, triangle, k)]);
        }
        float occlusion = clamp01(sums.occlusion / sums.exposure);
        float exposure = clamp01(sums.exposure / sums.samples);
        float over_directions = 4 * occlusion * (1 - occlusion);
        float over_places = greater(sums.squared_occlusion / sums.exposure - square(occlusion), 0);
        float over_burial = 4 * exposure * (1 - exposure);
        float variance =
            BY_DIRECTIONS * over_directions + BY_PLACES * over_places + BY_BURIAL * over_burial;
        float spread = lesser(sqrtf(variance + LEAST_VARIANCE), MOST_SPREAD);
        plan->budget->demands[triangle] *=
            spread *
            lesser(BURIED_INTEREST + 4 * exposure, plan->indoors[triangle] ? INDOOR_INTEREST : 1);
        plan->doubts[triangle] = variance / (variance + LEAST_VARIANCE);
    }
}

/* What is left of the least samples goes where the pilot saw something, evenly by triangle too. */
static void count_samples(const planning *plan, const vao_sampling *sampling, uint32_t *counts) {
    const float *demands = plan->budget->demands;
    size_t count = plan->budget->stage->baked.triangles;
    double total = 0;
    double doubts = 1e-30;
    for (size_t triangle = 0; triangle < count; triangle++) {
        total += demands[triangle];
        doubts += plan->doubts[triangle];
    }
    float spare = (float)(fmax(plan->budget->least_samples - total, 0) / doubts);
    for (size_t triangle = 0; triangle < count; triangle++) {
        float wanted = greater(demands[triangle] + spare * plan->doubts[triangle] + 0.5F, 1);
        uint32_t kept = vao_kept_samples(sampling, triangle);
        counts[triangle] = (uint32_t)greater(wanted, (float)kept) - kept;
    }
}

uint32_t *vao_plan_rest(vao_task *task, const vao_budget *budget, const vao_sampling *sampling) {
    size_t count = budget->stage->baked.triangles;
    planning plan = {budget, sampling->indoors,
                     VAO_ZEROS(task, tally, budget->topology->cluster_count),
                     VAO_NEW(task, float, count)};
    uint32_t *counts = VAO_NEW(task, uint32_t, count);
    for (size_t triangle = 0; plan.around && triangle < count; triangle++) {
        tally own = tally_of(sampling, triangle);
        for (int k = 0; k < 3; k++) {
            add_tally(&plan.around[vao_cluster_of(budget->topology, triangle, k)], own);
        }
    }
    if (!vao_parallel(task, count, CHUNK, plan_triangles, &plan)) {
        return NULL;
    }
    count_samples(&plan, sampling, counts);
    vao_free(task, plan.around);
    vao_free(task, plan.doubts);
    vao_free(task, budget->demands);
    return counts;
}
