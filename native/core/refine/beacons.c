#include "beacons.h"

/* A beacon lies at most this far off its surface, in stage space. */
#define GAP 1e-3F
/* A beacon is needless if one of about this many samples round it is at least half as bright. */
#define NEIGHBOURS 24

enum { CHUNK = 64 };
/* Nor does a sample tell of a beacon with more than so many beacons between them, since it may lie
 * in the pool of another lamp. */
#define POOL_BEACONS 256

typedef struct {
    size_t triangle;
    vec3 position;
    vao_sample sample; /* its weight is 0 if it lies on no face that takes detail */
    vao_sample_value values[VAO_MAX_SAMPLE_VALUES];
} sighting;

typedef struct {
    const vao_sampling *sampling;
    sighting *sightings;
} tracing;

static void trace_beacon(void *context, size_t number) {
    const tracing *trace = context;
    const vao_sampling *sampling = trace->sampling;
    const vao_stage *stage = sampling->tracer->stage;
    const vao_beacon *beacon = &sampling->measure->beacons[number];
    vao_fan fan;
    vao_sight sight;
    vao_fan_of_one(&fan, beacon->position, scaled(beacon->normal, -1), GAP);
    vao_look(sampling->tracer, beacon->viewer, &fan, VAO_LOOK_FIRST_SURFACES, &sight);
    if (!sight.stopped || sight.surfaces->part >= stage->baked_part_count) {
        return;
    }
    const vao_hit hit = vao_hit_on(stage, &fan, 0, *sight.surfaces);
    sighting *seen = &trace->sightings[number];
    seen->triangle = hit.part->first.triangles + hit.triangle;
    seen->position = hit.position;
    if (hit.part->placement->detail && sampling->evidence->triangles[seen->triangle].count > 0) {
        vao_trace_within(sampling, seen->triangle,
                         (vec3[]){hit.position, hit.position, hit.position}, 0, 0, 1, &seen->sample,
                         seen->values);
        for (size_t k = 0; k < 3; k++) {
            seen->sample.barycentric[k] = hit.barycentric[vao_mesh_corner(hit.part, k)];
        }
    }
}

static bool is_missed(const vao_refiner *refiner, const vao_beacon *beacon, const sighting *seen) {
    const vao_shade *shade = &refiner->shades[seen->triangle];
    vec3 points[3];
    vao_triangle_points(refiner->sampling->tracer->stage, seen->triangle, points);
    const float near = lesser(NEIGHBOURS * vao_area(points) / (float)shade->sample_count,
                              POOL_BEACONS * beacon->area) /
                       (float)VAO_PI;
    float brightness = 0;
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        brightness += seen->values[channel].value;
    }
    for (size_t i = 0; i < shade->sample_count; i++) {
        const uint32_t index = refiner->members[shade->first_sample + i];
        const vec3 offset = subtract(refiner->samples[index].position, seen->position);
        if (dot(offset, offset) < near) {
            const vao_kept_layer layer = vao_layer_of(refiner, index, VAO_SHARP_LAYER);
            const float *sharp = layer.values;
            if (sharp[0] + sharp[1] + sharp[2] + sharp[3] >= brightness / 2) {
                return false;
            }
        }
    }
    return brightness > 0;
}

bool vao_sample_beacons(vao_refiner *refiner) {
    vao_task *task = refiner->task;
    const vao_sampling *sampling = refiner->sampling;
    const size_t count = sampling->measure->beacon_count;
    tracing trace = {sampling, VAO_ZEROS(task, sighting, count)};
    vao_for_each(task, count, CHUNK, trace_beacon, &trace);
    for (size_t i = 0; i < count && vao_task_continues(task); i++) {
        const sighting *seen = &trace.sightings[i];
        if (seen->sample.weight > 0.5F &&
            is_missed(refiner, &sampling->measure->beacons[i], seen)) {
            sampling->keep(refiner,
                           &(vao_traced){seen->triangle, 1, 1, false, &seen->sample, seen->values});
        }
    }
    vao_free(task, trace.sightings);
    return vao_task_continues(task);
}
