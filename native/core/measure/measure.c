#include "measure.h"

/* Caps the weight in the slope of a ray near the horizon: less noise, for a little bias. */
#define LOWEST_COSINE 0.15F

static const vao_measure *const measures[VAO_MAP_COUNT] = {
    [VAO_MAP_AO] = &vao_ambient_occlusion,
    [VAO_MAP_BENT_NORMAL] = &vao_bent_normal,
};

const vao_measure *vao_measure_of(const vao_options *options) {
    assert(options->map < VAO_MAP_COUNT);
    return measures[options->map];
}

uint32_t vao_channel_count(const vao_options *options) {
    return (uint32_t)options->map < VAO_MAP_COUNT ? vao_measure_of(options)->channels : 0;
}

const float *vao_occlusion_at(const vao_probe *probe, vao_sight *room) {
    if (!probe->sight) {
        vao_look_for_occlusion(probe->tracer, probe->part, probe->fan, room);
    }
    return probe->sight ? probe->sight->occlusion : room->occlusion;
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

void vao_add_rays(const vao_probe *probe, const float values[VAO_FAN], uint32_t channel,
                  vao_reading *sums) {
    static const float ones[VAO_FAN] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    float sum = fan_dot(values, ones);
    sums->values[channel] += sum;
    sums->squares[channel] += fan_dot(values, values);
    if (!probe->cosines) {
        return;
    }
    /* The value is an integral of directions dotted with the normal, so its slope is the sum of
     * those directions without the cosine that the rays are drawn by. The mean adds only noise. */
    float pulls[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        pulls[ray] = (values[ray] - sum / VAO_FAN) / greater(probe->cosines[ray], LOWEST_COSINE);
    }
    const vao_directions *directions = &probe->fan->directions;
    sums->slopes[channel] = add(sums->slopes[channel],
                                (vec3){fan_dot(pulls, directions->x), fan_dot(pulls, directions->y),
                                       fan_dot(pulls, directions->z)});
}
