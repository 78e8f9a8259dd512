/* Projected Landweber iteration, scaled by the lumped mass (Landweber 1951; Eicke 1992).
 *
 * It starts from the samples nearest to each unknown. A fixed number of sweeps settles what the
 * samples determine and leaves the rest at that guess, so no smoothing term is needed, and an
 * unknown's result does not depend on how small all its weights are.
 */
#include "transfer_fit.h"

/* The scaled matrix has eigenvalues in [0, 1], so any step below 2 converges. */
#define STEP 1.7
#define SETTLED 1e-5F

enum { MOST_SWEEPS = 32 };

static void add_polygon(vao_polygon_fit *fit, uint32_t *unknowns, uint32_t size,
                        double **products) {
    fit->polygons[fit->polygon_count++] =
        (vao_polygon){.size = size, .unknowns = unknowns, .products = *products};
    *products += (size_t)size * size;
}

bool vao_polygon_fit_open(vao_task *task, const vao_stage *source, const vao_origin *origin,
                          vao_polygon_fit *fit) {
    *fit = (vao_polygon_fit){0};
    vao_topology *topology = &fit->topology;
    if (!vao_topology_build(task, source, true, topology)) {
        return false;
    }
    size_t polygon_count = 0;
    size_t product_count = 0;
    for (size_t face = 0; face < origin->face_count; face++) {
        size_t size = vao_face_size(origin, face);
        polygon_count += size <= VAO_POLYGON_CORNERS ? 1 : size - 2;
        product_count += size <= VAO_POLYGON_CORNERS ? size * size : 9 * (size - 2);
    }
    double *products = VAO_ZEROS(task, double, product_count);
    fit->polygons = VAO_NEW(task, vao_polygon, polygon_count);
    fit->triangle_polygons = VAO_NEW(task, uint32_t, source->baked.triangles);
    fit->evidence = VAO_NEW(task, vao_polygon_evidence, topology->unknown_count);
    fit->values = VAO_NEW(task, float, topology->unknown_count);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t unknown = 0; unknown < topology->unknown_count; unknown++) {
        fit->evidence[unknown] = (vao_polygon_evidence){.lowest = INFINITY};
    }
    for (size_t face = 0; face < origin->face_count; face++) {
        uint32_t size = vao_face_size(origin, face);
        if (size <= VAO_POLYGON_CORNERS) {
            add_polygon(fit, &topology->corner_unknowns[origin->face_starts[face]], size,
                        &products);
        }
        size_t end = vao_first_triangle(origin, face + 1);
        for (size_t triangle = vao_first_triangle(origin, face); triangle < end; triangle++) {
            if (size > VAO_POLYGON_CORNERS) {
                add_polygon(fit, topology->triangle_unknowns[triangle].of, 3, &products);
            }
            fit->triangle_polygons[triangle] = (uint32_t)fit->polygon_count - 1;
        }
    }
    return true;
}

void vao_polygon_fit_add(vao_polygon_fit *fit, vao_polygon *polygon, const float *coordinates,
                         vao_observation sample) {
    polygon->sampled = true;
    for (size_t row = 0; row < polygon->size; row++) {
        double weight = sample.weight * coordinates[row];
        if (!(weight > 0)) {
            continue;
        }
        for (size_t column = 0; column < polygon->size; column++) {
            polygon->products[row * polygon->size + column] += weight * coordinates[column];
        }
        vao_polygon_evidence *evidence = &fit->evidence[polygon->unknowns[row]];
        evidence->mass += weight;
        evidence->target += weight * sample.value;
        double nearness = square(square(coordinates[row])) + 1e-6;
        evidence->guess += weight * nearness * nearness * sample.value;
        evidence->guess_weight += weight * nearness * nearness;
        evidence->lowest = lesser(evidence->lowest, sample.value);
        evidence->highest = greater(evidence->highest, sample.value);
        evidence->seen |= !sample.sealed;
    }
}

void vao_polygon_fit_add_point(vao_polygon_fit *fit, size_t triangle, const float weights[3],
                               vao_observation sample) {
    vao_polygon *polygon = &fit->polygons[fit->triangle_polygons[triangle]];
    float coordinates[VAO_POLYGON_CORNERS];
    memset(coordinates, 0, polygon->size * sizeof *coordinates);
    for (int k = 0; k < 3; k++) {
        size_t corner = 0;
        while (polygon->unknowns[corner] != fit->topology.triangle_unknowns[triangle].of[k]) {
            corner++;
        }
        coordinates[corner] += weights[k];
    }
    vao_polygon_fit_add(fit, polygon, coordinates, sample);
}

static void multiply(const vao_polygon_fit *fit, double *result) {
    memset(result, 0, fit->topology.unknown_count * sizeof *result);
    for (const vao_polygon *polygon = fit->polygons; polygon < fit->polygons + fit->polygon_count;
         polygon++) {
        const double *product = polygon->products;
        for (size_t row = 0; row < polygon->size; row++) {
            double sum = 0;
            for (size_t column = 0; column < polygon->size; column++) {
                sum += *product++ * fit->values[polygon->unknowns[column]];
            }
            result[polygon->unknowns[row]] += sum;
        }
    }
}

/* Keeping each value within the range of its samples rules out ringing. */
static float bounded(const vao_polygon_evidence *evidence, double value) {
    return lesser(greater((float)value, evidence->lowest), evidence->highest);
}

bool vao_polygon_fit_solve(vao_task *task, vao_polygon_fit *fit, float unseen, float scale) {
    size_t count = fit->topology.unknown_count;
    double *reached = VAO_NEW(task, double, count);
    if (!reached) {
        return false;
    }
    for (size_t unknown = 0; unknown < count; unknown++) {
        const vao_polygon_evidence *evidence = &fit->evidence[unknown];
        fit->values[unknown] = evidence->mass > 0
                                   ? bounded(evidence, evidence->guess / evidence->guess_weight)
                                   : unseen;
    }
    float change = INFINITY;
    for (int sweep = 0; sweep < MOST_SWEEPS && change > SETTLED * scale && vao_task_continues(task);
         sweep++) {
        multiply(fit, reached);
        change = 0;
        for (size_t unknown = 0; unknown < count; unknown++) {
            const vao_polygon_evidence *evidence = &fit->evidence[unknown];
            if (evidence->mass > 0) {
                float old = fit->values[unknown];
                double step = STEP * (evidence->target - reached[unknown]) / evidence->mass;
                fit->values[unknown] = bounded(evidence, old + step);
                change = greater(change, fabsf(fit->values[unknown] - old));
            }
        }
    }
    vao_free(task, reached);
    return vao_task_continues(task);
}
