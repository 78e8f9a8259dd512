#include "cache.h"

#include "geometry/morton.h"

/* How much more a point's distance counts off the landing's plane than along it. */
#define OFF_PLANE 4.0F

enum { CANDIDATES = 4, NEIGHBOURS = 8 };

static uint64_t key_of(const vao_landing *place) {
    return (uint64_t)(place->depth > 0) << 63 | vao_facing_key(place->position, place->normal);
}

bool vao_cache_build(vao_task *task, const vao_cache_point *points, size_t count,
                     vao_cache *cache) {
    *cache =
        (vao_cache){VAO_NEW(task, vao_cache_point, count), VAO_NEW(task, uint64_t, count), count};
    for (size_t i = 0; cache->keys && i < count; i++) {
        cache->keys[i] = key_of(&points[i].place);
    }
    uint32_t *order = vao_sort_keys(task, cache->keys, count);
    for (size_t i = 0; order && i < count; i++) {
        cache->points[i] = points[order[i]];
    }
    vao_free(task, order);
    return vao_task_continues(task);
}

void vao_cache_free(vao_task *task, vao_cache *cache) {
    vao_free(task, cache->points);
    vao_free(task, cache->keys);
    *cache = (vao_cache){0};
}

size_t vao_place_of_key(const uint64_t *keys, size_t count, uint64_t key) {
    size_t place = 0;
    for (; count > 1; count -= count / 2) {
        place += keys[place + count / 2] <= key ? count / 2 : 0;
    }
    return place;
}

/* The circle out to the third closest neighbour holds about three points. */
float vao_point_area(const vao_cache *cache, size_t index) {
    float least[3] = {1, 1, 1};
    const vec3 position = cache->points[index].place.position;
    for (size_t i = index - fewer(index, NEIGHBOURS); i <= index + NEIGHBOURS && i < cache->count;
         i++) {
        vec3 offset = subtract(cache->points[i].place.position, position);
        float squared = i == index ? 1 : dot(offset, offset);
        least[2] = lesser(greater(squared, least[1]), least[2]);
        least[1] = lesser(greater(squared, least[0]), least[1]);
        least[0] = lesser(squared, least[0]);
    }
    return (float)VAO_PI * least[2] / 3 + 1e-14F;
}

/* As `vao_place_of_key`, for a whole fan. The searches run side by side, so that their waits for
 * memory overlap. */
static void find_places(const vao_cache *cache, const uint64_t keys[VAO_FAN],
                        size_t places[VAO_FAN]) {
    memset(places, 0, VAO_FAN * sizeof *places);
    for (size_t count = cache->count; count > 1; count -= count / 2) {
        for (int ray = 0; ray < VAO_FAN; ray++) {
            places[ray] += -(size_t)(cache->keys[places[ray] + count / 2] <= keys[ray]) & count / 2;
        }
    }
}

static size_t first_candidate(size_t place) {
    return place - fewer(place, CANDIDATES / 2 - 1);
}

/* Of the points round a place in the order, the closest that the receiver might see. */
static uint32_t closest_point(const vao_cache *cache, const vao_receiver *receiver,
                              const vao_landing *landing, size_t place) {
    uint32_t closest = VAO_NO_POINT;
    float least = INFINITY;
    size_t first = first_candidate(place);
    for (size_t i = first; i < fewer(first + CANDIDATES, cache->count); i++) {
        const vao_landing *other = &cache->points[i].place;
        vec3 toward = subtract(other->position, receiver->origin);
        vec3 offset = subtract(other->position, landing->position);
        float distance = dot(offset, offset) + square(OFF_PLANE * dot(offset, landing->normal));
        bool better = distance < least && dot(toward, receiver->facing) > 0 &&
                      dot(toward, other->normal) < 0 && dot(other->normal, landing->normal) > 0 &&
                      other->set == landing->set && (other->depth > 0) == (landing->depth > 0);
        closest = better ? (uint32_t)i : closest;
        least = better ? distance : least;
    }
    return closest;
}

/* Through a small window, a receiver sees little but the landing itself. So a point that it cannot
 * see is tried again from the ray, as far before the landing as the point lies beside it. */
static bool is_seen_from_ray(const vao_tracer *tracer, const vao_receiver *receiver, vec3 landing,
                             vec3 point) {
    const vec3 back = subtract(receiver->origin, landing);
    const float fraction = length(subtract(point, landing)) / length(back);
    if (!(fraction < 0.5F)) {
        return false;
    }
    const vec3 from = along(landing, back, fraction);
    const float ends[VAO_FAN] = {length(subtract(point, from))};
    vao_fan fan;
    vao_sight sight;
    vao_fan_of_one(&fan, from, unit_or(subtract(point, from), receiver->facing), INFINITY);
    vao_look_for_light(tracer, receiver->viewer, &fan, ends, &(vao_light_filter){.diffuse = true},
                       &sight);
    return sight.occlusion[0] <= 1 - VAO_LAST_LIGHT;
}

uint32_t vao_look_up(const vao_tracer *tracer, const vao_cache *cache, const vao_receiver *receiver,
                     const vao_landings *found, bool persistent, uint32_t points[VAO_FAN]) {
    uint64_t keys[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        keys[ray] = found->landed & vao_ray_bits[ray] ? key_of(&found->landings[ray]) : 0;
        points[ray] = VAO_NO_POINT;
    }
    size_t places[VAO_FAN];
    find_places(cache, keys, places);
    for (uint32_t rays = found->landed; rays; rays &= rays - 1) {
        const size_t first = first_candidate(places[vao_first_ray(rays)]);
        for (size_t i = first; i < fewer(first + CANDIDATES, cache->count); i++) {
            __builtin_prefetch(&cache->points[i]);
        }
    }

    vao_fan fan;
    float ends[VAO_FAN] = {0};
    uint32_t served = 0;
    vao_open_fan(receiver, &fan);
    for (uint32_t rays = found->landed; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        points[ray] = closest_point(cache, receiver, &found->landings[ray], places[ray]);
        if (points[ray] == VAO_NO_POINT) {
            continue;
        }
        served |= vao_ray_bits[ray];
        const vao_cache_point *point = &cache->points[points[ray]];
        vec3 offset = subtract(found->landings[ray].position, point->place.position);
        if (dot(offset, offset) >= square(point->clearance)) {
            vec3 toward = subtract(point->place.position, receiver->origin);
            ends[ray] = length(toward);
            vao_set_direction(&fan.directions, ray, unit_or(toward, receiver->facing));
            fan.live |= vao_ray_bits[ray];
        }
    }
    vao_sight sight;
    vao_look_for_light(tracer, receiver->viewer, &fan, ends, &(vao_light_filter){.diffuse = true},
                       &sight);
    for (uint32_t rays = fan.live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        if (sight.occlusion[ray] > 1 - VAO_LAST_LIGHT &&
            !(persistent && is_seen_from_ray(tracer, receiver, found->landings[ray].position,
                                             cache->points[points[ray]].place.position))) {
            served &= ~vao_ray_bits[ray];
            points[ray] = VAO_NO_POINT;
        }
    }
    return served;
}
