#include "headroom.h"

#include <stdlib.h>

/* A floor's normal rises by at least this. */
#define LEVEL 0.97F
/* Walls nearer than this, in heights of the room, make it a shaft or a slot. */
#define LEAST_WIDTH 0.5F
/* A room lower than this fraction of the usual room is a gap or a shelf. */
#define LEAST_HEIGHT 0.15F
/* So is one lower than this fraction of the box's diagonal. */
#define LEAST_HEADROOM 0.002F
/* The fraction of the box that its rooms must fill, for each diagonal of its height. So a few
 * houses make a level of a wide town, while a few hollows leave a prop a prop. */
#define LEAST_VOLUME 0.03F

enum {
    MOST_CROSSINGS = 32,
    MOST_FLOORS = 4 * VAO_MOST_LINES,
    /* These count the rays of a fan: */
    BEST_BLOCKED = 3,
    MOST_BLOCKED = 5,
    MOST_BACKS = 3,
    LEAST_WALLS = 11
};

typedef struct {
    float headroom;
    float best, most; /* distances */
} floor_spot;

typedef struct {
    const vao_probing *probing;
    const vao_part *viewer;
    float size;
    floor_spot spots[MOST_FLOORS];
    uint32_t count;
} floors;

static int by_size(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The ground under a car or a table has a roof too, but no walls. The inside of a solid has
 * walls that show their backs. */
static bool is_in_room(const floors *found, vao_fan *fan, float headroom) {
    fan->origin.z += headroom / 2;
    fan->facing = (vec3){0};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        double angle = 2 * VAO_PI * (ray + 0.3) / VAO_FAN;
        vao_set_direction(&fan->directions, ray, (vec3){(float)cos(angle), (float)sin(angle), 0});
    }
    vao_sight sight;
    vao_look(&found->probing->tracer, found->viewer, fan, VAO_LOOK_DISTANCES, &sight);
    uint32_t close = 0;
    for (uint32_t rays = sight.stopped; rays; rays &= rays - 1) {
        close += sight.distance[vao_first_ray(rays)] < LEAST_WIDTH * headroom;
    }
    return vao_ray_count(sight.stopped) >= LEAST_WALLS &&
           vao_ray_count(sight.back) <= VAO_FAN / 2 && close <= VAO_FAN / 2;
}

static void add_floor(floors *found, vec3 point, float headroom) {
    vao_fan fan;
    vao_sight sight;
    point.z += 0.01F * headroom;
    vao_fan_of_one(&fan, point, (vec3){0, 0, 1}, found->size);
    fan.directions = found->probing->rays.sequence[found->count % VAO_SEQUENCE_FANS];
    fan.live = VAO_WHOLE_FAN;
    vao_look(&found->probing->tracer, found->viewer, &fan, VAO_LOOK_DISTANCES, &sight);
    if (vao_ray_count(sight.back) > MOST_BACKS || !is_in_room(found, &fan, headroom)) {
        return;
    }
    float distances[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        distances[ray] = sight.stopped >> ray & 1 ? sight.distance[ray] : INFINITY;
    }
    qsort(distances, VAO_FAN, sizeof *distances, by_size);
    found->spots[found->count++] =
        (floor_spot){headroom, distances[BEST_BLOCKED], distances[MOST_BLOCKED]};
}

/* Goes down through all that the line meets. A floor is a level front under another surface. */
static void follow_line(floors *found, vec3 top, float depth) {
    const vao_probing *probing = found->probing;
    vao_fan line;
    vao_fan_of_one(&line, top, (vec3){0, 0, -1}, depth);
    for (int crossing = 0; crossing < MOST_CROSSINGS && found->count < MOST_FLOORS; crossing++) {
        vao_sight sight;
        vao_look(&probing->tracer, found->viewer, &line, VAO_LOOK_SURFACES, &sight);
        if (!sight.stopped) {
            return;
        }
        vao_hit hit = vao_hit_on(probing->stage, &line, 0, sight.surfaces[0]);
        float headroom = sight.distance[0] - line.start[0];
        if (crossing > 0 && !sight.back && hit.part->placement->baked &&
            headroom > LEAST_HEADROOM * found->size &&
            fabsf(unit_or(vao_area_normal(hit.points), (vec3){0}).z) > LEVEL) {
            add_floor(found, hit.position, headroom);
        }
        line.start[0] = vao_just_past(found->viewer, &line, sight.distance[0]);
    }
}

static double median_of(float *values, uint32_t count) {
    qsort(values, count, sizeof *values, by_size);
    return values[count / 2];
}

vao_headroom vao_measure_headroom(const vao_probing *probing, const vao_part *viewer,
                                  const vao_box *box, uint32_t lines) {
    const vao_stage *stage = probing->stage;
    vec3 low = vao_stage_point(stage, box->ends[0]);
    vec3 sides = subtract(vao_stage_point(stage, box->ends[1]), low);
    floors found = {probing, viewer, length(sides), .count = 0};
    /* The lines start and end outside the box, since a floor or a ceiling may not be in it. */
    float margin = 0.1F * found.size;
    for (uint32_t line = 1; line <= lines; line++) {
        /* Steps by the plastic number cover a square evenly, however soon they stop. */
        vec3 top = {low.x + sides.x * fraction(line * 0xC13FA9A9U),
                    low.y + sides.y * fraction(line * 0x91E10DA5U), low.z + sides.z + margin};
        follow_line(&found, top, sides.z + 2 * margin);
    }
    float volume = 0;
    float squares = 0;
    for (const floor_spot *spot = found.spots; spot < found.spots + found.count; spot++) {
        volume += spot->headroom;
        squares += square(spot->headroom);
    }
    if (volume <= LEAST_VOLUME * (float)lines * sides.z * sides.z / found.size) {
        return (vao_headroom){INFINITY, INFINITY};
    }
    float best[MOST_FLOORS];
    float most[MOST_FLOORS];
    uint32_t count = 0;
    for (const floor_spot *spot = found.spots; spot < found.spots + found.count; spot++) {
        best[count] = spot->best;
        most[count] = spot->most;
        count += spot->headroom > LEAST_HEIGHT * squares / volume;
    }
    return (vao_headroom){median_of(best, count) / stage->scale,
                          median_of(most, count) / stage->scale};
}
