#include "bounces.h"

#include "trace/patterns.h"

/* The first bounce gets a least number of points, and more for each baked triangle up to a limit.
 * Their noise is shared by all the samples that use them, so the fit cannot smooth it away. */
#define LEAST_POINTS 16384
#define POINTS_FOR_A_TRIANGLE 0.5F
#define MOST_POINTS 250000
/* A point is taken to have open surface round it out to this fraction of its shortest ray. */
#define CLEARANCE 0.5F
#define LIT_PROGRESS 0.15F

/* Every fourth ray of a fan is sown. All of them would land in a clump. */
enum { SOWN_RAYS = 0x1111, SOWN_COUNT = 4, CHUNK = 64, LINK_CHUNK = 4096 };

typedef struct {
    uint32_t points[VAO_FAN];
    float weight; /* the weight of each of those points */
} links;

typedef struct {
    vao_light *light;
    const vao_directions *sequence;
    /* While points are sown: the baked triangles' cumulative fraction of the first fans, the points
     * that the next fans start from, and where their landings go. */
    double *running;
    const vao_cache_point *parents;
    size_t parent_count, fan_count;
    vao_cache_point *sown;
    /* While the points are lit, each has one entry in each of these. */
    links *links;
    float *clearances;
    vec3 *unbounced, *reflected;
} bouncing;

static vao_receiver receiver_at(const vao_stage *stage, const vao_cache_point *point) {
    return (vao_receiver){&stage->parts[point->viewer], point->place.position, point->place.normal,
                          point->place.normal};
}

static void land_fan(const bouncing *bounce, const vao_receiver *from, uint32_t live, uint32_t bits,
                     vao_landings *found) {
    vao_fan fan;
    vao_open_fan(from, &fan);
    fan.live = live;
    vao_frame frame = vao_frame_spun(vao_frame_of(from->facing), bits);
    vao_turn(&frame, &bounce->sequence[bits % VAO_SEQUENCE_FANS], &fan.directions);
    vao_find_landings(bounce->light->tracer, &bounce->light->world, from->viewer, &fan, NULL, bits,
                      found);
}

/* Half of the first fans go by the root of the area, as samples do, and half by count. */
static bool distribute_fans(vao_task *task, bouncing *bounce) {
    const vao_stage *stage = bounce->light->tracer->stage;
    size_t count = stage->baked.triangles;
    double *running = bounce->running = VAO_NEW(task, double, count);
    double total = 1e-300;
    for (size_t triangle = 0; running && triangle < count; triangle++) {
        vec3 points[3];
        vao_triangle_points(stage, triangle, points);
        running[triangle] = total += sqrtf(length(vao_area_normal(points)));
    }
    for (size_t triangle = 0; running && triangle < count; triangle++) {
        running[triangle] =
            (running[triangle] / total + (double)(triangle + 1) / (double)count) / 2;
    }
    return vao_task_continues(task);
}

static vao_receiver on_baked_surface(const bouncing *bounce, size_t fan, uint32_t bits) {
    const vao_stage *stage = bounce->light->tracer->stage;
    double quantile = ((double)fan + fraction(bits)) / (double)bounce->fan_count;
    size_t triangle = 0;
    for (size_t count = stage->baked.triangles; count > 1; count -= count / 2) {
        triangle += bounce->running[triangle + count / 2 - 1] <= quantile ? count / 2 : 0;
    }
    const vao_part *part = vao_part_of_triangle(stage, triangle);
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    vec3 normal = unit_or(vao_area_normal(points), (vec3){0, 0, 1});
    float from_first = sqrtf(fraction((uint32_t)fan * 0xC13FA9A9U));
    float across = fraction((uint32_t)fan * 0x91E10DA5U);
    vec3 step = scaled(normal, greater(stage->offset, vao_automatic_lift(part, points)));
    step = along(step, subtract(points[1], points[0]), from_first * (1 - across));
    step = along(step, subtract(points[2], points[0]), from_first * across);
    return (vao_receiver){part, add(points[0], step), normal, normal};
}

static void sow_fan(void *context, size_t fan) {
    const bouncing *bounce = context;
    const vao_stage *stage = bounce->light->tracer->stage;
    uint32_t bits = mix_bits(bounce->light->seed + (uint32_t)bounce->fan_count, (uint32_t)fan);
    size_t parent = (size_t)(((double)fan + fraction(bits * 0x2C1B3C6DU)) /
                             (double)bounce->fan_count * (double)bounce->parent_count);
    vao_receiver from = bounce->parents ? receiver_at(stage, &bounce->parents[parent])
                                        : on_baked_surface(bounce, fan, bits);
    uint32_t live = (uint32_t)SOWN_RAYS << bits % 4;
    vao_landings found;
    land_fan(bounce, &from, live, mix_bits(bits, 0), &found);
    vao_cache_point *point = &bounce->sown[SOWN_COUNT * fan];
    for (; live; live &= live - 1) {
        int ray = vao_first_ray(live);
        *point++ = found.landed & vao_ray_bits[ray]
                       ? (vao_cache_point){.place = found.landings[ray],
                                           .viewer = (uint32_t)(from.viewer - stage->parts)}
                       : (vao_cache_point){.viewer = VAO_NO_PART};
    }
}

static size_t first_point_count(const vao_stage *stage, vao_quality quality) {
    static const float factors[] = {
        [VAO_QUALITY_DRAFT] = 0.3F, [VAO_QUALITY_NORMAL] = 1, [VAO_QUALITY_HIGH] = 6};
    float wanted = LEAST_POINTS + POINTS_FOR_A_TRIANGLE * (float)stage->baked.triangles;
    return (size_t)(factors[quality] * lesser(wanted, MOST_POINTS));
}

/* Each bounce matters less than the last, and sows half as many points. */
static bool sow(vao_task *task, bouncing *bounce, const vao_options *options) {
    size_t wanted = first_point_count(bounce->light->tracer->stage, options->quality);
    vao_cache_point *points = VAO_NEW(task, vao_cache_point, 2 * wanted);
    size_t count = 0;
    bounce->fan_count = wanted / SOWN_COUNT;
    distribute_fans(task, bounce);
    for (uint32_t round = 0; round < options->bounces && vao_task_continues(task); round++) {
        size_t first = count;
        bounce->sown = points + first;
        task->statistics.rays += SOWN_COUNT * bounce->fan_count;
        if (!vao_for_each(task, bounce->fan_count, CHUNK, sow_fan, bounce)) {
            return false;
        }
        for (size_t i = 0; i < SOWN_COUNT * bounce->fan_count; i++) {
            points[count] = bounce->sown[i];
            count += points[count].viewer != VAO_NO_PART;
        }
        bounce->parents = bounce->sown;
        bounce->parent_count = count - first;
        bounce->fan_count = bounce->parent_count / 2 / SOWN_COUNT;
    }
    vao_free(task, bounce->running);
    return vao_task_continues(task) && vao_cache_build(task, points, count, &bounce->light->cache);
}

static void light_point(void *context, size_t i) {
    const bouncing *bounce = context;
    const vao_light *light = bounce->light;
    vao_receiver receiver = receiver_at(light->tracer->stage, &light->cache.points[i]);
    uint32_t bits = mix_bits(~light->seed, (uint32_t)i);
    vao_landings found;
    land_fan(bounce, &receiver, VAO_WHOLE_FAN, bits, &found);
    vec3 sum = vao_direct_light(light->tracer, &light->forest, &receiver, ~bits).light;
    float shortest = receiver.viewer->diagonal;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        sum = along(sum, found.lights[ray], 1.0F / VAO_FAN);
        if (found.landed & vao_ray_bits[ray]) {
            shortest =
                lesser(length(subtract(found.landings[ray].position, receiver.origin)), shortest);
        }
    }
    bounce->unbounced[i] = sum;
    bounce->clearances[i] = CLEARANCE * shortest;
    if (bounce->links) {
        links *linked = &bounce->links[i];
        uint32_t served =
            vao_look_up(light->tracer, &light->cache, &receiver, &found, linked->points);
        linked->weight =
            (float)vao_ray_count(found.landed) / VAO_FAN / greater((float)vao_ray_count(served), 1);
    }
}

static void reflect(void *context, size_t i) {
    const bouncing *bounce = context;
    const vao_cache_point *points = bounce->light->cache.points;
    bounce->reflected[i] = tinted(points[i].light, points[i].place.color);
}

static void follow_links(void *context, size_t i) {
    const bouncing *bounce = context;
    const links *linked = &bounce->links[i];
    vec3 sum = {0};
    for (const uint32_t *point = linked->points; point < linked->points + VAO_FAN; point++) {
        sum = *point == VAO_NO_POINT ? sum : add(sum, bounce->reflected[*point]);
    }
    bounce->light->cache.points[i].light = along(bounce->unbounced[i], sum, linked->weight);
}

bool vao_cache_bounces(vao_task *task, vao_light *light, const vao_options *options) {
    if (light->tracer->stage->baked.triangles == 0) {
        return true;
    }
    bouncing bounce = {.light = light, .sequence = vao_fan_sequence(task, 1)};
    if (!sow(task, &bounce, options)) {
        return false;
    }
    const size_t count = light->cache.count;
    void *mark = vao_mark(task);
    bounce.links = options->bounces > 1 ? VAO_NEW(task, links, count) : NULL;
    bounce.clearances = VAO_NEW(task, float, count);
    bounce.unbounced = VAO_NEW(task, vec3, count);
    bounce.reflected = VAO_NEW(task, vec3, count);
    task->statistics.rays += count * VAO_FAN;
    vao_task_aim(task, LIT_PROGRESS);
    if (!vao_for_each(task, count, CHUNK, light_point, &bounce)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        light->cache.points[i].light = bounce.unbounced[i];
        light->cache.points[i].clearance = bounce.clearances[i];
    }
    for (uint32_t round = 1; round < options->bounces; round++) {
        vao_for_each(task, count, LINK_CHUNK, reflect, &bounce);
        vao_for_each(task, count, LINK_CHUNK, follow_links, &bounce);
    }
    vao_free_since(task, mark);
    return vao_task_continues(task);
}
