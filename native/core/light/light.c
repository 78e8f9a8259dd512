#include "light.h"

#include "bounces.h"

const vao_light *vao_light_prepare(vao_task *task, const vao_tracer *tracer,
                                   const vao_options *options) {
    vao_light *light = VAO_NEW(task, vao_light, 1);
    if (!light) {
        return NULL;
    }
    *light = (vao_light){
        .tracer = tracer, .world = vao_world_of(&options->lighting.world), .seed = options->seed};
    vao_emitters distant;
    vao_emitters local;
    bool prepared = vao_list_emitters(task, tracer->stage, &options->lighting, &light->world,
                                      &distant, &local) &&
                    vao_emitter_forest_build(task, &distant, &local, &light->forest) &&
                    (options->bounces == 0 || vao_cache_bounces(task, light, options));
    return prepared ? light : NULL;
}

void vao_gather(const vao_light *light, const vao_receiver *receiver, const vao_fan *fan,
                const vao_sight *sight, uint32_t bits, vec3 lights[VAO_FAN]) {
    vao_landings found;
    vao_find_landings(light->tracer, &light->world, receiver->viewer, fan, sight, bits, &found);
    memcpy(lights, found.lights, sizeof found.lights);
    if (!found.landed || light->cache.count == 0) {
        return;
    }
    uint32_t points[VAO_FAN];
    uint32_t served = vao_look_up(light->tracer, &light->cache, receiver, &found, points);
    /* A landing without a point is taken to be lit as the others are. */
    vec3 mean = {0};
    for (uint32_t rays = served; rays; rays &= rays - 1) {
        mean = along(mean, light->cache.points[points[vao_first_ray(rays)]].light,
                     1 / (float)vao_ray_count(served));
    }
    for (uint32_t rays = found.landed; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        vec3 there = served & vao_ray_bits[ray] ? light->cache.points[points[ray]].light : mean;
        lights[ray] = add(lights[ray], tinted(there, found.landings[ray].color));
    }
}
