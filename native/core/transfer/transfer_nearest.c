/* Matches the shown surface to the source by distance, where no face can be traced. */
#include "transfer.h"

#include "trace/nearest.h"

/* A sample this far from the source, in stage units, counts a quarter: it is likely from a part
 * that the modifiers added. */
#define STRAY 0.02F

/* Only a shown triangle's corners take their values from the source, so they get most of its
 * weight. The inset keeps each on the right side of a hard edge. */
#define AT_CORNERS 0.95
#define INSET 0.01F

enum { SAMPLES_A_TRIANGLE = 4, BATCH = 1 << 15, CHUNK = 512 };

typedef struct {
    vec3 place, facing;
    vao_observation observation;
    vao_spot spot;
} probe;

/* Probes are found in parallel, and then used in order. */
typedef struct {
    vao_nearest *nearest;
    probe *probes;
    size_t count;
} batch;

static void find_spot(void *context, size_t index) {
    const batch *work = context;
    probe *next = &work->probes[index];
    next->spot = vao_nearest_find(work->nearest, next->place, next->facing);
}

static bool flush(vao_carrying *carry, batch *work) {
    if (!vao_for_each(carry->task, work->count, CHUNK, find_spot, work)) {
        return false;
    }
    for (probe *next = work->probes; next < work->probes + work->count; next++) {
        if (next->spot.distance < INFINITY) {
            double remoteness = 1 + square(next->spot.distance / STRAY);
            next->observation.weight /= remoteness * remoteness;
            vao_polygon_fit_add_point(&carry->fit, next->spot.triangle, next->spot.weights,
                                      &next->observation);
        }
    }
    work->count = 0;
    return true;
}

/* The first three samples lie just inside the corners, and the rest on a golden-ratio lattice. */
static void sample_weights(size_t sample, size_t inner_count, float weights[3]) {
    if (sample < 3) {
        for (size_t k = 0; k < 3; k++) {
            weights[k] = k == sample ? 1 - 2 * INSET : INSET;
        }
        return;
    }
    float outward = sqrtf(((float)(sample - 3) + 0.5F) / (float)inner_count);
    float across = fraction((uint32_t)sample * 0x9E3779B9U);
    weights[0] = 1 - outward;
    weights[1] = outward * (1 - across);
    weights[2] = outward * across;
}

static bool sample_triangle(vao_carrying *carry, batch *work, size_t triangle, size_t inner_count) {
    vec3 places[3];
    vao_places_of(carry, triangle, places);
    vec3 facing = vao_facing_of(carry, triangle);
    for (size_t sample = 0; sample < 3 + inner_count; sample++) {
        float weights[3];
        sample_weights(sample, inner_count, weights);
        double portion = sample < 3 ? AT_CORNERS / 3 : (1 - AT_CORNERS) / (double)inner_count;
        work->probes[work->count++] = (probe){
            .place = along(along(scaled(places[0], weights[0]), places[1], weights[1]), places[2],
                           weights[2]),
            .facing = facing,
            .observation = vao_observe(carry, triangle, weights, portion),
        };
        if (work->count == BATCH && !flush(carry, work)) {
            return false;
        }
    }
    return true;
}

/* Returns a density that is enough for the source's triangles, which are the smaller ones under
 * Decimate. */
static double samples_per_area(const vao_carrying *carry, const uint32_t *triangles, size_t count) {
    double source_area = 0;
    for (size_t triangle = 0; triangle < carry->source.baked.triangles; triangle++) {
        source_area += vao_source_area(carry, triangle);
    }
    double rest_area = 0;
    for (size_t i = 0; i < count; i++) {
        rest_area += vao_rest_area(carry, triangles[i]);
    }
    double area = fmax(fmax(source_area, rest_area), 1e-30);
    return SAMPLES_A_TRIANGLE * (double)carry->source.baked.triangles / area;
}

bool vao_sample_on_nearest(vao_carrying *carry, const uint32_t *triangles, size_t count) {
    const vao_stage *source = &carry->source;
    const vao_triangle_list list = {source->positions, source->triangle_vertices,
                                    source->baked.vertices, source->baked.triangles};
    batch work = {vao_nearest_build(carry->task, list, NULL), VAO_NEW(carry->task, probe, BATCH),
                  0};
    double density = samples_per_area(carry, triangles, count);
    bool going = vao_task_continues(carry->task);
    for (size_t i = 0; going && i < count; i++) {
        double wanted = fmax(density * vao_rest_area(carry, triangles[i]), 1);
        going = sample_triangle(carry, &work, triangles[i], (size_t)wanted);
    }
    going = going && flush(carry, &work);
    vao_free(carry->task, work.nearest);
    vao_free(carry->task, work.probes);
    return going;
}

typedef struct {
    vao_carrying *carry;
    vao_nearest *shown;
    uint32_t *corners; /* one corner of each unknown to fill */
} filling;

static void fill_gap(void *context, size_t i) {
    const filling *fill = context;
    vao_carrying *carry = fill->carry;
    uint32_t corner = fill->corners[i];
    uint32_t unknown = carry->fit.topology.corner_unknowns[corner];
    vao_spot spot = vao_nearest_find(fill->shown, vao_source_point(carry, corner), (vec3){0});
    if (spot.distance < INFINITY &&
        (carry->fit.evidence[unknown].mass == 0 || !carry->sealed[spot.triangle])) {
        const size_t channels = carry->measure->channels;
        memcpy(&carry->fit.values[channels * unknown],
               vao_observe(carry, spot.triangle, spot.weights, 0).values, channels * sizeof(float));
    }
}

bool vao_fill_gaps(vao_carrying *carry, bool sparse) {
    filling fill = {carry,
                    .corners = VAO_NEW(carry->task, uint32_t, carry->fit.topology.unknown_count)};
    bool *listed = VAO_ZEROS(carry->task, bool, carry->fit.topology.unknown_count);
    if (!fill.corners || !listed) {
        return false;
    }
    size_t count = 0;
    for (size_t corner = 0; corner < carry->source.baked.corners; corner++) {
        uint32_t unknown = carry->fit.topology.corner_unknowns[corner];
        const vao_polygon_evidence *evidence = &carry->fit.evidence[unknown];
        if (!listed[unknown] && (sparse ? !evidence->seen : evidence->mass == 0)) {
            listed[unknown] = true;
            fill.corners[count++] = (uint32_t)corner;
        }
    }
    if (count > 0 && carry->count > 0) {
        const vao_triangle_list list = {carry->places, carry->corners,
                                        carry->placement->mesh->corner_count, carry->count};
        fill.shown = vao_nearest_build(carry->task, list, carry->sealed);
        vao_for_each(carry->task, count, CHUNK, fill_gap, &fill);
    }
    return vao_task_continues(carry->task);
}
