#include "sowing.h"

#include "gather.h"

enum { CHUNK = 64 };

typedef struct {
    const vao_light *light;
    vao_sower sower;
    uint32_t seed;
    vao_cache_point *points; /* where the new ones go */
    double *running;         /* the baked triangles' cumulative fraction of the points */
} sowing;

static void light_directly(const vao_light *light, uint32_t bits, vao_cache_point *point) {
    const vao_receiver receiver = vao_receiver_of(light->tracer->stage, point);
    point->light = vao_all_direct(vao_direct_light(light->tracer, &light->forest, &receiver, bits));
}

/* Fills `room` points by one call of `function` for each item, and keeps those that have a viewer.
 */
static bool add_points(vao_task *task, sowing *work, size_t items, size_t room,
                       vao_item_function *function, vao_sown *sown) {
    vao_cache_point *points =
        vao_enlarged(task, sown->points, sown->count, sown->count + room, sizeof *points);
    if (!points) {
        return false;
    }
    work->points = points + sown->count;
    work->seed = mix_bits(work->light->seed, mix_bits((uint32_t)sown->count, (uint32_t)room));
    task->statistics.rays += room;
    if (!vao_for_each(task, items, CHUNK, function, work)) {
        return false;
    }
    vao_free(task, sown->points);
    sown->points = points;
    for (const vao_cache_point *point = work->points; point < work->points + room; point++) {
        points[sown->count] = *point;
        sown->count += point->viewer != VAO_NO_PART;
    }
    return true;
}

static void sow_fan(void *context, size_t number) {
    const sowing *work = context;
    const vao_light *light = work->light;
    const vao_sower *sower = &work->sower;
    vao_cache_point *point = &work->points[sower->most_rays * number];
    for (uint32_t i = 0; i < sower->most_rays; i++) {
        point[i] = (vao_cache_point){.viewer = VAO_NO_PART};
    }
    const uint32_t bits = mix_bits(work->seed, (uint32_t)number);
    vao_receiver from;
    vao_fan fan = {0};
    sower->make(sower->context, number, bits, &from, &fan);
    if (!fan.live) {
        return;
    }
    vao_landings found;
    vao_find_landings(light->tracer, &light->world, &from, &fan, NULL, ~bits, &found);
    for (uint32_t rays = found.landed; rays; rays &= rays - 1, point++) {
        const vao_landing landing = found.landings[vao_first_ray(rays)];
        point->place = sower->from_lamps ? vao_lit_side(landing) : landing;
        point->viewer = (uint32_t)(from.viewer - from.stage->parts);
        light_directly(light, mix_bits(bits, rays), point);
    }
}

bool vao_sow(vao_task *task, const vao_light *light, vao_sower sower, vao_sown *sown) {
    return add_points(task, &(sowing){.light = light, .sower = sower}, sower.fan_count,
                      sower.fan_count * sower.most_rays, sow_fan, sown);
}

static void sow_on_baked_surface(void *context, size_t number) {
    const sowing *work = context;
    const vao_stage *stage = work->light->tracer->stage;
    const uint32_t bits = mix_bits(work->seed, (uint32_t)number);
    double quantile = ((double)number + fraction(bits)) / (double)work->sower.fan_count;
    const size_t triangle = vao_item_at(work->running, stage->baked.triangles, quantile);
    const vao_part *part = vao_part_of_triangle(stage, triangle);
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    vec3 normal = unit_or(vao_area_normal(points), (vec3){0, 0, 1});
    float from_first = sqrtf(fraction((uint32_t)number * 0xC13FA9A9U));
    float across = fraction((uint32_t)number * 0x91E10DA5U);
    vec3 step = scaled(normal, greater(stage->offset, vao_automatic_lift(part, points)));
    step = along(step, subtract(points[1], points[0]), from_first * (1 - across));
    step = along(step, subtract(points[2], points[0]), from_first * across);
    work->points[number] = (vao_cache_point){
        .place = {add(points[0], step), normal, .set = part->placement->receiver_set},
        .viewer = (uint32_t)(part - stage->parts)};
    light_directly(work->light, ~bits, &work->points[number]);
}

/* Half of the points go by the root of the area, as samples do, and half by count. */
bool vao_sow_baked(vao_task *task, const vao_light *light, size_t count, vao_sown *sown) {
    const vao_stage *stage = light->tracer->stage;
    const size_t triangles = stage->baked.triangles;
    double *running = VAO_NEW(task, double, triangles);
    if (!running) {
        return false;
    }
    double total = 1e-300;
    for (size_t triangle = 0; triangle < triangles; triangle++) {
        vec3 points[3];
        vao_triangle_points(stage, triangle, points);
        running[triangle] = total += sqrtf(length(vao_area_normal(points)));
    }
    for (size_t triangle = 0; triangle < triangles; triangle++) {
        running[triangle] =
            (running[triangle] / total + (double)(triangle + 1) / (double)triangles) / 2;
    }
    sowing work = {.light = light, .sower.fan_count = count, .running = running};
    bool sowed = add_points(task, &work, count, count, sow_on_baked_surface, sown);
    vao_free(task, running);
    return sowed;
}

typedef struct {
    const vao_light *light;
    vao_sown parents;
    size_t fan_count;
} generation;

static void fan_from_parent(const void *context, size_t number, uint32_t bits, vao_receiver *from,
                            vao_fan *fan) {
    const generation *next = context;
    size_t parent = (size_t)(((double)number + fraction(bits * 0x2C1B3C6DU)) /
                             (double)next->fan_count * (double)next->parents.count);
    *from = vao_receiver_of(next->light->tracer->stage, &next->parents.points[parent]);
    vao_diffuse_fan(next->light, from, bits, fan);
    fan->live = vao_sparse_rays(bits);
}

bool vao_sow_bounces(vao_task *task, const vao_light *light, const vao_sown *origins, size_t count,
                     uint32_t bounces, vao_sown *sown) {
    generation next = {light, *origins, count / VAO_SPARSE_RAYS};
    for (uint32_t round = 0; round < bounces && next.fan_count > 0; round++) {
        const size_t first = sown->count;
        const vao_sower sower = {fan_from_parent, &next, next.fan_count, VAO_SPARSE_RAYS, false};
        if (!vao_sow(task, light, sower, sown)) {
            return false;
        }
        next.parents = (vao_sown){sown->points + first, sown->count - first};
        next.fan_count = next.parents.count / 2 / VAO_SPARSE_RAYS;
    }
    return true;
}
