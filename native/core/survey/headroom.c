#include "headroom.h"

#include "base/tuning.h"

#include <stdlib.h>

/* This many triangles show where the floors are, however dense the meshes. */
enum { ENOUGH_TRIANGLES = 30000, ENOUGH_OF_ONE = 64, CHUNK = 16 };

typedef struct {
    float distance; /* first, for sorting */
    float area, headroom;
    const vao_part *viewer;
    vec3 point;
    bool is_built; /* its floor is exactly level */
    bool is_room, has_walls, is_roofed_over, is_plain;
} floor_spot;

typedef struct {
    const vao_probing *probing;
    vec3 low, high; /* the subject's box */
    float diagonal;
    /* The spots lie at even steps along the sum of the floors' widths. That finds a small room on a
     * wide ground more surely than steps along their areas would. */
    double passed, step;
    uint32_t tried, count;
    uint32_t walled, plain; /* the spots that have walls, and those that are in plain rooms */
    float enclosed; /* the length of the well enclosed rooms, if each were as wide as it is high */
    float volumes[2]; /* of the roofed spaces without walls, and with them */
    floor_spot spots[VAO_MOST_FLOOR_SPOTS + 1];
} floors;

static int by_size(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void sort_distances(vao_sight *sight) {
    for (int ray = 0; ray < VAO_FAN; ray++) {
        sight->distance[ray] = sight->stopped >> ray & 1 ? sight->distance[ray] : INFINITY;
    }
    qsort(sight->distance, VAO_FAN, sizeof(float), by_size);
}

static void look_sorted(const floors *found, const vao_part *viewer, const vao_fan *fan,
                        vao_sight *sight) {
    vao_look(&found->probing->tracer, viewer, fan, VAO_LOOK_DISTANCES, sight);
    sort_distances(sight);
}

/* Whether the roof goes on for halfway to most of the walls. Under a boulder's overhang it ends
 * long before the boulders round it. */
static bool roof_reaches_walls(const floors *found, const vao_part *viewer, const vao_fan *level,
                               const vao_sight *walls) {
    uint32_t roofed = 0;
    for (uint32_t rays = walls->stopped; rays && roofed < VAO_LEAST_WALLS; rays &= rays - 1) {
        const int ray = vao_first_ray(rays);
        const vec3 halfway =
            along(level->origin, vao_direction(&level->directions, ray), walls->distance[ray] / 2);
        vao_fan upward;
        vao_sight above;
        vao_fan_of_one(&upward, halfway, (vec3){0, 0, 1}, found->diagonal);
        vao_look(&found->probing->tracer, viewer, &upward, VAO_LOOK_DISTANCES, &above);
        roofed += above.stopped;
    }
    return roofed == VAO_LEAST_WALLS;
}

/* Its walls are near and upright, unlike those of a slit or of a chink between rocks. `fan` is the
 * level one that has seen them. */
static bool is_plain_room(const floors *found, const vao_part *viewer, vao_fan fan,
                          const vao_sight *walls, float headroom) {
    vao_sight lower;
    fan.origin.z -= headroom / 16;
    look_sorted(found, viewer, &fan, &lower);
    uint32_t upright = 0;
    for (int ray = 0; ray < VAO_ENCLOSING_WALLS; ray++) {
        upright += fabsf(lower.distance[ray] - walls->distance[ray]) < 0.001F * headroom;
    }
    return upright > VAO_FAN / 2 &&
           walls->distance[VAO_ENCLOSING_WALLS - 1] < VAO_SLIT_WIDTH * headroom;
}

/* A room has a roof, whichever way that faces, and walls that show their fronts. The ground under a
 * car has no walls, and the inside of a solid has only backs. */
static void look_round(void *context, size_t index) {
    floors *found = context;
    floor_spot *spot = &found->spots[index];
    const vao_part *viewer = spot->viewer;
    vao_fan fan;
    vao_sight above;
    vao_sight walls;
    vao_fan_of_one(&fan, spot->point, (vec3){0, 0, 1}, found->diagonal);
    vao_look(&found->probing->tracer, viewer, &fan, VAO_LOOK_DISTANCES, &above);
    const float headroom = above.distance[0];
    if (!above.stopped || headroom < VAO_LEAST_HEADROOM * found->diagonal) {
        return;
    }
    fan.live = VAO_WHOLE_FAN;
    fan.origin.z += headroom / 2;
    fan.facing = (vec3){0};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        double angle = 2 * VAO_PI * (ray + 0.3) / VAO_FAN;
        vao_set_direction(&fan.directions, ray, (vec3){(float)cos(angle), (float)sin(angle), 0});
    }
    vao_look(&found->probing->tracer, viewer, &fan, VAO_LOOK_DISTANCES, &walls);
    const uint32_t fronts = vao_ray_count(walls.stopped & ~walls.back);
    const bool has_walls = fronts >= VAO_LEAST_WALLS;
    spot->is_roofed_over = has_walls && roof_reaches_walls(found, viewer, &fan, &walls);
    sort_distances(&walls);
    const float width = walls.distance[VAO_FAN / 2] / headroom;
    bool is_crawl_space = has_walls &&
                          walls.distance[VAO_LEAST_WALLS - 1] > VAO_CRAWL_WIDTH * headroom &&
                          headroom < VAO_SHELF_HEIGHT * (found->high.z - found->low.z);
    if (width < VAO_SHAFT_WIDTH || is_crawl_space ||
        (!has_walls && (walls.back || headroom > 1.01F * (found->high.z - found->low.z)))) {
        return;
    }
    spot->is_room = true;
    spot->headroom = headroom;
    spot->has_walls = has_walls;
    spot->is_plain = spot->is_built && fronts >= VAO_ENCLOSING_WALLS &&
                     is_plain_room(found, viewer, fan, &walls, headroom);
}

static void keep_rooms(floors *found) {
    const floor_spot *end = found->spots + found->count;
    found->count = 0;
    for (const floor_spot *spot = found->spots; spot < end; spot++) {
        if (spot->is_plain) {
            float most = VAO_LEAST_ENCLOSED * found->diagonal / VAO_LEAST_ENCLOSED_SPOTS;
            found->plain++;
            found->enclosed += lesser(spot->area / spot->headroom, most);
        }
        if (spot->is_room) {
            found->walled += spot->has_walls;
            found->volumes[spot->has_walls] += spot->area * spot->headroom;
            found->spots[found->count++] = *spot;
        }
    }
}

static void measure_distance(void *context, size_t index) {
    floors *found = context;
    floor_spot *spot = &found->spots[index];
    vao_fan fan;
    vao_sight above;
    vao_fan_of_one(&fan, spot->point, (vec3){0, 0, 1}, found->diagonal);
    fan.live = VAO_WHOLE_FAN;
    fan.directions = found->probing->rays.sequence[index % VAO_SEQUENCE_FANS];
    look_sorted(found, spot->viewer, &fan, &above);
    /* Floor beside furniture should be dark, so that is no reason for a shorter distance. */
    spot->distance = greater(above.distance[VAO_MOST_BLOCKED], VAO_SHAFT_WIDTH * spot->headroom);
}

/* Lists spots in the rectangle round a floor, as far as that is in the subject's box. */
static void pass_triangle(floors *found, const vao_part *part, size_t triangle, float weight) {
    vec3 points[3];
    vao_part_points(found->probing->stage, part, triangle, points);
    const vec3 normal = vao_area_normal(points);
    const vec3 low = highest(lowest(lowest(points[0], points[1]), points[2]), found->low);
    const vec3 sides =
        subtract(lowest(highest(highest(points[0], points[1]), points[2]), found->high), low);
    if (!(normal.z > VAO_LEVEL * length(normal) && sides.x > 0 && sides.y > 0)) {
        return;
    }
    const float width = sqrtf(sides.x * sides.y);
    found->passed += weight * width;
    while (found->tried < VAO_MOST_FLOOR_SPOTS &&
           (found->tried + 0.5) * found->step < found->passed) {
        /* Steps by the plastic number cover a square evenly, however soon they stop. */
        found->tried++;
        vec3 point = {low.x + sides.x * fraction(found->tried * 0xC13FA9A9U),
                      low.y + sides.y * fraction(found->tried * 0x91E10DA5U), points[0].z};
        point.z +=
            vao_automatic_lift(part, points) - dot(subtract(point, points[0]), normal) / normal.z;
        const vao_barycentric in = vao_barycentric_of(points);
        float weights[3];
        vao_barycentric_at(&in, point, weights);
        if (lesser(weights[0], lesser(weights[1], weights[2])) > 0) {
            found->spots[found->count++] =
                (floor_spot){.area = width * (float)found->step,
                             .viewer = part,
                             .point = point,
                             .is_built = normal.z > VAO_FLAT_SHEET * length(normal)};
        }
    }
}

static void pass_floors(floors *found, vao_members placements, size_t triangles) {
    found->passed = 0;
    for (const uint32_t *next = placements.first; next < placements.end; next++) {
        const vao_part *part = found->probing->parts[*next];
        const size_t count = part ? part->placement->mesh->triangle_count : 0;
        const size_t step = fewer(triangles / ENOUGH_TRIANGLES, count / ENOUGH_OF_ONE) | 1;
        for (size_t triangle = 0; triangle < count; triangle += step) {
            pass_triangle(found, part, triangle, (float)step);
        }
    }
}

static double median_by_area(floors *found) {
    float area = 0;
    for (floor_spot *spot = found->spots; spot < found->spots + found->count; spot++) {
        area += spot->area / 2;
    }
    qsort(found->spots, found->count, sizeof(floor_spot), by_size);
    const floor_spot *spot = found->spots;
    for (; area >= spot->area && spot + 1 < found->spots + found->count; spot++) {
        area -= spot->area;
    }
    return spot->distance / found->probing->stage->scale;
}

double vao_measure_headroom(vao_task *task, const vao_probing *probing, vao_members placements,
                            size_t triangles, const vao_box *box) {
    floors found = {probing, vao_stage_point(probing->stage, box->ends[0]),
                    vao_stage_point(probing->stage, box->ends[1]), .step = INFINITY};
    const vec3 sides = subtract(found.high, found.low);
    found.diagonal = length(sides);
    pass_floors(&found, placements, triangles);
    found.step =
        found.passed / (double)fewer(VAO_LEAST_FLOOR_SPOTS + 4 * triangles, VAO_MOST_FLOOR_SPOTS);
    pass_floors(&found, placements, triangles);
    vao_for_each(task, found.count, CHUNK, look_round, &found);
    keep_rooms(&found);
    const float box_volume = sides.x * sides.y * sides.z;
    const bool is_open_sided = found.volumes[false] > VAO_OPEN_VOLUME * box_volume;
    float volume = 0;
    float squares = 0;
    for (floor_spot *spot = found.spots; spot < found.spots + found.count; spot++) {
        spot->area *= (float)(spot->is_roofed_over || is_open_sided);
        volume += spot->area * spot->headroom;
        squares += spot->area * square(spot->headroom);
    }
    /* Among the many gaps under a kit's walls and props, a few look like plain rooms by chance. */
    if (volume <= VAO_LEAST_VOLUME * box_volume * sides.z / found.diagonal &&
        (found.enclosed <= VAO_LEAST_ENCLOSED * found.diagonal ||
         VAO_MAJORITY * found.plain < found.walled)) {
        return INFINITY;
    }
    for (floor_spot *spot = found.spots; spot < found.spots + found.count; spot++) {
        spot->area *= (float)(spot->headroom > VAO_SHELF_HEIGHT * squares / volume);
    }
    vao_for_each(task, found.count, CHUNK, measure_distance, &found);
    return median_by_area(&found);
}
