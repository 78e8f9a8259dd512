/* Light: the irradiance over pi, which is how bright a white diffuse surface would be. */
#include "light/light.h"
#include "measure.h"

static float channel_of(vec3 color, uint32_t channel) {
    return channel == 0 ? color.x : channel == 1 ? color.y : color.z;
}

static bool prepare_light(vao_task *task, vao_tracer *tracer, const vao_options *options,
                          vao_measure *measure) {
    measure->context = vao_light_prepare(task, tracer, options);
    return measure->context != NULL;
}

/* The normal that a renderer would shade this spot by. */
static vec3 smooth_normal(const vao_probe *probe) {
    const vao_stage *stage = probe->tracer->stage;
    vec3 points[3];
    vao_triangle_points(stage, probe->triangle, points);
    float barycentric[3];
    const vao_barycentric plane = vao_barycentric_of(points);
    vao_barycentric_at(&plane, probe->position, barycentric);
    vec3 normal = {0};
    for (int k = 0; k < 3; k++) {
        normal = along(normal, stage->normals[stage->triangle_corners[probe->triangle].of[k]],
                       clamp01(barycentric[k]));
    }
    normal = unit_or(normal, probe->fan->facing);
    return dot(normal, probe->fan->facing) > 0 ? normal : probe->fan->facing;
}

static void add_light(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    const vao_light *light = measure->context;
    const vao_fan *fan = probe->fan;
    if (!fan->live) {
        return;
    }
    const vao_receiver receiver = {probe->part, fan->origin, fan->facing, smooth_normal(probe)};
    uint32_t bits = mix_bits(hash_point(fan->origin) + light->seed,
                             hash_point(vao_direction(&fan->directions, 0)));
    vec3 lights[VAO_FAN];
    vao_gather(light, &receiver, fan, probe->sight, bits, lights);
    vao_direct direct = vao_direct_light(probe->tracer, &light->forest, &receiver, ~bits);

    /* The direct light counts for each ray, so that it weighs as much as they all do. */
    const float rays = (float)vao_ray_count(fan->live);
    vao_reading *sharp = &sums[VAO_SHARP_LAYER];
    for (uint32_t channel = 0; channel < measure->channels; channel++) {
        float values[VAO_FAN];
        for (int ray = 0; ray < VAO_FAN; ray++) {
            values[ray] = fan->live & vao_ray_bits[ray] ? channel_of(lights[ray], channel) : 0;
        }
        vao_add_rays(probe, values, channel, &sums[VAO_SMOOTH_LAYER]);
        vao_add_to_all(probe, channel_of(direct.light, channel), channel, sharp);
        sharp->squares[channel] += rays * rays * channel_of(direct.variance, channel);
        sharp->slopes[channel] = along(sharp->slopes[channel], direct.slopes[channel], rays);
    }
}

const vao_measure vao_baked_light = {.name = "LIGHT",
                                     .channels = 3,
                                     .most = INFINITY,
                                     .scale = 1,
                                     .neutral = 1,
                                     .shades = 7,
                                     .needs_rays = true,
                                     .looking = VAO_LOOK_SURFACES,
                                     .endless = true,
                                     .distance_factor = 1,
                                     .needs_lighting = true,
                                     .has_smooth_layer = true,
                                     .prepare = prepare_light,
                                     .add = add_light};
