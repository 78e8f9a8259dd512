#include "measure.h"

#include "base/lanes.h"
#include "pack.h"

/* Caps the weight in the slope of a ray near the horizon: less noise, for a little bias. */
#define LOWEST_SLOPE_COSINE 0.15F

static const vao_measure *const measures[VAO_MAP_COUNT] = {
    [VAO_MAP_AO] = &vao_ambient_occlusion,
    [VAO_MAP_CURVATURE] = &vao_curvature,
    [VAO_MAP_THICKNESS] = &vao_thickness,
    [VAO_MAP_HEIGHT] = &vao_height,
    [VAO_MAP_SKY] = &vao_sky,
    [VAO_MAP_BENT_NORMAL] = &vao_bent_normal,
    [VAO_MAP_LIGHT] = &vao_baked_light,
    [VAO_MAP_BASE_COLOR] = &vao_surface_color,
    [VAO_MAP_SHADOW] = &vao_lamp_shadow,
};

const vao_measure *vao_measure_of_map(vao_map map) {
    assert(map < VAO_MAP_COUNT);
    return measures[map];
}

vao_measure vao_measure_of(const vao_options *options) {
    vao_measure measure =
        options->pack_count ? vao_pack_of(options) : *vao_measure_of_map(options->map);
    if (measure.is_light) {
        measure.scale = vao_bounded_scale(measure.scale * exp2(-options->exposure));
    }
    return measure;
}

vao_map_traits vao_traits_of_map(vao_map map) {
    if ((uint32_t)map >= VAO_MAP_COUNT) {
        return (vao_map_traits){0};
    }
    const vao_measure *measure = measures[map];
    /* The channels of a pack share one range, one scale and one way of looking. */
    const bool packs = measure->channels == 1 && measure->most == 1 && measure->scale == 1 &&
                       measure->looking == vao_ambient_occlusion.looking;
    return (vao_map_traits){measure->name,
                            measure->channels,
                            measure->neutral,
                            measure->shades != 0,
                            measure->uses_distance,
                            measure->endless,
                            measure->needs_lamps,
                            measure->is_light,
                            measure->is_intrinsic,
                            measure->needs_rays,
                            packs,
                            measure->from_views};
}

bool vao_measure_prepare(vao_task *task, vao_tracer *tracer, const vao_options *options,
                         vao_measure *measure) {
    return !measure->prepare || measure->prepare(task, tracer, options, measure);
}

uint32_t vao_channel_count(const vao_options *options) {
    if (options->pack_count > 0) {
        return options->pack_count <= VAO_MAX_CHANNELS ? options->pack_count : 0;
    }
    return vao_traits_of_map(options->map).channels;
}

double vao_least_range(const vao_options *options) {
    double range = vao_measure_of(options).endless ? VAO_UNLIMITED : 0;
    for (uint32_t i = 0; i < options->pack_count; i++) {
        const vao_packed_map *packed = &options->pack[i];
        range = fmax(range, measures[packed->map]->endless ? VAO_UNLIMITED : packed->distance);
    }
    return range;
}

const float *vao_occlusion_at(const vao_probe *probe, vao_sight *room) {
    if (!probe->sight) {
        vao_look_for_occlusion(probe->tracer, probe->part, probe->fan, room);
    }
    return probe->sight ? probe->sight->occlusion : room->occlusion;
}

/* A dot product in four running sums, which one vector holds on any processor. */
static inline float fan_dot(const float *a, const float *b) {
    vao_lanes left[4];
    vao_lanes right[4];
    memcpy(left, a, sizeof left);
    memcpy(right, b, sizeof right);
    const vao_lanes sums =
        (left[0] * right[0] + left[1] * right[1]) + (left[2] * right[2] + left[3] * right[3]);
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
        pulls[ray] =
            (values[ray] - sum / VAO_FAN) / greater(probe->cosines[ray], LOWEST_SLOPE_COSINE);
    }
    const vao_directions *directions = &probe->fan->directions;
    sums->slopes[channel] = add(sums->slopes[channel],
                                (vec3){fan_dot(pulls, directions->x), fan_dot(pulls, directions->y),
                                       fan_dot(pulls, directions->z)});
}
