#include "cache.h"

#include "base/lanes.h"
#include "geometry/morton.h"

/* How much more a point's distance counts off the landing's plane than along it. */
#define OFF_PLANE 4.0F

enum { CANDIDATES = VAO_LANES, NEIGHBOURS = 8, SEARCHES = 8 };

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

/* As `vao_place_of_key`, for several keys. The searches run side by side, so that their waits for
 * memory overlap. */
static void find_places(const vao_cache *cache, const uint64_t *keys, size_t key_count,
                        uint32_t *places) {
    for (size_t first = 0; first < key_count; first += SEARCHES) {
        const uint64_t *found[SEARCHES];
        for (size_t i = 0; i < SEARCHES; i++) {
            found[i] = cache->keys;
        }
        for (size_t count = cache->count; count > 1; count -= count / 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < SEARCHES; i++) {
                const uint64_t *middle = found[i] + count / 2;
                found[i] = *middle <= keys[first + i] ? middle : found[i];
            }
        }
        for (size_t i = 0; i < SEARCHES; i++) {
            places[first + i] = (uint32_t)(found[i] - cache->keys);
        }
    }
}

/* One of the points round a place in the order. At the end, the last stands for those it lacks. */
static uint32_t candidate(const vao_cache *cache, uint32_t place, uint32_t number) {
    return (uint32_t)fewer(place - fewer(place, CANDIDATES / 2 - 1) + number, cache->count - 1);
}

#define OF_EACH(items, member)                                                                     \
    {(items)[0]->member, (items)[1]->member, (items)[2]->member, (items)[3]->member}

/* Of the points round a place in the order, the closest that the receiver might see. */
static uint32_t closest_point(const vao_cache *cache, const vao_receiver *receiver,
                              const vao_landing *landing, uint32_t place) {
    const vao_landing *others[CANDIDATES];
    for (uint32_t i = 0; i < CANDIDATES; i++) {
        others[i] = &cache->points[candidate(cache, place, i)].place;
    }
    const vao_lanes3 positions = {OF_EACH(others, position.x), OF_EACH(others, position.y),
                                  OF_EACH(others, position.z)};
    const vao_lanes3 normals = {OF_EACH(others, normal.x), OF_EACH(others, normal.y),
                                OF_EACH(others, normal.z)};
    const vao_lanes depths = OF_EACH(others, depth);
    const vao_lane_bits sets = OF_EACH(others, set);
    const vao_lanes3 toward = vao_lanes_from(receiver->origin, positions);
    const vao_lanes3 offsets = vao_lanes_from(landing->position, positions);
    const vao_lanes3 normal = vao_in_all_lanes(landing->normal);
    const vao_lanes heights = OFF_PLANE * vao_lanes_dot(offsets, normal);
    const vao_lanes distances = vao_lanes_dot(offsets, offsets) + heights * heights;
    const vao_lane_bits suits =
        (vao_lanes_dot(toward, vao_in_all_lanes(receiver->facing)) > 0) &
        (vao_lanes_dot(toward, normals) < 0) & (vao_lanes_dot(normals, normal) > 0) &
        (sets == (int32_t)landing->set) & ((depths > 0) == -(int32_t)(landing->depth > 0));
    /* Distances are never negative, so their bits are in their order. */
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < CANDIDATES; i++) {
        const uint64_t rank = (uint64_t)(bits_of(distances[i]) | ~(uint32_t)suits[i]) << 32 | i;
        least = rank < least ? rank : least;
    }
    return least >> 32 < bits_of(INFINITY) ? candidate(cache, place, (uint32_t)least)
                                           : VAO_NO_POINT;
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
    uint64_t keys[VAO_FAN] = {0};
    size_t count = 0;
    for (uint32_t rays = found->landed; rays; rays &= rays - 1) {
        keys[count++] = key_of(&found->landings[vao_first_ray(rays)]);
    }
    uint32_t places[VAO_FAN];
    find_places(cache, keys, count, places);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t number = 0; number < CANDIDATES; number++) {
            __builtin_prefetch(&cache->points[candidate(cache, places[i], number)]);
        }
    }
    for (int ray = 0, i = 0; ray < VAO_FAN; ray++) {
        points[ray] = found->landed & vao_ray_bits[ray]
                          ? closest_point(cache, receiver, &found->landings[ray], places[i++])
                          : VAO_NO_POINT;
    }

    vao_fan fan;
    float ends[VAO_FAN] = {0};
    uint32_t served = 0;
    vao_open_fan(receiver, &fan);
    for (uint32_t rays = found->landed; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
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
