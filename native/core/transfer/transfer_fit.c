/* The solver starts from the samples nearest to each unknown. It settles what the samples determine
 * and leaves the rest at that guess, so no smoothing term is needed. */
#include "transfer_fit.h"

#include "base/grouping.h"

static void add_polygon(vao_polygon_fit *fit, const uint32_t *unknowns, uint32_t size,
                        double **products) {
    fit->polygons[fit->polygon_count++] =
        (vao_polygon){.size = size, .unknowns = unknowns, .products = *products};
    *products += (size_t)size * size;
}

bool vao_polygon_fit_open(vao_task *task, const vao_stage *source, const vao_origin *origin,
                          const vao_measure *measure, vao_polygon_fit *fit) {
    *fit = (vao_polygon_fit){.measure = measure};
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
    fit->evidence = VAO_ZEROS(task, vao_polygon_evidence, topology->unknown_count);
    const size_t numbers = measure->channels * topology->unknown_count;
    fit->loads = VAO_ZEROS(task, vao_polygon_loads, numbers);
    fit->ranges = VAO_NEW(task, vao_range, numbers);
    fit->values = VAO_NEW(task, float, numbers);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t i = 0; i < numbers; i++) {
        fit->ranges[i] = (vao_range){INFINITY, 0};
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
                         const vao_observation *sample) {
    const size_t channels = fit->measure->channels;
    polygon->sampled = true;
    for (size_t row = 0; row < polygon->size; row++) {
        double weight = sample->weight * coordinates[row];
        if (!(weight > 0)) {
            continue;
        }
        for (size_t column = 0; column < polygon->size; column++) {
            polygon->products[row * polygon->size + column] += weight * coordinates[column];
        }
        vao_polygon_evidence *evidence = &fit->evidence[polygon->unknowns[row]];
        double nearness = square(square(coordinates[row])) + 1e-6;
        double guess_weight = weight * nearness * nearness;
        evidence->mass += weight;
        evidence->guess_weight += guess_weight;
        evidence->seen |= !sample->sealed;
        for (size_t channel = 0; channel < channels; channel++) {
            const size_t place = channels * polygon->unknowns[row] + channel;
            const float value = sample->values[channel];
            fit->loads[place].load += weight * value;
            fit->loads[place].guess += guess_weight * value;
            fit->ranges[place].least = lesser(fit->ranges[place].least, value);
            fit->ranges[place].most = greater(fit->ranges[place].most, value);
        }
    }
}

void vao_polygon_fit_add_point(vao_polygon_fit *fit, size_t triangle, const float weights[3],
                               const vao_observation *sample) {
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

typedef struct {
    uint32_t polygon, k;
} polygon_corner;

typedef struct {
    const vao_polygon_fit *fit;
    polygon_corner *corners;
    size_t *entry_starts;  /* one for each unknown, and then the count */
    vao_groups by_unknown; /* the numbers of those corners */
} assembly;

static size_t entries_before(const void *context, size_t unknown) {
    return ((const assembly *)context)->entry_starts[unknown];
}

/* A row is divided by its mass, since that may be too small for single precision. */
static void write_row(const void *context, vao_row *row) {
    const assembly *terms = context;
    const vao_polygon_fit *fit = terms->fit;
    const double mass = fit->evidence[row->unknown].mass;
    const double scale = mass > 0 ? 1 / mass : 0;
    const vao_members members = vao_members_of(&terms->by_unknown, row->unknown);
    for (const uint32_t *member = members.first; member < members.end; member++) {
        const polygon_corner corner = terms->corners[*member];
        const vao_polygon *polygon = &fit->polygons[corner.polygon];
        const double *products = &polygon->products[(size_t)corner.k * polygon->size];
        for (size_t i = 0; i < polygon->size; i++) {
            if (products[i] > 0) {
                vao_add_entry(row, polygon->unknowns[i], (float)(scale * products[i]));
            }
        }
    }
    const size_t channels = fit->measure->channels;
    for (size_t channel = 0; channel < channels; channel++) {
        row->loads[channel] = (float)(scale * fit->loads[channels * row->unknown + channel].load);
    }
}

static bool list_corners(vao_task *task, const vao_polygon_fit *fit, assembly *terms) {
    const size_t unknowns = fit->topology.unknown_count;
    size_t count = 0;
    for (size_t i = 0; i < fit->polygon_count; i++) {
        count += fit->polygons[i].size;
    }
    *terms = (assembly){fit, VAO_NEW(task, polygon_corner, count),
                        .entry_starts = VAO_ZEROS(task, size_t, unknowns + 1)};
    uint32_t *keys = VAO_NEW(task, uint32_t, count);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (uint32_t i = 0, next = 0; i < fit->polygon_count; i++) {
        for (uint32_t k = 0; k < fit->polygons[i].size; k++, next++) {
            keys[next] = fit->polygons[i].unknowns[k];
            terms->corners[next] = (polygon_corner){i, k};
            terms->entry_starts[keys[next] + 1] += fit->polygons[i].size - 1;
        }
    }
    for (size_t unknown = 0; unknown < unknowns; unknown++) {
        terms->entry_starts[unknown + 1] += terms->entry_starts[unknown];
    }
    return vao_group_by_key(task, keys, count, unknowns, &terms->by_unknown);
}

bool vao_polygon_fit_solve(vao_task *task, vao_polygon_fit *fit) {
    const size_t count = fit->topology.unknown_count;
    const size_t channels = fit->measure->channels;
    for (size_t i = 0; i < channels * count; i++) {
        const vao_polygon_evidence *evidence = &fit->evidence[i / channels];
        if (evidence->mass > 0) {
            fit->values[i] = (float)(fit->loads[i].guess / evidence->guess_weight);
        } else {
            fit->values[i] = fit->measure->unseen[i % channels];
            fit->ranges[i] = (vao_range){fit->values[i], fit->values[i]};
        }
    }
    assembly terms;
    return list_corners(task, fit, &terms) &&
           vao_solve(task, &(vao_equations){count, channels, fit->values, fit->ranges,
                                            entries_before, write_row, &terms});
}
