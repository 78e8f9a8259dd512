/* Light: the irradiance over pi, which is how bright a white diffuse surface would be. */
#include "light/gather.h"
#include "measure.h"

static float channel_of(vec3 color, uint32_t channel) {
    return channel == 0 ? color.x : channel == 1 ? color.y : color.z;
}

static bool prepare_light(vao_task *task, vao_tracer *tracer, const vao_options *options,
                          vao_measure *measure) {
    const vao_light *light = vao_light_prepare(task, tracer, options);
    vao_beacon *beacons = light ? VAO_NEW(task, vao_beacon, light->scouts.count) : NULL;
    if (!beacons) {
        return false;
    }
    for (size_t i = 0; i < light->scouts.count; i++) {
        const vao_cache_point *scout = &light->scouts.points[i];
        beacons[i] = (vao_beacon){scout->place.position, scout->place.normal,
                                  &tracer->stage->parts[scout->viewer]};
    }
    measure->context = light;
    measure->beacons = beacons;
    measure->beacon_count = light->scouts.count;
    return true;
}

/* The spot as a renderer would shade it. Its bulge reaches up to the planes that its corners'
 * normals stand on. */
static vao_receiver receiver_of(const vao_probe *probe) {
    const vao_stage *stage = probe->tracer->stage;
    const vec3 facing = probe->fan->facing;
    vec3 points[3];
    vao_triangle_points(stage, probe->triangle, points);
    float barycentric[3];
    const vao_barycentric plane = vao_barycentric_of(points);
    vao_barycentric_at(&plane, probe->position, barycentric);
    vec3 normal = {0};
    vec3 bulge = {0};
    for (int k = 0; k < 3; k++) {
        const vec3 corner = stage->normals[stage->triangle_corners[probe->triangle].of[k]];
        const float depth = greater(dot(subtract(points[k], probe->position), corner), 0);
        normal = along(normal, corner, clamp01(barycentric[k]));
        bulge = along(bulge, corner, clamp01(barycentric[k]) * depth);
    }
    normal = unit_or(normal, facing);
    return (vao_receiver){stage,
                          probe->part,
                          probe->fan->origin,
                          facing,
                          dot(normal, facing) > 0 ? normal : facing,
                          dot(bulge, facing) > 0 ? bulge : (vec3){0},
                          probe->part->placement->receiver_set};
}

/* An estimate counts for each of the fan's rays, so that it weighs as much as they all do. This
 * adds its noise and its slopes, and leaves its value to the caller. */
static void add_estimate(const vao_estimate *estimate, float rays, uint32_t channel,
                         vao_reading *sums) {
    sums->squares[channel] += rays * rays * channel_of(estimate->variance, channel);
    sums->slopes[channel] = along(sums->slopes[channel], estimate->slopes[channel], rays);
}

static void add_light(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    const vao_light *light = measure->context;
    const vao_fan *fan = probe->fan;
    if (!fan->live) {
        return;
    }
    const vao_receiver receiver = receiver_of(probe);
    uint32_t bits = mix_bits(hash_point(fan->origin) + light->seed,
                             hash_point(vao_direction(&fan->directions, 0)));
    vao_gathering all;
    vao_gather(light, &receiver, fan, probe->sight, vao_guide_cell_at(&light->guide, &receiver),
               bits, &all);
    const vao_estimate aimed = vao_aimed_light(light, &all);
    const vao_direct direct = vao_direct_light(probe->tracer, &light->forest, &receiver, ~bits);

    vec3 smooth[VAO_FAN] = {0};
    for (uint32_t live = fan->live; live; live &= live - 1) {
        const int ray = vao_first_ray(live);
        smooth[ray] =
            along(add(aimed.light, direct.soft.light),
                  vao_radiance_along(light, &all, &all.fans[0], ray), all.fans[0].weights[ray]);
    }
    const float rays = (float)vao_ray_count(fan->live);
    for (uint32_t channel = 0; channel < measure->channels; channel++) {
        float values[VAO_FAN];
        for (int ray = 0; ray < VAO_FAN; ray++) {
            values[ray] = channel_of(smooth[ray], channel);
        }
        vao_add_rays(probe, values, channel, &sums[VAO_SMOOTH_LAYER]);
        add_estimate(&aimed, rays, channel, &sums[VAO_SMOOTH_LAYER]);
        add_estimate(&direct.soft, rays, channel, &sums[VAO_SMOOTH_LAYER]);
        vao_add_to_all(probe, channel_of(direct.sharp.light, channel), channel,
                       &sums[VAO_SHARP_LAYER]);
        add_estimate(&direct.sharp, rays, channel, &sums[VAO_SHARP_LAYER]);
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
                                     .has_display_curve = true,
                                     .prepare = prepare_light,
                                     .add = add_light};
