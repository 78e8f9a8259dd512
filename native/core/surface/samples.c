#include "samples.h"

/* Caps the weight in the slope of a ray near the horizon: less noise, for a little bias.
 */
#define LOWEST_HEIGHT 0.15F

/* A wall that cuts the surface shows its back this low. A one-sided roof stays higher. */
#define CUT_HEIGHT 0.7F
#define SHALLOW_HEIGHT 0.7F
#define LARGE_AREA 0.5F /* in squared reaches */

enum { CHUNK_FANS = 128 };

typedef struct {
    const vao_sampling *sampling;
    const vao_round *round;
} tracing;

static int8_t slope_steps(float slope) {
    return (int8_t)(greater(lesser(slope * VAO_SLOPE_STEPS, 127), -127) + copysignf(0.5F, slope));
}

/* Heights above the surface of the back faces that a sample sees, in longest edges. */
typedef struct {
    float lowest, highest;
} heights;

static void add_backs(const vao_facet *facet, const vao_directions *local, const vao_sight *sight,
                      heights *backs) {
    float scale = 1 / (facet->longest_edge + 1e-30F);
    for (uint32_t rays = sight->back; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        float height = sight->distance[ray] * local->z[ray] * scale;
        *backs = (heights){lesser(backs->lowest, height), greater(backs->highest, height)};
    }
}

/* In four running sums, an order that the compiler may turn into vector code. */
static float fan_dot(const float *a, const float *b) {
    float sums[4];
    for (int lane = 0; lane < 4; lane++) {
        sums[lane] = (a[lane] * b[lane] + a[lane + 4] * b[lane + 4]) +
                     (a[lane + 8] * b[lane + 8] + a[lane + 12] * b[lane + 12]);
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static vao_sample trace_sample(const vao_sampling *sampling, const vao_part *part,
                               const vao_facet *facet, uint32_t index, bool indoors) {
    float occlusion = 0;
    float buried = 0;
    float cut = 0;
    heights backs = {INFINITY, 0};
    vec3 slope = {0};
    for (uint32_t number = 0; number < sampling->rays.sample_fans; number++) {
        vao_fan fan;
        vao_sight sight;
        const vao_directions *local = vao_surface_fan(&sampling->rays, facet, index, number, &fan);
        vao_look(sampling->tracer, part, &fan, &sight);
        /* Occlusion is the integral of blocked directions dotted with the normal, so its slope is
         * their sum without the cosine that the rays are drawn by. */
        float ones[VAO_FAN];
        float pulls[VAO_FAN];
        for (int ray = 0; ray < VAO_FAN; ray++) {
            ones[ray] = 1;
            pulls[ray] = sight.occlusion[ray] / greater(local->z[ray], LOWEST_HEIGHT);
        }
        const vao_directions *directions = &fan.directions;
        occlusion += fan_dot(sight.occlusion, ones);
        slope = add(slope, (vec3){fan_dot(pulls, directions->x), fan_dot(pulls, directions->y),
                                  fan_dot(pulls, directions->z)});
        add_backs(facet, local, &sight, &backs);
        /* Deep inside a solid, no back face is within reach. That matters only on a triangle so
         * large that it lies outside the solid too. */
        cut =
            facet->area > LARGE_AREA * square(fan.end) ? 1 : clamp01(2 - backs.lowest / CUT_HEIGHT);
        if (cut > 0) {
            buried += vao_buried_rays(sampling->tracer, part, &fan, &sight, indoors);
        } else if (!indoors) {
            buried += (float)vao_ray_count(sight.back);
        }
    }
    float share = 1 / (float)(sampling->rays.sample_fans * VAO_FAN);
    slope = scaled(along(slope, facet->frame.z, -dot(slope, facet->frame.z)), share);
    return (vao_sample){(uint16_t)(clamp01(occlusion * share) * UINT16_MAX + 0.5F),
                        (uint8_t)(buried * share * UINT8_MAX + 0.5F),
                        (uint8_t)(cut * UINT8_MAX + 0.5F),
                        backs.highest < SHALLOW_HEIGHT,
                        {slope_steps(slope.x), slope_steps(slope.y), slope_steps(slope.z)}};
}

static size_t place_of_sample(const vao_round *round, size_t sample) {
    size_t place = 0;
    for (size_t count = round->triangle_count; count > 1; count -= count / 2) {
        place += round->starts[place + count / 2] <= sample ? count / 2 : 0;
    }
    return place;
}

static void trace_samples(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const vao_sampling *sampling = ((const tracing *)context)->sampling;
    const vao_round *round = ((const tracing *)context)->round;
    size_t place = place_of_sample(round, begin);
    const vao_part *part =
        vao_part_of_triangle(sampling->rays.stage, round->first_triangle + place);
    for (size_t sample = begin; sample < end; place++) {
        if (sample == round->starts[place + 1]) {
            continue;
        }
        size_t triangle = round->first_triangle + place;
        part = vao_part_from(part, triangle);
        vao_facet facet = vao_facet_of(&sampling->rays, part, triangle);
        uint32_t earlier = round == &sampling->pilot ? 0 : vao_kept_samples(sampling, triangle);
        bool indoors = sampling->indoors[triangle];
        for (; sample < fewer(end, round->starts[place + 1]); sample++) {
            uint32_t index = earlier + (uint32_t)sample - round->starts[place];
            round->samples[sample] = trace_sample(sampling, part, &facet, index, indoors);
        }
    }
}

bool vao_trace_round(vao_task *task, const vao_sampling *sampling, vao_round *round) {
    size_t count = round->starts[round->triangle_count];
    round->samples = VAO_NEW(task, vao_sample, count);
    task->statistics.rays += count * sampling->rays.sample_fans * VAO_FAN;
    return vao_parallel(task, count, CHUNK_FANS / sampling->rays.sample_fans + 1, trace_samples,
                        &(tracing){sampling, round});
}
