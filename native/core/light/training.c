#include "training.h"

#include "gather.h"

/* Variances are those of one cosine-weighted ray, relative to the square of the receiver's light.
 * An evenly lit room has about 0.5. A cell aims no rays unless its foci together have this much, */
#define LEAST_CELL_VARIANCE 1.0F
/* and it drops a focus that has less than this. */
#define LEAST_FOCUS_VARIANCE 0.03F

enum { CHUNK = 4, JUDGES = 4, ROUNDS = 2, LEAST_FANS = 12, LEAST_RAYS = 4 };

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
    float share = 0;
    float variance = 0;
    float total = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        if (found->variances[i] > LEAST_FOCUS_VARIANCE && found->shares[i] > 0) {
            share += found->shares[i];
            variance += found->variances[i];
            cell->foci[kept] = cell->foci[i];
            total += cell->chances[kept++] = trying ? sqrtf(found->shares[i]) : found->shares[i];
        }
    }
    cell->count = kept;
    for (uint32_t i = 0; i < kept; i++) {
        cell->chances[i] /= total;
    }
    const float rays = trying ? VAO_FAN : lesser(LEAST_RAYS + 2 * VAO_FAN * share, VAO_FAN);
    cell->rays = variance > LEAST_CELL_VARIANCE ? (uint32_t)rays : 0;
}

/* Credits each focus with the outliers among the aimed rays, as far as it accounts for them. */
static void try_foci(const training *work, const vao_guide_cell *cell, size_t probe, float usual,
                     float weight, uint32_t bits, tally *found) {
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

    float densities[VAO_MOST_FOCI][VAO_FAN] = {0};
    for (uint32_t i = 0; i < cell->count; i++) {
        vao_add_lobe_density(&all.aim.lobes[i], cell->chances[i], &all.aimed_fan.directions,
                             densities[i]);
    }
    for (uint32_t rays = all.aimed_fan.live; rays; rays &= rays - 1) {
        const int ray = vao_first_ray(rays);
        const float ratio = brightness(vao_radiance_along(light, &all, &all.aimed, ray)) / total;
        if (!(ratio > VAO_OUTLIER_RATIO)) {
            continue;
        }
        float density = 1e-30F;
        for (uint32_t i = 0; i < cell->count; i++) {
            density += densities[i][ray];
        }
        const float share = weight * all.aimed.weights[ray] * ratio / VAO_FAN;
        for (uint32_t i = 0; i < cell->count; i++) {
            found->shares[i] += share * (densities[i][ray] / density);
            found->variances[i] +=
                share * (densities[i][ray] / density) * (ratio - VAO_OUTLIER_RATIO);
        }
    }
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
    const size_t fans = end - begin > LEAST_FANS ? end - begin : LEAST_FANS;
    for (uint32_t round = 0; round < ROUNDS && cell->rays > 0; round++) {
        found = (tally){0};
        for (size_t fan = 0; fan < fans; fan++) {
            const size_t probe = begin + fan % (end - begin);
            const uint32_t bits =
                mix_bits(mix_bits(work->light->seed + 4 + round, (uint32_t)index), (uint32_t)fan);
            try_foci(work, cell, probe, vao_usual_light(probes, probe, probes->cell_means[index]),
                     1 / (float)fans, bits, &found);
        }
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
