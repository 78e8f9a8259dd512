/* Projected Landweber iteration, scaled by the lumped mass (Landweber 1951; Eicke 1992).
 *
 * It starts from the samples nearest to each unknown. A fixed number of sweeps settles what the
 * samples determine and leaves the rest at that guess, so no smoothing term is needed, and an
 * unknown's result does not depend on how small all its weights are.
 */
#include "transfer_fit.h"

#include <string.h>

/* The scaled matrix has eigenvalues in [0, 1], so any step below 2 converges. */
#define STEP 1.7
#define SETTLED 1e-5F

enum { MOST_SWEEPS = 32 };

static void add_patch(vao_patch_fit *fit, uint32_t *unknowns, uint32_t size, double **products) {
    fit->patches[fit->patch_count++] =
        (vao_patch){.size = size, .unknowns = unknowns, .products = *products};
    *products += (size_t)size * size;
}

bool vao_patch_fit_open(vao_task *task, const vao_stage *source, const vao_origin *origin,
                        vao_patch_fit *fit) {
    *fit = (vao_patch_fit){0};
    vao_topology *topology = &fit->topology;
    if (!vao_topology_build(task, source, true, topology)) {
        return false;
    }
    size_t patch_count = 0;
    size_t product_count = 0;
    for (size_t face = 0; face < origin->face_count; face++) {
        size_t size = vao_face_size(origin, face);
        patch_count += size <= VAO_PATCH_CORNERS ? 1 : size - 2;
        product_count += size <= VAO_PATCH_CORNERS ? size * size : 9 * (size - 2);
    }
    double *products = VAO_ZEROS(task, double, product_count);
    fit->patches = VAO_NEW(task, vao_patch, patch_count);
    fit->triangle_patches = VAO_NEW(task, uint32_t, source->baked.triangles);
    fit->evidence = VAO_NEW(task, vao_patch_evidence, topology->unknown_count);
    fit->values = VAO_NEW(task, float, topology->unknown_count);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t unknown = 0; unknown < topology->unknown_count; unknown++) {
        fit->evidence[unknown] = (vao_patch_evidence){.lowest = INFINITY};
    }
    for (size_t face = 0; face < origin->face_count; face++) {
        uint32_t size = vao_face_size(origin, face);
        if (size <= VAO_PATCH_CORNERS) {
            add_patch(fit, &topology->corner_unknowns[origin->face_starts[face]], size, &products);
        }
        size_t end = vao_first_triangle(origin, face + 1);
        for (size_t triangle = vao_first_triangle(origin, face); triangle < end; triangle++) {
            if (size > VAO_PATCH_CORNERS) {
                add_patch(fit, topology->triangle_unknowns[triangle].of, 3, &products);
            }
            fit->triangle_patches[triangle] = (uint32_t)fit->patch_count - 1;
        }
    }
    return true;
}

void vao_patch_fit_add(vao_patch_fit *fit, vao_patch *patch, const float *shares,
                       vao_observation sample) {
    patch->sampled = true;
    for (size_t row = 0; row < patch->size; row++) {
        double weight = sample.weight * shares[row];
        if (!(weight > 0)) {
            continue;
        }
        for (size_t column = 0; column < patch->size; column++) {
            patch->products[row * patch->size + column] += weight * shares[column];
        }
        vao_patch_evidence *evidence = &fit->evidence[patch->unknowns[row]];
        evidence->mass += weight;
        evidence->target += weight * sample.value;
        double nearness = square(square(shares[row])) + 1e-6;
        evidence->guess += weight * nearness * nearness * sample.value;
        evidence->guess_weight += weight * nearness * nearness;
        evidence->lowest = lesser(evidence->lowest, sample.value);
        evidence->highest = greater(evidence->highest, sample.value);
        evidence->seen |= !sample.sealed;
    }
}

void vao_patch_fit_add_point(vao_patch_fit *fit, size_t triangle, const float weights[3],
                             vao_observation sample) {
    vao_patch *patch = &fit->patches[fit->triangle_patches[triangle]];
    float shares[VAO_PATCH_CORNERS];
    memset(shares, 0, patch->size * sizeof *shares);
    for (int k = 0; k < 3; k++) {
        size_t corner = 0;
        while (patch->unknowns[corner] != fit->topology.triangle_unknowns[triangle].of[k]) {
            corner++;
        }
        shares[corner] += weights[k];
    }
    vao_patch_fit_add(fit, patch, shares, sample);
}

static void multiply(const vao_patch_fit *fit, double *result) {
    memset(result, 0, fit->topology.unknown_count * sizeof *result);
    for (const vao_patch *patch = fit->patches; patch < fit->patches + fit->patch_count; patch++) {
        const double *product = patch->products;
        for (size_t row = 0; row < patch->size; row++) {
            double sum = 0;
            for (size_t column = 0; column < patch->size; column++) {
                sum += *product++ * fit->values[patch->unknowns[column]];
            }
            result[patch->unknowns[row]] += sum;
        }
    }
}

/* Holding each value within the range of its own samples rules out ringing. */
static float bounded(const vao_patch_evidence *evidence, double value) {
    return lesser(greater((float)value, evidence->lowest), evidence->highest);
}

bool vao_patch_fit_solve(vao_task *task, vao_patch_fit *fit, float unseen) {
    size_t count = fit->topology.unknown_count;
    double *reached = VAO_NEW(task, double, count);
    if (!reached) {
        return false;
    }
    for (size_t unknown = 0; unknown < count; unknown++) {
        const vao_patch_evidence *own = &fit->evidence[unknown];
        fit->values[unknown] =
            own->mass > 0 ? bounded(own, own->guess / own->guess_weight) : unseen;
    }
    float change = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && change > SETTLED && vao_task_continues(task);
         sweep++) {
        multiply(fit, reached);
        change = 0;
        for (size_t unknown = 0; unknown < count; unknown++) {
            const vao_patch_evidence *own = &fit->evidence[unknown];
            if (own->mass > 0) {
                float old = fit->values[unknown];
                double step = STEP * (own->target - reached[unknown]) / own->mass;
                fit->values[unknown] = bounded(own, old + step);
                change = greater(change, fabsf(fit->values[unknown] - old));
            }
        }
    }
    vao_free(task, reached);
    return vao_task_continues(task);
}
