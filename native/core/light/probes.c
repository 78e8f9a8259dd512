#include "probes.h"

#include "gather.h"
#include "geometry/morton.h"

#include <stdlib.h>

/* In means over all probes. */
#define DARKNESS 1e-3F

enum { CHUNK = 64, MOST_IN_A_CELL = 48 };

typedef struct {
    const vao_light *light;
    vao_probes *probes;
    float suns; /* the radiance of the distant emitters, if they were spread over the sky */
} probing;

static bool place_sites(vao_task *task, const vao_sown *origins, const vao_sown *points,
                        vao_cache *sites) {
    const size_t more = fewer(origins->count, points->count);
    vao_cache_point *all = VAO_NEW(task, vao_cache_point, origins->count + more);
    if (!all) {
        return false;
    }
    memcpy(all, origins->points, origins->count * sizeof *all);
    for (size_t i = 0; i < more; i++) {
        vao_cache_point *site = &all[origins->count + i];
        *site = points->points[(uint64_t)i * points->count / more];
        /* A probe is sorted by the side that is lit. */
        site->place = vao_lit_side(site->place);
        site->place.depth = 0;
    }
    bool built = vao_cache_build(task, all, origins->count + more, sites);
    vao_free(task, all);
    return built;
}

/* An opening to the sky stands out even where that is black, since a sun may shine through it. */
static void trace_probe(void *context, size_t index) {
    const probing *work = context;
    const vao_light *light = work->light;
    const vao_cache_point *site = &work->probes->sites.points[index];
    const vao_receiver receiver = vao_receiver_of(light->tracer->stage, site);
    const uint32_t bits = mix_bits(light->seed + 1, (uint32_t)index);
    vao_fan fan;
    vao_gathering all;
    vao_diffuse_fan(light, &receiver, bits, &fan);
    vao_gather(light, &receiver, &fan, NULL, NULL, ~bits, &all);
    vao_probe_light seen = {.direct = brightness(site->light),
                            .area = vao_point_area(&work->probes->sites, index)};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        float radiance = brightness(vao_radiance_along(light, &all, &all.fans[0], ray));
        seen.gathered += radiance / VAO_FAN;
        const bool landed = all.fans[0].found.landed & vao_ray_bits[ray];
        radiance += landed ? 0 : work->suns;
        if (radiance > seen.radiance) {
            seen.radiance = radiance;
            seen.direction = vao_direction(&fan.directions, ray);
            seen.distance =
                landed ? length(subtract(all.fans[0].found.landings[ray].position, fan.origin))
                       : INFINITY;
        }
    }
    work->probes->lights[index] = seen;
}

/* A cell is a box of the keys' octree, so that a receiver falls in with the probes round it.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is bounded by the keys' bits */
static void add_cells(vao_probes *probes, size_t begin, size_t end, uint64_t first_key) {
    const uint64_t *keys = probes->sites.keys;
    const uint64_t differing = keys[begin] ^ keys[end - 1];
    if (differing && (end - begin > MOST_IN_A_CELL || differing >> VAO_MORTON_BITS)) {
        const size_t middle = vao_split_keys(keys, begin, end);
        const int low_bits = 63 - __builtin_clzll(differing);
        add_cells(probes, begin, middle, first_key);
        add_cells(probes, middle, end, keys[middle] >> low_bits << low_bits);
        return;
    }
    float mean = 0;
    for (size_t i = begin; i < end; i++) {
        mean += probes->lights[i].gathered / (float)(end - begin);
    }
    probes->cell_keys[probes->cell_count] = first_key;
    probes->cell_means[probes->cell_count] = mean;
    probes->cell_starts[++probes->cell_count] = (uint32_t)end;
}

bool vao_probe_stage(vao_task *task, const vao_light *light, const vao_sown *origins,
                     const vao_sown *points, vao_probes *probes) {
    *probes = (vao_probes){0};
    if (!place_sites(task, origins, points, &probes->sites)) {
        return false;
    }
    const size_t count = probes->sites.count;
    probes->lights = VAO_NEW(task, vao_probe_light, count);
    probes->cell_keys = VAO_NEW(task, uint64_t, count);
    probes->cell_starts = VAO_ZEROS(task, uint32_t, count + 1);
    probes->cell_means = VAO_NEW(task, float, count);
    probing work = {light, probes, 0};
    for (size_t i = 0; i < light->distant.count; i++) {
        work.suns += light->distant.items[i].power / 4;
    }
    task->statistics.rays += count * VAO_FAN;
    if (!vao_for_each(task, count, CHUNK, trace_probe, &work)) {
        return false;
    }
    add_cells(probes, 0, count, 0);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += probes->lights[i].direct + probes->lights[i].gathered;
    }
    probes->darkness = DARKNESS * (float)(sum / (double)count);
    return true;
}

static int by_level(const void *first, const void *second) {
    const float a = *(const float *)first;
    const float b = *(const float *)second;
    return (a > b) - (a < b);
}

bool vao_find_levels(vao_task *task, const vao_probes *probes, float *dim, float *bright) {
    float *levels = VAO_ZEROS(task, float, probes->sites.count + 1);
    if (!levels) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < probes->sites.count; i++) {
        const float level = probes->lights[i].direct + probes->lights[i].gathered;
        if (level > probes->darkness) {
            levels[count++] = level;
        }
    }
    qsort(levels, count, sizeof *levels, by_level);
    *dim = levels[count / 4];
    *bright = levels[9 * count / 10];
    vao_free(task, levels);
    return true;
}

float vao_gathered_near(const vao_probes *probes, const vao_receiver *receiver) {
    const uint64_t key = vao_facing_key(receiver->origin, receiver->facing);
    return probes->cell_means[vao_place_of_key(probes->cell_keys, probes->cell_count, key)];
}
