#include "direct.h"

/* A ray stops short of its emitter by this fraction, since that may be a surface or lie on one. */
#define SHORTFALL 1e-3F

typedef struct {
    vao_fan fan;
    float ends[VAO_FAN];
    vao_light_filter filter;
    vec3 lights[VAO_FAN]; /* as in `vao_shadow_ray`, times the weight of its choice */
    uint32_t sunken;      /* rays that only the shading normal faces; the fan leaves them out */
    int count;
    vao_choice choices[VAO_FAN];
    size_t choice_count;
} shadow_fan;

/* The rays at one emitter are a lattice, shifted by chance. */
static void add_rays(const vao_choice *choice, const vao_receiver *receiver, uint32_t bits,
                     shadow_fan *shadows) {
    for (uint32_t i = 0; i < choice->rays; i++) {
        vao_shadow_ray aimed =
            vao_aim_at(choice->emitter, receiver, ((float)i + fraction(bits)) / (float)choice->rays,
                       fraction(bits * 0x2C1B3C6DU + i * 0x9E3779B9U));
        int ray = shadows->count++;
        if (dot(aimed.direction, receiver->normal) > 0 && brightness(aimed.light) > 0) {
            shadows->lights[ray] = scaled(aimed.light, choice->weight);
            vao_set_direction(&shadows->fan.directions, ray, aimed.direction);
            shadows->ends[ray] = aimed.distance * (1 - SHORTFALL);
            shadows->filter.excluded_blockers[ray] = choice->emitter->links.excluded_blockers;
            uint32_t *rays =
                dot(aimed.direction, receiver->facing) > 0 ? &shadows->fan.live : &shadows->sunken;
            *rays |= choice->emitter->shadowless ? 0 : vao_ray_bits[ray];
        }
    }
}

/* Leaves in `lights` what gets through along the live rays of `fan`. */
static void cast_shadows(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                         shadow_fan *shadows) {
    vao_sight sight;
    vao_look_for_light(tracer, viewer, fan, shadows->ends, &shadows->filter, &sight);
    for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        shadows->lights[ray] = scaled(tinted(shadows->lights[ray], shadows->filter.tints[ray]),
                                      1 - sight.occlusion[ray]);
    }
}

/* The receiver's bulge, or a part of it if a surface is in the way. */
static vec3 free_bulge(const vao_tracer *tracer, const vao_receiver *receiver) {
    vao_fan fan;
    vao_sight sight;
    vao_fan_of_one(&fan, receiver->origin, unit_or(receiver->bulge, receiver->facing),
                   length(receiver->bulge));
    vao_look(tracer, receiver->viewer, &fan, VAO_LOOK_FIRST_SURFACES, &sight);
    return sight.stopped ? scaled(fan.facing, sight.distance[0] / 2) : receiver->bulge;
}

/* A flat triangle would block these rays itself, and make the terminator a staircase. So they start
 * on the round surface: Hanika, "Hacking the Shadow Terminator", 2021. The other rays stay on the
 * triangle, so that the shadows which fall on it do not move. */
static void cast_sunken_shadows(const vao_tracer *tracer, const vao_receiver *receiver,
                                shadow_fan *shadows) {
    const vec3 bulge = free_bulge(tracer, receiver);
    vao_fan fan = shadows->fan;
    fan.origin = add(fan.origin, bulge);
    fan.facing = (vec3){0};
    fan.live = shadows->sunken;
    for (uint32_t rays = fan.live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        if (shadows->ends[ray] < INFINITY) {
            vec3 direction = vao_direction(&fan.directions, ray);
            vec3 toward = subtract(scaled(direction, shadows->ends[ray]), bulge);
            shadows->ends[ray] = length(toward);
            vao_set_direction(&fan.directions, ray, unit_or(toward, direction));
        }
    }
    cast_shadows(tracer, receiver->viewer, &fan, shadows);
}

static void add_choice(const vao_choice *choice, const shadow_fan *shadows, int first, vec3 normal,
                       vao_estimate *sum) {
    float weight = 1 / (float)choice->rays;
    vec3 mean = {0};
    vec3 mean_square = {0};
    for (int ray = first; ray < first + (int)choice->rays; ray++) {
        vec3 direction = vao_direction(&shadows->fan.directions, ray);
        vao_add_slopes(sum, direction, scaled(shadows->lights[ray], weight));
        vec3 light = scaled(shadows->lights[ray], dot(direction, normal));
        mean = along(mean, light, weight);
        mean_square = along(mean_square, tinted(light, light), weight);
    }
    sum->light = add(sum->light, mean);
    /* The variance has two parts: that among the emitter's rays, and that of choosing it by
     * chance. */
    vec3 squared = tinted(mean, mean);
    sum->variance = along(sum->variance, subtract(mean_square, squared), weight);
    sum->variance = along(sum->variance, squared, 1 - 1 / choice->weight);
}

/* Returns false if no emitter can shine on the receiver. */
static bool aim_shadow_fan(const vao_emitter_forest *forest, const vao_receiver *receiver,
                           uint32_t bits, shadow_fan *shadows) {
    *shadows = (shadow_fan){0};
    shadows->choice_count = vao_choose_emitters(forest, receiver, bits, shadows->choices);
    vao_open_fan(receiver, &shadows->fan);
    for (uint32_t i = 0; i < shadows->choice_count; i++) {
        add_rays(&shadows->choices[i], receiver, mix_bits(i, bits), shadows);
    }
    return shadows->choice_count > 0;
}

static void cast_shadow_fan(const vao_tracer *tracer, const vao_receiver *receiver,
                            shadow_fan *shadows) {
    cast_shadows(tracer, receiver->viewer, &shadows->fan, shadows);
    if (shadows->sunken) {
        cast_sunken_shadows(tracer, receiver, shadows);
    }
}

vao_direct vao_direct_light(const vao_tracer *tracer, const vao_emitter_forest *forest,
                            const vao_receiver *receiver, uint32_t bits) {
    vao_direct direct = {0};
    shadow_fan shadows;
    if (!aim_shadow_fan(forest, receiver, bits, &shadows)) {
        return direct;
    }
    cast_shadow_fan(tracer, receiver, &shadows);
    const vao_choice *choices = shadows.choices;
    int first = 0;
    for (size_t i = 0; i < shadows.choice_count; first += (int)choices[i++].rays) {
        add_choice(&choices[i], &shadows, first, receiver->normal,
                   choices[i].emitter->soft ? &direct.soft : &direct.sharp);
    }
    return direct;
}

vao_visibility vao_lamp_visibility(const vao_tracer *tracer, const vao_emitter_forest *forest,
                                   const vao_receiver *receiver, uint32_t bits) {
    const vao_visibility unlit = {.share = 1};
    shadow_fan shadows;
    if (!aim_shadow_fan(forest, receiver, bits, &shadows)) {
        return unlit;
    }
    float unblocked[VAO_FAN] = {0};
    for (int ray = 0; ray < shadows.count; ray++) {
        unblocked[ray] = brightness(shadows.lights[ray]);
    }
    cast_shadow_fan(tracer, receiver, &shadows);
    float facing = 0;
    float total = 0;
    float arrived = 0;
    float factors[VAO_FAN] = {0};
    float chances[VAO_FAN] = {0}; /* 0 for a ray that is certain to be cast just so */
    const vao_choice *choice = shadows.choices;
    for (int ray = 0; ray < shadows.count; choice++) {
        for (const int end = ray + (int)choice->rays; ray < end; ray++) {
            const vec3 direction = vao_direction(&shadows.fan.directions, ray);
            factors[ray] = dot(direction, receiver->normal) / (float)choice->rays;
            chances[ray] = 1 - (choice->rays == 1 ? 1 / choice->weight : 0);
            facing += unblocked[ray] / (float)choice->rays;
            total += unblocked[ray] * factors[ray];
            arrived += brightness(shadows.lights[ray]) * factors[ray];
        }
    }
    if (!(total > 0 && total < INFINITY)) {
        return unlit;
    }
    vao_visibility seen = {clamp01(arrived / total), 0, total / facing};
    for (int ray = 0; ray < shadows.count; ray++) {
        const float miss = brightness(shadows.lights[ray]) - seen.share * unblocked[ray];
        seen.variance += chances[ray] * square(miss * factors[ray] / total);
    }
    return seen;
}
