#include "cache.h"

#include "geometry/morton.h"

/* How much more a point's distance counts off the landing's plane than along it. */
#define OFF_PLANE 4.0F

enum { CANDIDATES = 4 };

static uint64_t key_of(const vao_landing *place) {
    return vao_facing_key(place->position, place->normal);
}

bool vao_cache_build(vao_task *task, vao_cache_point *points, size_t count, vao_cache *cache) {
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
    vao_free(task, points);
    return vao_task_continues(task);
}

/* Finds, for each key, the last point whose key is no higher. The searches run side by side, so
 * that their waits for memory overlap. */
static void find_places(const vao_cache *cache, const uint64_t keys[VAO_FAN],
                        size_t places[VAO_FAN]) {
    memset(places, 0, VAO_FAN * sizeof *places);
    for (size_t count = cache->count; count > 1; count -= count / 2) {
        for (int ray = 0; ray < VAO_FAN; ray++) {
            places[ray] += -(size_t)(cache->keys[places[ray] + count / 2] <= keys[ray]) & count / 2;
        }
    }
}

/* Of the points round a place in the order, the closest that the receiver might see. */
static uint32_t closest_point(const vao_cache *cache, const vao_receiver *receiver,
                              const vao_landing *landing, size_t place) {
    uint32_t closest = VAO_NO_POINT;
    float least = INFINITY;
    size_t first = place - fewer(place, CANDIDATES / 2 - 1);
    for (size_t i = first; i < fewer(first + CANDIDATES, cache->count); i++) {
        const vao_landing *other = &cache->points[i].place;
        vec3 toward = subtract(other->position, receiver->origin);
        vec3 offset = subtract(other->position, landing->position);
        float distance = dot(offset, offset) + square(OFF_PLANE * dot(offset, landing->normal));
        bool better = distance < least && dot(toward, receiver->facing) > 0 &&
                      dot(toward, other->normal) < 0 && dot(other->normal, landing->normal) > 0;
        closest = better ? (uint32_t)i : closest;
        least = better ? distance : least;
    }
    return closest;
}

uint32_t vao_look_up(const vao_tracer *tracer, const vao_cache *cache, const vao_receiver *receiver,
                     const vao_landings *found, uint32_t points[VAO_FAN]) {
    uint64_t keys[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        keys[ray] = found->landed & vao_ray_bits[ray] ? key_of(&found->landings[ray]) : 0;
        points[ray] = VAO_NO_POINT;
    }
    size_t places[VAO_FAN];
    find_places(cache, keys, places);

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
    vao_look_up_to(tracer, receiver->viewer, &fan, ends, &sight);
    for (uint32_t rays = fan.live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        if (sight.occlusion[ray] > 1 - VAO_LAST_LIGHT) {
            served &= ~vao_ray_bits[ray];
            points[ray] = VAO_NO_POINT;
        }
    }
    return served;
}
