#include "gather.h"

#include "base/tuning.h"
#include "trace/patterns.h"

/* The slope of a grazing ray is mostly noise, so its cosine counts as no less than this. */
#define LOWEST_COSINE 0.1F

void vao_diffuse_fan(const vao_light *light, const vao_receiver *receiver, uint32_t bits,
                     vao_fan *fan) {
    vao_open_fan(receiver, fan);
    fan->live = VAO_WHOLE_FAN;
    vao_frame frame = vao_frame_spun(vao_frame_of(receiver->facing), bits);
    vao_turn(&frame, &light->sequence[bits % VAO_SEQUENCE_FANS], &fan->directions);
}

static void trace(const vao_light *light, const vao_receiver *receiver, const vao_fan *fan,
                  const vao_sight *sight, uint32_t bits, vao_gathering *all) {
    const bool aimed = all->fan_count > 0;
    vao_gathered *rays = &all->fans[all->fan_count++];
    rays->fan = fan;
    vao_find_landings(light->tracer, &light->world, receiver, fan, sight, bits, &rays->found);
    rays->served =
        rays->found.landed && light->cache.count > 0
            ? vao_look_up(light->tracer, &light->cache, receiver, &rays->found, aimed, rays->points)
            : 0;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        rays->weights[ray] = 1;
    }
    if (all->aim.cell && fan->live) {
        vao_balance_weights(&all->aim, fan, rays->weights);
    }
}

/* The rays are drawn by their cosine with the face, and a smooth surface weighs them by that with
 * its shading normal. Returns the sum of the factors. */
static float tilt_weights(const vao_receiver *receiver, vao_gathered *rays) {
    const vec3 tilt = subtract(receiver->normal, receiver->facing);
    float sum = 0;
    for (uint32_t live = rays->fan->live; live; live &= live - 1) {
        const int ray = vao_first_ray(live);
        const vec3 direction = vao_direction(&rays->fan->directions, ray);
        const float cosine = greater(dot(direction, receiver->facing), LOWEST_COSINE);
        const float factor = greater(1 + dot(direction, tilt) / cosine, 0);
        rays->weights[ray] *= factor;
        sum += factor;
    }
    return sum;
}

/* The diffuse fan's factors are scaled to their known mean, so that they add no noise under an even
 * sky. That mean is below 1, since the face hides some of what the shading normal looks at. */
static void follow_shading_normal(const vao_receiver *receiver, vao_gathering *all) {
    const float cosine = dot(receiver->normal, receiver->facing);
    for (size_t i = 0; cosine < VAO_SAME_NORMAL && i < all->fan_count; i++) {
        const float sum = tilt_weights(receiver, &all->fans[i]);
        const float expected = (1 + cosine) / 2 * (float)vao_ray_count(all->fans[i].fan->live);
        for (int ray = 0; i == 0 && sum > 0 && ray < VAO_FAN; ray++) {
            all->fans[i].weights[ray] *= expected / sum;
        }
    }
}

static vec3 stand_in_for(const vao_gathering *all) {
    float served = 0;
    vec3 unserved = {0};
    for (const vao_gathered *rays = all->fans; rays < all->fans + all->fan_count; rays++) {
        for (uint32_t landed = rays->found.landed; landed; landed &= landed - 1) {
            const int ray = vao_first_ray(landed);
            if (rays->served & vao_ray_bits[ray]) {
                served += rays->weights[ray];
            } else {
                unserved = along(unserved, rays->found.landings[ray].color, rays->weights[ray]);
            }
        }
    }
    /* An aimed ray of little weight tells nothing of a whole diffuse one. */
    return scaled(unserved, 1 / greater(served, 1));
}

void vao_gather(const vao_light *light, const vao_receiver *receiver, const vao_fan *fan,
                const vao_sight *sight, const vao_guide_cell *cell, uint32_t bits,
                vao_gathering *all) {
    all->aim.cell = NULL;
    if (cell) {
        vao_take_aim(cell, receiver, &all->aim);
    }
    all->fan_count = 0;
    trace(light, receiver, fan, sight, bits, all);
    for (uint32_t first = 0; cell && first < cell->rays; first += VAO_FAN) {
        vao_fan *aimed = &all->aimed_fans[first / VAO_FAN];
        vao_aim_fan(&all->aim, receiver, first, mix_bits(1, bits), aimed);
        trace(light, receiver, aimed, NULL, mix_bits(2 + first, bits), all);
    }
    follow_shading_normal(receiver, all);
    all->stand_in = stand_in_for(all);
}

vao_estimate vao_aimed_light(const vao_light *light, const vao_gathering *all) {
    vao_estimate sum = {0};
    for (const vao_gathered *aimed = all->fans + 1; aimed < all->fans + all->fan_count; aimed++) {
        const vao_fan *fan = aimed->fan;
        for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            vec3 direction = vao_direction(&fan->directions, ray);
            vec3 part =
                scaled(vao_radiance_along(light, all, aimed, ray), aimed->weights[ray] / VAO_FAN);
            sum.light = add(sum.light, part);
            sum.variance = add(sum.variance, tinted(part, part));
            vao_add_slopes(&sum, direction,
                           scaled(part, 1 / greater(dot(direction, fan->facing), LOWEST_COSINE)));
        }
    }
    if (all->aim.cell) {
        sum.variance =
            along(sum.variance, tinted(sum.light, sum.light), -1 / (float)all->aim.cell->rays);
    }
    return sum;
}
