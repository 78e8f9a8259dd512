#include "trial.h"

enum { SWEEPS = 5 };

_Static_assert((int)VAO_MAX_CHANNELS == VAO_LANES, "a value fills one register");

/* The sums over the samples in one of a change's triangles. */
typedef struct {
    vao_lanes squares;  /* of each barycentric coordinate */
    vao_lanes products; /* of each with the next */
    vao_lanes loads[3];
} moments;

typedef struct {
    uint32_t count;
    uint32_t unknowns[VAO_TRIAL_UNKNOWNS];
    float matrix[VAO_TRIAL_UNKNOWNS * VAO_TRIAL_UNKNOWNS];
    vao_lanes values[VAO_TRIAL_UNKNOWNS], loads[VAO_TRIAL_UNKNOWNS];
} local_system;

/* A trial subtracts this level from all values, so that single precision can hold small gains. */
static vao_lanes level_of(const vao_trial *trial) {
    return vao_lanes_at(trial->refiner->unknowns[trial->unknowns[0]].values);
}

/* For each sample of a bundle, the triangle that it lies deepest in and its coordinates there. */
typedef struct {
    vao_lane_bits owners, second, third;
} locations;

/* Does for a bundle what `vao_locate` does for a point. */
static inline locations locate(const vao_change *change, const vao_barycentric *frames,
                               uint32_t patch, uint32_t guess, const vao_bundle *bundle) {
    locations found = {.owners = (int32_t)guess + (vao_lane_bits){0}};
    vao_lanes deepest = -INFINITY + (vao_lanes){0};
    for (uint32_t tried = 0, i = guess; tried < change->count && vao_any_lane(deepest < 0);
         tried++, i = i + 1 < change->count ? i + 1 : 0) {
        if (change->triangles[i].patch != patch) {
            continue;
        }
        const vao_lanes3 offsets = vao_lanes_from(frames[i].origin, bundle->positions);
        const vao_lanes second = vao_lanes_dot(offsets, vao_in_all_lanes(frames[i].slopes[0]));
        const vao_lanes third = vao_lanes_dot(offsets, vao_in_all_lanes(frames[i].slopes[1]));
        const vao_lanes depth =
            vao_lanes_lesser(vao_lanes_lesser(second, third), 1 - second - third);
        const vao_lane_bits deeper = depth > deepest;
        deepest = vao_lanes_greater(depth, deepest);
        found.owners = vao_lanes_select(deeper, (int32_t)i + (vao_lane_bits){0}, found.owners);
        found.second = vao_lanes_select(deeper, (vao_lane_bits)second, found.second);
        found.third = vao_lanes_select(deeper, (vao_lane_bits)third, found.third);
    }
    return found;
}

static inline void add_bundle(const vao_bundle *bundle, locations found, moments *sums) {
    const vao_lanes second = (vao_lanes)found.second;
    const vao_lanes third = (vao_lanes)found.third;
    const vao_lanes first = 1 - second - third;
#pragma GCC unroll 4
    for (int i = 0; i < VAO_LANES; i++) {
        const vao_lanes at = {first[i], second[i], third[i], first[i]};
        const vao_lanes weighed = at * bundle->weights[i];
        moments *sum = &sums[found.owners[i]];
        sum->squares += weighed * at;
        sum->products += weighed * (vao_lanes){at[1], at[2], at[0], at[1]};
        for (int k = 0; k < 3; k++) {
            sum->loads[k] += bundle->values[i] * weighed[k];
        }
    }
}

static void sum_samples(const vao_trial *trial, const vao_change *change, moments *sums) {
    vao_barycentric frames[VAO_MOST_CHANGED];
    for (uint32_t i = 0; i < change->count; i++) {
        frames[i] = vao_barycentric_of(change->points[i]);
        sums[i] = (moments){0};
    }
    for (uint32_t old = 0; old < trial->triangle_count; old++) {
        const uint32_t patch = trial->refiner->mesh.triangles[trial->triangles[old]].patch;
        const uint32_t guess = old * change->count / trial->triangle_count;
        for (uint32_t i = trial->starts[old]; i < trial->starts[old + 1]; i++) {
            const vao_bundle *bundle = &trial->bundles[i];
            add_bundle(bundle, locate(change, frames, patch, guess, bundle), sums);
        }
    }
}

/* Writes the normal equations of the change's triangles, and the pull of those round them. */
static void assemble(const vao_trial *trial, const vao_change *change, const moments *sums,
                     local_system *system) {
    uint32_t places[VAO_MOST_CHANGED][3];
    uint32_t count = trial->unknown_count;
    memcpy(system->unknowns, trial->unknowns, count * sizeof(uint32_t));
    for (uint32_t i = 0; i < change->count; i++) {
        for (int k = 0; k < 3; k++) {
            places[i][k] =
                vao_place_in(system->unknowns, &count, change->triangles[i].corners[k].unknown);
        }
    }
    system->count = count;
    memset(system->matrix, 0, (size_t)count * count * sizeof(float));
    for (uint32_t i = 0; i < count; i++) {
        system->values[i] = system->loads[i] = (vao_lanes){0};
        if (i < trial->unknown_count) {
            const vao_pull *pull = &trial->pulls[i];
            system->values[i] =
                vao_lanes_at(trial->refiner->unknowns[trial->unknowns[i]].values) - level_of(trial);
            system->loads[i] = system->values[i] * pull->stiffness - vao_lanes_at(pull->slopes);
            system->matrix[i * count + i] = pull->stiffness;
        }
    }
    for (uint32_t i = 0; i < change->count; i++) {
        const vao_lanes squares = sums[i].squares;
        const vao_lanes mixed = sums[i].products;
        float products[3][3] = {{squares[0], mixed[0], mixed[2]},
                                {mixed[0], squares[1], mixed[1]},
                                {mixed[2], mixed[1], squares[2]}};
        vao_add_stiffness(products);
        for (int k = 0; k < 3; k++) {
            system->loads[places[i][k]] += sums[i].loads[k];
            for (int j = 0; j < 3; j++) {
                system->matrix[places[i][k] * count + places[i][j]] += products[k][j];
            }
        }
    }
}

/* Returns the least error, by Gauss-Seidel steps within the measure's range. The system is tiny and
 * nearly solved, so it needs far fewer sweeps than `vao_solve` takes. Each step updates the
 * residuals, since then the next one need not wait for a sum. */
static double least_error(const vao_trial *trial, local_system *system) {
    const vao_refiner *refiner = trial->refiner;
    const size_t count = system->count;
    const vao_lanes lowest = -level_of(trial);
    const vao_lanes highest = lowest + refiner->sampling->measure->most;
    vao_lanes *values = system->values;
    vao_lanes residuals[VAO_TRIAL_UNKNOWNS];
    float yields[VAO_TRIAL_UNKNOWNS];
    for (size_t i = 0; i < count; i++) {
        const float *row = &system->matrix[i * count];
        const bool pinned =
            i < trial->unknown_count && refiner->unknowns[trial->unknowns[i]].pinned;
        vao_lanes residual = system->loads[i];
        for (size_t j = 0; j < count; j++) {
            residual -= values[j] * row[j];
        }
        residuals[i] = residual;
        yields[i] = pinned ? 0 : 1 / (row[i] + 1e-30F);
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = count; i-- > 0;) { /* The new unknowns go first. */
            if (yields[i] == 0) {
                continue;
            }
            const vao_lanes step =
                vao_lanes_lesser(vao_lanes_greater(residuals[i] * yields[i], lowest - values[i]),
                                 highest - values[i]);
            values[i] += step;
            for (size_t j = 0; j < count; j++) {
                residuals[j] -= step * system->matrix[i * count + j];
            }
        }
    }
    double error = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            error -=
                ((double)system->loads[i][channel] + residuals[i][channel]) * values[i][channel];
        }
    }
    return error;
}

static double error_after(const vao_trial *trial, const vao_change *change) {
    moments sums[VAO_MOST_CHANGED];
    local_system system;
    sum_samples(trial, change, sums);
    assemble(trial, change, sums, &system);
    return least_error(trial, &system);
}

/* The evenly spaced samples that stand for all those of one triangle. */
typedef struct {
    const vao_kept_sample **samples;
    uint32_t count;
    float stride;
} selection;

/* The samples lie far apart in memory, so this starts to fetch them well before they are read. */
static selection select_samples(const vao_refiner *refiner, uint32_t triangle, uint32_t most,
                                const vao_kept_sample **samples) {
    const vao_shade *shade = &refiner->shades[triangle];
    const uint32_t count =
        (uint32_t)fewer(fewer(shade->sample_count, most), vao_samples_needed(refiner, triangle));
    const float stride = (float)shade->sample_count / (float)count;
    for (uint32_t i = 0; i < count; i++) {
        samples[i] = vao_sample_of(refiner, shade, (uint32_t)((float)i * stride));
        __builtin_prefetch(samples[i]);
        __builtin_prefetch(&samples[i]->weight);
    }
    return (selection){samples, count, stride};
}

/* Bundles the samples of one triangle. Returns the sum of their variances, each times the square of
 * its weight. */
static double take_samples(vao_trial *trial, uint32_t place, selection chosen, float *weights,
                           float *variances) {
    const vao_lanes level = level_of(trial);
    vao_bundle *bundles = &trial->bundles[trial->starts[place]];
    float weight_sum = 0;
    float variance_sum = 0;
    double noise = 0;
    uint32_t taken = 0;
    for (size_t i = 0; i < chosen.count; i++) {
        const vao_kept_sample *sample = chosen.samples[i];
        const float weight = chosen.stride * sample->weight;
        vao_bundle *bundle = &bundles[taken / VAO_LANES];
        const uint32_t lane = taken % VAO_LANES;
        vao_set_lane(&bundle->positions, lane, sample->position);
        bundle->weights[lane] = weight;
        bundle->values[lane] = vao_lanes_at(sample->values) - level;
        noise += (double)weight * weight * sample->variance;
        variance_sum += weight * sample->variance;
        weight_sum += weight;
        taken += weight > 0;
    }
    for (vao_bundle *last = &bundles[taken / VAO_LANES]; taken % VAO_LANES; taken++) {
        const uint32_t lane = taken % VAO_LANES;
        vao_set_lane(&last->positions, lane, vao_lane(last->positions, 0));
        last->weights[lane] = 0;
        last->values[lane] = (vao_lanes){0};
    }
    trial->starts[place + 1] = trial->starts[place] + taken / VAO_LANES;
    *weights += weight_sum;
    *variances += variance_sum;
    return noise;
}

void vao_trial_open(const vao_refiner *refiner, const vao_change *change, vao_trial *trial) {
    const vao_triangulation *mesh = &refiner->mesh;
    vao_change unchanged;
    trial->refiner = refiner;
    trial->triangle_count = unchanged.count = change->old_count;
    trial->unknown_count = trial->starts[0] = 0;
    const vao_kept_sample *samples[VAO_TRIAL_SAMPLES];
    selection chosen[VAO_MOST_CHANGED];
    for (uint32_t i = 0; i < change->old_count; i++) {
        __builtin_prefetch(&refiner->members[refiner->shades[change->old[i]].first_sample]);
    }
    for (uint32_t i = 0; i < change->old_count; i++) {
        const size_t most = VAO_TRIAL_SAMPLES / change->old_count;
        chosen[i] = select_samples(refiner, change->old[i], (uint32_t)most, &samples[most * i]);
        trial->triangles[i] = change->old[i];
        unchanged.triangles[i] = mesh->triangles[change->old[i]];
        vao_points_of(mesh, change->old[i], unchanged.points[i]);
        for (int k = 0; k < 3; k++) {
            const vao_corner *corner = &unchanged.triangles[i].corners[k];
            uint32_t known = trial->unknown_count;
            if (vao_place_in(trial->unknowns, &trial->unknown_count, corner->unknown) == known) {
                trial->pulls[known] = vao_pull_on(refiner, corner, change);
            }
        }
    }
    double noise = 0;
    float weight = 1e-30F;
    float variances = 0;
    for (uint32_t i = 0; i < change->old_count; i++) {
        noise += take_samples(trial, i, chosen[i], &weight, &variances);
    }
    trial->noise = vao_noise_in(refiner, &refiner->shades[change->old[0]], variances / weight) *
                   (float)(noise / weight);
    trial->error = error_after(trial, &unchanged);
}

float vao_trial_gain(const vao_trial *trial, const vao_change *change) {
    return (float)(trial->error - error_after(trial, change));
}
