#include "training.h"

#include "gather.h"

/* Variances are those of one cosine-weighted ray, relative to the square of the receiver's light.
 * This much stands for the error of a sample that aimed rays cannot take away, */
#define OTHER_VARIANCE 1.0F
/* and so many aimed rays cost as much as the rest of the sample, and as the start of a fan. */
#define OTHER_COST 32
#define FAN_COST 6
/* A probe counts as having this fraction of its cell's gathered light at least. Otherwise the few
 * that lie in dark cracks would decide for all. */
#define LEAST_OF_CELL 0.5F
/* A cell drops a focus that has less variance than this. */
#define LEAST_FOCUS_VARIANCE 0.005F

enum {
    CHUNK = 4,
    JUDGES = 4,
    ROUNDS = 2,
    LEAST_FANS = 16,
    MOST_FANS = LEAST_FANS + VAO_MOST_FOCI,
    STEPS = 8,
    RAY_STEP = 4
};

typedef struct {
    const vao_light *light;
    const vao_probes *probes;
    const vao_foci *foci;
    vao_guide *guide;
} training;

/* What each of a cell's foci gives it, as in `vao_vote` but as means over the cell's probes. */
typedef struct {
    float shares[VAO_MOST_FOCI], variances[VAO_MOST_FOCI];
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
    cell->rays = variance > OTHER_VARIANCE * (FAN_COST + RAY_STEP) / OTHER_COST ? VAO_FAN : 0;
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
    all.stand_in = (vec3){0};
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
            for (uint32_t i = 0; i < cell->count; i++) {
                const float share = ray->share * (before.shares[i] * ray->densities[i] / density);
                found.shares[i] += share;
                found.variances[i] += share * (ray->ratio - VAO_OUTLIER_RATIO);
            }
        }
    }
    return found;
}

/* The number of rays for which the variance of a sample times its cost is least. */
static uint32_t best_ray_count(const outlier *first, const outlier *end, const float *shares,
                               uint32_t count) {
    enum { CHOICES = VAO_MOST_AIMED_FANS * VAO_FAN / RAY_STEP + 1 };
    float total = 1e-30F;
    for (uint32_t i = 0; i < count; i++) {
        total += shares[i];
    }
    float variances[CHOICES] = {0};
    for (const outlier *ray = first; ray < end; ray++) {
        float density = 0;
        for (uint32_t i = 0; i < count; i++) {
            density += shares[i] / total * ray->densities[i];
        }
        const float gain = density / greater(ray->diffuse_density, 1e-9F) * RAY_STEP / VAO_FAN;
        for (int choice = 0; choice < CHOICES; choice++) {
            variances[choice] += ray->share * ray->ratio / (1 + (float)choice * gain);
        }
    }
    uint32_t best = 0;
    float least = INFINITY;
    for (uint32_t choice = 0; choice < CHOICES; choice++) {
        const uint32_t rays = RAY_STEP * choice;
        const uint32_t cost = OTHER_COST + rays + FAN_COST * ((rays + VAO_FAN - 1) / VAO_FAN);
        const float waste = (OTHER_VARIANCE + variances[choice]) * (float)cost;
        best = waste < least ? rays : best;
        least = lesser(waste, least);
    }
    return best;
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
    const float least = LEAST_OF_CELL * probes->cell_means[index];
    uint32_t bits = mix_bits(work->light->seed + 4, (uint32_t)index);
    for (size_t round = 0; round < ROUNDS && cell->rays > 0; round++) {
        outlier outliers[MOST_FANS * VAO_FAN];
        const size_t fans = LEAST_FANS + cell->count;
        outlier *next = outliers;
        for (size_t fan = 0; fan < fans; fan++) {
            const size_t probe = begin + (end - begin) * (ROUNDS * fan + round) / (ROUNDS * fans);
            const float usual =
                greater(vao_usual_light(probes, probe, probes->cell_means[index]), least);
            bits = mix_bits(bits, 0);
            next = try_foci(work, cell, probe, usual, fans, bits, next);
        }
        found = credit(outliers, next, cell);
        const uint32_t rays = best_ray_count(outliers, next, found.shares, cell->count);
        const bool trying = round + 1 < ROUNDS;
        advise(&found, trying, cell);
        cell->rays = trying || cell->rays == 0 ? cell->rays : rays;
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
