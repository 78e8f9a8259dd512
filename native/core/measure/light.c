/* Light: the irradiance over pi, which is how bright a white diffuse surface would be. */
#include "light/gather.h"
#include "spots.h"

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
        beacons[i] =
            (vao_beacon){scout->place.position, scout->place.normal,
                         &tracer->stage->parts[scout->viewer], vao_point_area(&light->scouts, i)};
    }
    /* Artists often bake first and expose afterwards. So an exposure under which nearly all would
     * be white, or nearly black, is taken to be about to change. */
    if (light->bright > 0) {
        measure->scale =
            vao_bounded_scale(lesser(greater(measure->scale, 2 * light->dim), 8 * light->bright));
    }
    measure->context = light;
    measure->beacons = beacons;
    measure->beacon_count = light->scouts.count;
    return true;
}

/* An estimate counts for each of the fan's rays, so that it weighs as much as they all do. This
 * adds its noise and its slopes, and leaves its value to the caller. */
static void add_estimate(const vao_estimate *estimate, float rays, uint32_t channel,
                         vao_reading *sums) {
    sums->squares[channel] += rays * rays * channel_of(estimate->variance, channel);
    sums->slopes[channel] = along(sums->slopes[channel], estimate->slopes[channel], rays);
}

/* The light on one side of a surface. */
typedef struct {
    vec3 rays[VAO_FAN]; /* what each diffuse ray brings */
    vao_estimate aimed;
    vao_direct direct;
} side_light;

static side_light light_side(const vao_light *light, const vao_receiver *receiver,
                             const vao_fan *fan, const vao_sight *sight, uint32_t bits) {
    side_light side = {0};
    if (light->pass != VAO_PASS_INDIRECT) {
        side.direct = vao_direct_light(light->tracer, &light->forest, receiver, ~bits);
    }
    if (!light->gathers) {
        return side;
    }
    vao_gathering all;
    vao_gather(light, receiver, fan, sight, vao_guide_cell_at(&light->guide, receiver), bits, &all);
    /* What the rays find without the cache has not bounced. */
    for (uint32_t i = 0; light->pass == VAO_PASS_INDIRECT && i < all.fan_count; i++) {
        memset(all.fans[i].found.lights, 0, sizeof all.fans[i].found.lights);
    }
    side.aimed = vao_aimed_light(light, &all);
    for (uint32_t live = fan->live; live; live &= live - 1) {
        const int ray = vao_first_ray(live);
        side.rays[ray] =
            scaled(vao_radiance_along(light, &all, &all.fans[0], ray), all.fans[0].weights[ray]);
    }
    return side;
}

/* For each channel, the fraction of a surface's colour that is translucent. */
static vec3 translucent_fraction(const vao_probe *probe, const float barycentric[3]) {
    const vao_mesh_spot at = vao_mesh_spot_of(probe, barycentric);
    if (at.mesh->translucency.slot_count == 0) {
        return (vec3){0};
    }
    const vec3 through =
        vao_fraction_at(&at.mesh->translucency, 0, at.mesh, at.triangle, at.u, at.v);
    const vec3 both = add(through, vao_base_color(at.mesh, at.triangle, at.u, at.v));
    return (vec3){through.x / (both.x + 1e-9F), through.y / (both.y + 1e-9F),
                  through.z / (both.z + 1e-9F)};
}

static vec3 mixed(vec3 front, vec3 back, vec3 fraction) {
    return add(front, tinted(subtract(back, front), fraction));
}

/* The slopes stay those of the front, since they only set the step at a gentle fold. */
static void mix_estimates(vao_estimate *front, const vao_estimate *back, vec3 fraction) {
    front->light = mixed(front->light, back->light, fraction);
    front->variance = mixed(front->variance, back->variance, fraction);
}

/* As in Cycles' Diffuse bake, a translucent surface also shows the light that falls on its back. */
static void add_back(const vao_light *light, const vao_probe *probe, vao_receiver receiver,
                     vec3 fraction, uint32_t bits, side_light *side) {
    const float lift = dot(subtract(receiver.origin, probe->position), receiver.facing);
    receiver.origin = along(probe->position, receiver.facing, -lift);
    receiver.facing = scaled(receiver.facing, -1);
    receiver.normal = scaled(receiver.normal, -1);
    receiver.bulge = (vec3){0};
    vao_fan fan;
    vao_diffuse_fan(light, &receiver, bits, &fan);
    const side_light back = light_side(light, &receiver, &fan, NULL, mix_bits(bits, 1));
    for (int ray = 0; ray < VAO_FAN; ray++) {
        side->rays[ray] = mixed(side->rays[ray], back.rays[ray], fraction);
    }
    mix_estimates(&side->aimed, &back.aimed, fraction);
    mix_estimates(&side->direct.soft, &back.direct.soft, fraction);
    mix_estimates(&side->direct.sharp, &back.direct.sharp, fraction);
}

static void add_light(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    const vao_light *light = measure->context;
    const vao_fan *fan = probe->fan;
    if (!fan->live) {
        return;
    }
    float barycentric[3];
    vao_locate_probe(probe, barycentric);
    const vao_receiver receiver = vao_receiver_of_probe(probe, barycentric);
    const uint32_t bits = vao_probe_bits(probe, light->seed);
    side_light side = light_side(light, &receiver, fan, probe->sight, bits);
    const vec3 translucent = translucent_fraction(probe, barycentric);
    if (brightness(translucent) > 0) {
        add_back(light, probe, receiver, translucent, mix_bits(bits, 0), &side);
    }

    const vec3 even = add(side.aimed.light, side.direct.soft.light);
    const float rays = (float)vao_ray_count(fan->live);
    for (uint32_t channel = 0; channel < measure->channels; channel++) {
        float values[VAO_FAN];
        for (int ray = 0; ray < VAO_FAN; ray++) {
            values[ray] =
                fan->live & vao_ray_bits[ray] ? channel_of(add(even, side.rays[ray]), channel) : 0;
        }
        vao_add_rays(probe, values, channel, &sums[VAO_SMOOTH_LAYER]);
        add_estimate(&side.aimed, rays, channel, &sums[VAO_SMOOTH_LAYER]);
        add_estimate(&side.direct.soft, rays, channel, &sums[VAO_SMOOTH_LAYER]);
        vao_add_to_all(probe, channel_of(side.direct.sharp.light, channel), channel,
                       &sums[VAO_SHARP_LAYER]);
        add_estimate(&side.direct.sharp, rays, channel, &sums[VAO_SHARP_LAYER]);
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
                                     .needs_lamps = true,
                                     .is_light = true,
                                     .has_sharp_edges = true,
                                     .has_smooth_layer = true,
                                     .has_display_curve = true,
                                     .prepare = prepare_light,
                                     .add = add_light};
