#include "training.h"

#include "gather.h"

/* Variances are those of one cosine-weighted ray, relative to the square of the receiver's light.
 * An evenly lit room has about 0.5. A cell aims no rays unless its foci together have this much, */
#define LEAST_CELL_VARIANCE 1.0F
/* and it drops a focus that has less than this. */
#define LEAST_FOCUS_VARIANCE 0.005F
/* It aims as many rays as bring the variance of their sum down to this. */
#define AIMED_VARIANCE 0.02F

enum { CHUNK = 4, JUDGES = 4, ROUNDS = 2, LEAST_FANS = 16, MOST_FANS = LEAST_FANS + VAO_MOST_FOCI, STEPS = 8, LEAST_RAYS = 3 };

typedef struct {
    const vao_light *light;
    const vao_probes *probes;
    const vao_foci *foci;
    vao_guide *guide;
} training;

/* What each of a cell's foci gives it, as in `vao_vote` but as means over the cell's probes. */
typedef struct {
    float shares[VAO_MOST_FOCI], variances[VAO_MOST_FOCI];
    float residue; /* the variance of the sum of one aimed fan, if it goes by those shares */
} tally;

/* A focus's share in a probe's light, if it shone evenly all round and nothing were in the way. */
static float likely_share(const vao_fitted_focus *fitted, const vao_probes *probes, size_t probe) {
    const vao_landing *place = &probes->sites.points[probe].place;
    const vec3 toward = subtract(fitted->focus.centre, place->position);
    const float squared = dot(toward, toward) + fitted->area;
    const float cosine =
        clamp01((dot(toward, place->normal) + sqrtf(fitted->area)) / sqrtf(squared));
    return lesser(fitted->share * probes->lights[probe].area * cosine / squared, 1);
}

/* Fills the cell with the foci that are likely to give it the most noise. */
static void shortlist(const training *work, size_t begin, size_t end, vao_guide_cell *cell,
                      tally *likely) {
    for (const vao_fitted_focus *fitted = work->foci->items;
         fitted < work->foci->items + work->foci->count; fitted++) {
        float share = 0;
        for (size_t judge = 0; judge < JUDGES; judge++) {
            share +=
                likely_share(fitted, work->probes, begin + (end - begin) * judge / JUDGES) / JUDGES;
        }
        const float variance = share * fitted->variance / fitted->share;
        uint32_t place = (uint32_t)fewer(cell->count, VAO_MOST_FOCI - 1);
        if (variance <= likely->variances[place]) {
            continue;
        }
        cell->count = place + 1;
        for (; place > 0 && likely->variances[place - 1] < variance; place--) {
            cell->foci[place] = cell->foci[place - 1];
            likely->shares[place] = likely->shares[place - 1];
            likely->variances[place] = likely->variances[place - 1];
        }
        cell->foci[place] = &fitted->focus;
        likely->shares[place] = share;
        likely->variances[place] = variance;
    }
}

/* Drops the foci that do not matter, and shares out the rays among the others. While they are still
 * being tried, that goes by the root of the shares, so that a small one is measured too. */
static void advise(const tally *found, bool trying, vao_guide_cell *cell) {
    uint32_t kept = 0;
    float variance = 0;
    float total = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        if (found->variances[i] > LEAST_FOCUS_VARIANCE && found->shares[i] > 0) {
            variance += found->variances[i];
            cell->foci[kept] = cell->foci[i];
            total += cell->chances[kept++] = trying ? sqrtf(found->shares[i]) : found->shares[i];
        }
    }
    cell->count = kept;
    for (uint32_t i = 0; i < kept; i++) {
        cell->chances[i] /= total;
    }
    const float rays = trying ? VAO_FAN
                              : lesser(LEAST_RAYS + VAO_FAN * found->residue / AIMED_VARIANCE,
                                       VAO_MOST_AIMED_FANS * VAO_FAN);
    cell->rays = variance > LEAST_CELL_VARIANCE ? (uint32_t)rays : 0;
}

/* An aimed ray that stood out. */
typedef struct {
    float share, ratio;
    float diffuse_density;          /* that of the cosine-weighted rays in its direction */
    float densities[VAO_MOST_FOCI]; /* that of each focus, if it got all the aimed rays */
} outlier;

/* Appends the outliers of one aimed fan, and returns the end of the list. */
static outlier *try_foci(const training *work, const vao_guide_cell *cell, size_t probe,
                         float usual, size_t fans, uint32_t bits, outlier *next) {
    const vao_light *light = work->light;
    const vao_receiver receiver =
        vao_receiver_of(light->tracer->stage, &work->probes->sites.points[probe]);
    vao_fan no_rays;
    vao_gathering all;
    vao_open_fan(&receiver, &no_rays);
    vao_gather(light, &receiver, &no_rays, NULL, cell, bits, &all);
    all.stand_in = 1;
    const float direct = work->probes->lights[probe].direct;
    const float total = greater(direct + brightness(vao_aimed_light(light, &all).light), usual);

    const vao_directions *directions = &all.aimed_fans[0].directions;
    float densities[VAO_MOST_FOCI][VAO_FAN] = {0};
    for (uint32_t i = 0; i < cell->count; i++) {
        vao_add_lobe_density(&all.aim.lobes[i], 1, directions, densities[i]);
    }
    for (uint32_t rays = all.aimed_fans[0].live; rays; rays &= rays - 1) {
        const int ray = vao_first_ray(rays);
        next->ratio = brightness(vao_radiance_along(light, &all, &all.fans[1], ray)) / total;
        next->share = all.fans[1].weights[ray] * next->ratio / (float)(VAO_FAN * fans);
        next->diffuse_density =
            dot(vao_direction(directions, ray), receiver.facing) / (float)VAO_PI;
        for (uint32_t i = 0; i < cell->count; i++) {
            next->densities[i] = densities[i][ray];
        }
        next += next->ratio > VAO_OUTLIER_RATIO;
    }
    return next;
}

/* Credits each focus with the outliers, as far as it accounts for them. Repeating that with the
 * credits for chances is expectation maximization: where foci overlap, the one that wastes the
 * fewest rays wins. */
static tally credit(const outlier *first, const outlier *end, const vao_guide_cell *cell) {
    tally found = {0};
    memcpy(found.shares, cell->chances, sizeof found.shares);
    for (int step = 0; step < STEPS; step++) {
        const tally before = found;
        float total = 1e-30F;
        for (uint32_t i = 0; i < cell->count; i++) {
            total += before.shares[i];
        }
        found = (tally){0};
        for (const outlier *ray = first; ray < end; ray++) {
            float density = total * ray->diffuse_density + 1e-30F;
            for (uint32_t i = 0; i < cell->count; i++) {
                density += before.shares[i] * ray->densities[i];
            }
            found.residue +=
                ray->share * ray->ratio * (total * ray->diffuse_density / density) / VAO_FAN;
            for (uint32_t i = 0; i < cell->count; i++) {
                const float share = ray->share * (before.shares[i] * ray->densities[i] / density);
                found.shares[i] += share;
                found.variances[i] += share * (ray->ratio - VAO_OUTLIER_RATIO);
            }
        }
    }
    return found;
}

static void train_cell(void *context, size_t index) {
    const training *work = context;
    const vao_probes *probes = work->probes;
    const size_t begin = probes->cell_starts[index];
    const size_t end = probes->cell_starts[index + 1];
    vao_guide_cell *cell = &work->guide->cells[index];
    tally found = {0};
    shortlist(work, begin, end, cell, &found);
    advise(&found, true, cell);
    uint32_t bits = mix_bits(work->light->seed + 4, (uint32_t)index);
    for (size_t round = 0; round < ROUNDS && cell->rays > 0; round++) {
        outlier outliers[MOST_FANS * VAO_FAN];
 const size_t fans = LEAST_FANS + cell->count;
        outlier *next = outliers;
        for (size_t fan = 0; fan < fans; fan++) {
            const size_t probe =
                begin + (end - begin) * (ROUNDS * fan + round) / (ROUNDS * fans);
            bits = mix_bits(bits, 0);
            next = try_foci(work, cell, probe,
                            vao_usual_light(probes, probe, probes->cell_means[index]), fans, bits, next);
        }
        found = credit(outliers, next, cell);
        advise(&found, round + 1 < ROUNDS, cell);
    }
}

bool vao_train_guide(vao_task *task, const vao_light *light, const vao_probes *probes,
                     const vao_foci *foci, vao_guide *guide) {
    *guide = (vao_guide){VAO_ZEROS(task, vao_guide_cell, probes->cell_count), probes->cell_keys,
                         probes->cell_count};
    task->statistics.rays += probes->sites.count * VAO_FAN;
    return vao_for_each(task, guide->count, CHUNK, train_cell,
                        &(training){light, probes, foci, guide});
}
