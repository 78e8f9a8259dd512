#include "bounces.h"

#include "gather.h"

/* A point is taken to have open surface round it out to this fraction of its shortest ray. */
#define CLEARANCE 0.5F
#define LIT_PROGRESS 0.15F

enum { CHUNK = 64, LINK_CHUNK = 4096 };

/* The links are most of the memory, so the factor on the point's light is packed: nine bits for
 * each channel, and five for a power of two that they share. */
typedef struct {
    uint32_t point, factor;
} link;

typedef struct {
    vao_light *light;
    vao_light lookups; /* the same, with no cache if nothing is linked */
    link *links;
    size_t *starts; /* where each point's links start, and one more */
    /* Each point has one entry in each of these. */
    float *clearances;
    vec3 *unbounced, *lights;
} bouncing;

static float step_of(uint32_t exponent) {
    const uint32_t bits = (exponent + 127 - 36) << 23;
    float step = 0;
    memcpy(&step, &bits, sizeof step);
    return step;
}

static uint32_t packed(vec3 factor) {
    const uint32_t raised = bits_of(largest_coordinate(factor)) >> 23;
    const uint32_t exponent = raised > 99 ? (uint32_t)fewer(raised - 99, 31) : 0;
    factor = lowest(along((vec3){0.5F, 0.5F, 0.5F}, factor, 1 / step_of(exponent)),
                    (vec3){511, 511, 511});
    return exponent << 27 | (uint32_t)factor.x << 18 | (uint32_t)factor.y << 9 | (uint32_t)factor.z;
}

static vec3 unpacked(uint32_t bits) {
    return scaled((vec3){(float)(bits >> 18 & 511), (float)(bits >> 9 & 511), (float)(bits & 511)},
                  step_of(bits >> 27));
}

/* Adds the light that the rays find by themselves, and returns the end of their links. */
static link *add_rays(const vao_gathered *rays, vec3 stand_in, vec3 *sum, link *next) {
    for (uint32_t live = rays->fan->live; live; live &= live - 1) {
        const int ray = vao_first_ray(live);
        const float weight = rays->weights[ray] / VAO_FAN;
        *sum = along(*sum, rays->found.lights[ray], weight);
        if (rays->served & vao_ray_bits[ray]) {
            *next++ =
                (link){rays->points[ray],
                       packed(scaled(add(rays->found.landings[ray].color, stand_in), weight))};
        }
    }
    return next;
}

static void count_links(void *context, size_t i) {
    const bouncing *bounce = context;
    const vao_light *light = bounce->light;
    const vao_receiver receiver = vao_receiver_of(light->tracer->stage, &light->cache.points[i]);
    const vao_guide_cell *cell = vao_guide_cell_at(&light->guide, &receiver);
    bounce->starts[i + 1] = VAO_FAN + (cell ? cell->rays : 0);
}

static void gather_at_point(void *context, size_t i) {
    const bouncing *bounce = context;
    const vao_light *light = &bounce->lookups;
    const vao_cache_point *point = &bounce->light->cache.points[i];
    const vao_receiver receiver = vao_receiver_of(light->tracer->stage, point);
    const uint32_t bits = mix_bits(~light->seed, (uint32_t)i);
    vao_fan fan;
    vao_gathering all;
    vao_diffuse_fan(light, &receiver, bits, &fan);
    vao_gather(light, &receiver, &fan, NULL, vao_guide_cell_at(&light->guide, &receiver), ~bits,
               &all);
    bounce->unbounced[i] = point->light;
    link *next = &bounce->links[bounce->starts[i]];
    for (uint32_t k = 0; k < all.fan_count; k++) {
        next = add_rays(&all.fans[k], all.stand_in, &bounce->unbounced[i], next);
    }

    /* The rays of a point that is lit from behind tell nothing of the side that is seen. */
    float shortest = point->place.depth > 0 ? 0 : receiver.viewer->diagonal;
    for (uint32_t rays = all.fans[0].found.landed; rays; rays &= rays - 1) {
        vec3 landing = all.fans[0].found.landings[vao_first_ray(rays)].position;
        shortest = lesser(length(subtract(landing, receiver.origin)), shortest);
    }
    bounce->clearances[i] = CLEARANCE * shortest;
}

static void follow_links(void *context, size_t i) {
    const bouncing *bounce = context;
    vec3 sum = bounce->unbounced[i];
    for (size_t k = bounce->starts[i]; k < bounce->starts[i + 1]; k++) {
        sum = add(
            sum, tinted(bounce->lights[bounce->links[k].point], unpacked(bounce->links[k].factor)));
    }
    bounce->light->cache.points[i].light = sum;
}

bool vao_bounce_light(vao_task *task, vao_light *light, uint32_t bounces) {
    const size_t count = light->cache.count;
    vao_cache_point *points = light->cache.points;
    void *mark = vao_mark(task);
    bouncing bounce = {light, *light, .starts = VAO_ZEROS(task, size_t, count + 1)};
    bounce.lookups.cache.count = bounces > 1 ? count : 0;
    if (!vao_for_each(task, bounce.lookups.cache.count, LINK_CHUNK, count_links, &bounce)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        bounce.starts[i + 1] += bounce.starts[i];
    }
    bounce.links = VAO_ZEROS(task, link, bounce.starts[count]);
    bounce.clearances = VAO_NEW(task, float, count);
    bounce.unbounced = VAO_NEW(task, vec3, count);
    bounce.lights = VAO_NEW(task, vec3, count);
    task->statistics.rays += count * VAO_FAN;
    vao_task_aim(task, LIT_PROGRESS);
    if (!vao_for_each(task, count, CHUNK, gather_at_point, &bounce)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        points[i].light = bounce.unbounced[i];
        points[i].clearance = bounce.clearances[i];
    }
    for (uint32_t round = 1; round < bounces; round++) {
        for (size_t i = 0; i < count; i++) {
            bounce.lights[i] = points[i].light;
        }
        vao_for_each(task, count, LINK_CHUNK, follow_links, &bounce);
    }
    vao_free_since(task, mark);
    return vao_task_continues(task);
}
