#include "direct.h"

/* A ray stops short of its emitter by this fraction, since that may be a surface or lie on one. */
#define SHORTFALL 1e-3F

typedef struct {
    vao_fan fan;
    float ends[VAO_FAN];
    vec3 lights[VAO_FAN]; /* as in `vao_shadow_ray`, times the weight of its choice */
    int count;
} shadow_fan;

void vao_open_fan(const vao_receiver *receiver, vao_fan *fan) {
    *fan = (vao_fan){.end = INFINITY, .origin = receiver->origin, .facing = receiver->facing};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vao_set_direction(&fan->directions, ray, receiver->facing);
    }
}

/* The rays at one emitter are a lattice, shifted by chance. */
static void add_rays(const vao_choice *choice, const vao_receiver *receiver, uint32_t bits,
                     shadow_fan *shadows) {
    for (uint32_t i = 0; i < choice->rays; i++) {
        vao_shadow_ray aimed =
            vao_aim_at(choice->emitter, receiver, ((float)i + fraction(bits)) / (float)choice->rays,
                       fraction(bits * 0x2C1B3C6DU + i * 0x9E3779B9U));
        bool counts = dot(aimed.direction, receiver->facing) > 0 &&
                      dot(aimed.direction, receiver->normal) > 0 && brightness(aimed.light) > 0;
        int ray = shadows->count++;
        shadows->lights[ray] = counts ? scaled(aimed.light, choice->weight) : (vec3){0};
        if (counts) {
            vao_set_direction(&shadows->fan.directions, ray, aimed.direction);
            shadows->ends[ray] = aimed.distance * (1 - SHORTFALL);
            shadows->fan.live |= choice->emitter->shadowless ? 0 : vao_ray_bits[ray];
        }
    }
}

static void add_choice(const vao_choice *choice, const shadow_fan *shadows, const float *occlusion,
                       int first, vec3 normal, vao_direct *direct) {
    float weight = 1 / (float)choice->rays;
    vec3 mean = {0};
    vec3 mean_square = {0};
    for (int ray = first; ray < first + (int)choice->rays; ray++) {
        vec3 direction = vao_direction(&shadows->fan.directions, ray);
        vec3 light = scaled(shadows->lights[ray], 1 - occlusion[ray]);
        direct->slopes[0] = along(direct->slopes[0], direction, weight * light.x);
        direct->slopes[1] = along(direct->slopes[1], direction, weight * light.y);
        direct->slopes[2] = along(direct->slopes[2], direction, weight * light.z);
        light = scaled(light, dot(direction, normal));
        mean = along(mean, light, weight);
        mean_square = along(mean_square, tinted(light, light), weight);
    }
    direct->light = add(direct->light, mean);
    /* The variance has two parts: that among the emitter's rays, and that of choosing it by
     * chance. */
    vec3 squared = tinted(mean, mean);
    direct->variance = along(direct->variance, subtract(mean_square, squared), weight);
    direct->variance = along(direct->variance, squared, 1 - 1 / choice->weight);
}

vao_direct vao_direct_light(const vao_tracer *tracer, const vao_emitter_forest *forest,
                            const vao_receiver *receiver, uint32_t bits) {
    vao_direct direct = {0};
    vao_choice choices[VAO_FAN];
    size_t count = vao_choose_emitters(forest, receiver, bits, choices);
    if (count == 0) {
        return direct;
    }
    shadow_fan shadows = {0};
    vao_open_fan(receiver, &shadows.fan);
    for (uint32_t i = 0; i < count; i++) {
        add_rays(&choices[i], receiver, mix_bits(i, bits), &shadows);
    }
    vao_sight sight;
    vao_look_up_to(tracer, receiver->viewer, &shadows.fan, shadows.ends, &sight);
    int first = 0;
    for (size_t i = 0; i < count; first += (int)choices[i++].rays) {
        add_choice(&choices[i], &shadows, sight.occlusion, first, receiver->normal, &direct);
    }
    return direct;
}
