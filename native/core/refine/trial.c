#include "trial.h"

enum { SWEEPS = 5 };

typedef struct {
    uint32_t count;
    uint32_t unknowns[VAO_TRIAL_UNKNOWNS];
    uint32_t places[VAO_MOST_CHANGED][3];
    float products[VAO_MOST_CHANGED][3][3];
    float loads[VAO_MOST_CHANGED][3][VAO_MAX_CHANNELS];
} local_system;

/* A trial subtracts this level from all values, so that single precision can hold small gains. */
static const float *level_of(const vao_trial *trial) {
    return trial->refiner->unknowns[trial->unknowns[0]].values;
}

static inline void sum_samples(const vao_trial *trial, const vao_change *change, size_t channels,
                               local_system *system) {
    vao_barycentric frames[VAO_MOST_CHANGED];
    for (uint32_t i = 0; i < change->count; i++) {
        frames[i] = vao_barycentric_of(change->points[i]);
    }
    for (uint32_t old = 0; old < trial->triangle_count; old++) {
        uint32_t patch = trial->refiner->mesh.triangles[trial->triangles[old]].patch;
        uint32_t guess =
            (uint32_t)fewer(old * change->count / trial->triangle_count, change->count - 1);
        for (uint32_t i = trial->starts[old]; i < trial->starts[old + 1]; i++) {
            const vao_trial_sample *sample = &trial->samples[i];
            float barycentric[3];
            uint32_t owner =
                vao_locate(change, frames, patch, guess, sample->position, barycentric);
            for (int k = 0; k < 3; k++) {
                float weight = sample->weight * barycentric[k];
                for (int j = k; j < 3; j++) {
                    system->products[owner][k][j] += weight * barycentric[j];
                }
                for (size_t channel = 0; channel < channels; channel++) {
                    system->loads[owner][k][channel] += weight * sample->values[channel];
                }
            }
        }
    }
}

/* Returns the least error that one channel can have, by Gauss-Seidel steps within the measure's
 * range. The system is tiny and nearly solved, and as many sweeps as `vao_solve` takes would make
 * Add Detail take half as long again. */
static double least_error(const vao_trial *trial, const vao_change *change,
                          const local_system *system, const float *matrix, size_t channel) {
    const vao_refiner *refiner = trial->refiner;
    const uint32_t count = system->count;
    const float level = level_of(trial)[channel];
    float values[VAO_TRIAL_UNKNOWNS];
    float loads[VAO_TRIAL_UNKNOWNS];
    for (uint32_t i = 0; i < count; i++) {
        bool old = i < trial->unknown_count;
        values[i] = old ? refiner->unknowns[system->unknowns[i]].values[channel] - level : 0;
        loads[i] =
            old ? trial->pulls[i].stiffness * values[i] - trial->pulls[i].slopes[channel] : 0;
    }
    for (uint32_t i = 0; i < 3 * change->count; i++) {
        loads[system->places[i / 3][i % 3]] += system->loads[i / 3][i % 3][channel];
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = count; i-- > 0;) { /* The new unknowns go first. */
            if (i < trial->unknown_count && refiner->unknowns[trial->unknowns[i]].pinned) {
                continue;
            }
            const float *row = &matrix[i * count];
            float rest = loads[i];
            for (uint32_t j = 0; j < count; j++) {
                rest -= row[j] * values[j];
            }
            float value = values[i] + rest / (row[i] + 1e-30F);
            values[i] = lesser(greater(value, -level), refiner->sampling->measure->most - level);
        }
    }
    double error = 0;
    for (uint32_t i = 0; i < count; i++) {
        double reached = -2.0 * loads[i];
        for (uint32_t j = 0; j < count; j++) {
            reached += (double)matrix[i * count + j] * values[j];
        }
        error += reached * values[i];
    }
    return error;
}

static double error_after(const vao_trial *trial, const vao_change *change) {
    const size_t channels = trial->refiner->channels;
    local_system system;
    system.count = trial->unknown_count;
    memcpy(system.unknowns, trial->unknowns, system.count * sizeof(uint32_t));
    memset(system.products, 0, change->count * sizeof *system.products);
    memset(system.loads, 0, change->count * sizeof *system.loads);
    for (uint32_t i = 0; i < 3 * change->count; i++) {
        system.places[i / 3][i % 3] = vao_place_in(system.unknowns, &system.count,
                                                   change->triangles[i / 3].corners[i % 3].unknown);
    }
    if (channels == 1) { /* The compiler makes this usual case faster. */
        sum_samples(trial, change, 1, &system);
    } else {
        sum_samples(trial, change, channels, &system);
    }
    const size_t count = system.count;
    float matrix[VAO_TRIAL_UNKNOWNS * VAO_TRIAL_UNKNOWNS];
    memset(matrix, 0, count * count * sizeof *matrix);
    for (size_t i = 0; i < trial->unknown_count; i++) {
        matrix[i * count + i] = trial->pulls[i].stiffness;
    }
    for (uint32_t i = 0; i < change->count; i++) {
        float (*products)[3] = system.products[i];
        products[1][0] = products[0][1];
        products[2][0] = products[0][2];
        products[2][1] = products[1][2];
        vao_add_stiffness(products);
        for (int k = 0; k < 3; k++) {
            for (int j = 0; j < 3; j++) {
                matrix[system.places[i][k] * count + system.places[i][j]] += products[k][j];
            }
        }
    }
    double error = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        error += least_error(trial, change, &system, matrix, channel);
    }
    return error;
}

/* Takes evenly spaced samples of one triangle. Returns the sum of their variances, each times the
 * square of its weight. */
static double take_samples(vao_trial *trial, uint32_t place, float *weights, float *variances) {
    const vao_refiner *refiner = trial->refiner;
    const vao_shade *shade = &refiner->shades[trial->triangles[place]];
    size_t count = fewer(fewer(shade->sample_count, VAO_TRIAL_SAMPLES / trial->triangle_count),
                         vao_samples_needed(refiner, trial->triangles[place]));
    float scale = (float)shade->sample_count / (float)count;
    double noise = 0;
    vao_trial_sample *taken = &trial->samples[trial->starts[place]];
    for (size_t i = 0; i < count; i++) {
        const vao_kept_sample *sample = vao_sample_of(refiner, shade, (size_t)((float)i * scale));
        taken->position = sample->position;
        taken->weight = scale * vao_sample_weight(refiner, shade, sample);
        for (size_t channel = 0; channel < VAO_MAX_CHANNELS; channel++) {
            taken->values[channel] = sample->values[channel] - level_of(trial)[channel];
        }
        noise += (double)taken->weight * taken->weight * sample->variance;
        *variances += taken->weight * sample->variance;
        *weights += taken->weight;
        taken += taken->weight > 0;
    }
    trial->starts[place + 1] = (uint32_t)(taken - trial->samples);
    return noise;
}

void vao_trial_open(const vao_refiner *refiner, const vao_change *change, vao_trial *trial) {
    const vao_triangulation *mesh = &refiner->mesh;
    vao_change unchanged;
    trial->refiner = refiner;
    trial->triangle_count = unchanged.count = change->old_count;
    trial->unknown_count = trial->starts[0] = 0;
    double noise = 0;
    float weight = 1e-30F;
    float variances = 0;
    for (uint32_t i = 0; i < change->old_count; i++) {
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
        noise += take_samples(trial, i, &weight, &variances);
    }
    trial->noise = vao_noise_in(refiner, &refiner->shades[change->old[0]], variances / weight) *
                   (float)(noise / weight);
    trial->error = error_after(trial, &unchanged);
}

float vao_trial_gain(const vao_trial *trial, const vao_change *change) {
    return (float)(trial->error - error_after(trial, change));
}
