/* Rays that graze a face find the triangles that stand on it. Each of those meets the face's plane
 * in a short line, its foot. Feet that continue one another are joined into a contact. */
#include "contacts.h"

#include "survey/burial.h"

#include <stdlib.h>

/* A triangle stands on a face only if the cosine between their normals is below this. */
#define STEEP 0.8F
#define CORNER_INSET 0.002F /* takes a spot just inside its triangle */

enum { CHUNK = 16, LEAST_SPOTS = 6, MOST_SPOTS = 256, FEET_A_SPOT = 4 };
enum { MOST_OPEN_EXITS = VAO_FAN * 9 / 16 };
enum { FRONT = 1, BACK = 2, BOTH_SIDES = 3 };

/* A foot is where one standing triangle meets a patch. `seen` is where a ray has hit it. */
typedef struct {
    vao_surface surface;
    uint32_t patch, home; /* `home` is the source triangle at `seen` */
    vec3 seen, front, ends[2];
    float height;
    uint8_t sides; /* which of FRONT and BACK can be seen */
} footing;

typedef struct {
    const vao_refiner *refiner;
    const uint32_t *starts; /* where each triangle's room in `feet` begins, and then the count */
    footing *feet;
} searching;

static float area_in_scales(const vao_refiner *refiner, uint32_t triangle) {
    return vao_area_of(&refiner->source, triangle) /
           square(vao_scale_at(&refiner->source, triangle));
}

/* Small triangles take turns, so that a fine floor is searched no more than a coarse one. `owed` is
 * the fraction of a spot that they have gathered. */
static uint32_t spots_on(const vao_refiner *refiner, uint32_t triangle, float *owed) {
    const float area = area_in_scales(refiner, triangle);
    if (!(area > 0) || refiner->errors[triangle] == 0) {
        return 0;
    }
    float spots = lesser(LEAST_SPOTS + 2 * area, MOST_SPOTS);
    if (area <= VAO_CONTACT_AREA) {
        *owed = modff(*owed + LEAST_SPOTS * area / VAO_CONTACT_AREA, &spots);
    }
    return (uint32_t)fewer((size_t)spots, refiner->shades[triangle].sample_count);
}

/* Finds the foot's ends, where the triangle crosses a plane just above the face, and brings them
 * down onto the face. Returns false if the triangle does not stand there. */
static bool cross_plane(const vec3 points[3], const vao_fan *fan, vec3 normal, float lift,
                        footing *foot) {
    int count = 0;
    float heights[3];
    for (int k = 0; k < 3; k++) {
        heights[k] = dot(subtract(points[k], fan->origin), normal);
        foot->height = greater(heights[k], foot->height);
    }
    for (int k = 0; k < 3 && count < 2; k++) {
        int next = (k + 1) % 3;
        if ((heights[k] > 0) != (heights[next] > 0)) {
            float fraction = heights[k] / (heights[k] - heights[next]);
            vec3 point = along(points[k], subtract(points[next], points[k]), fraction);
            foot->ends[count++] = along(point, normal, -lift);
        }
    }
    return count == 2 && fabsf(dot(unit_or(vao_area_normal(points), normal), normal)) < STEEP;
}

static bool same_surface(vao_surface a, vao_surface b) {
    return a.part == b.part && a.triangle == b.triangle;
}

/* Returns a short step across the foot, away from the side that a ray has hit. */
static vec3 way_past(const vao_refiner *refiner, const footing *foot) {
    const float gap = 2 * VAO_SHORTEST_EDGE * vao_scale_at(&refiner->source, foot->home);
    return scaled(foot->front, foot->sides == FRONT ? -gap : gap);
}

/* Returns false for a hit past the patch's border, or so near it that the border will do. */
static bool find_foot(const vao_refiner *refiner, uint32_t triangle, const vao_fan *fan, int ray,
                      float distance, footing *foot) {
    const vao_triangulation *source = &refiner->source;
    const float scale = vao_scale_at(&refiner->source, triangle);
    vec3 normal = source->source[foot->patch].normal;
    vec3 points[3];
    vao_part_points(source->stage, &source->stage->parts[foot->surface.part],
                    foot->surface.triangle, points);
    vec3 start = along(fan->origin, normal, -VAO_CONTACT_LIFT * scale);
    vec3 direction = vao_direction(&fan->directions, ray);
    foot->seen = along(start, direction, distance);
    vec3 front = vao_area_normal(points);
    front = unit_or(along(front, normal, -dot(front, normal)), direction);
    foot->front = front;
    foot->home = vao_step_to(source, triangle, start, foot->seen);
    foot->sides = dot(front, direction) < 0 ? FRONT : BACK;
    return foot->home != VAO_NONE &&
           vao_step_to(source, foot->home, foot->seen, add(foot->seen, way_past(refiner, foot))) !=
               VAO_NONE &&
           cross_plane(points, fan, normal, VAO_CONTACT_LIFT * scale, foot);
}

static void graze(const vao_refiner *refiner, uint32_t triangle, vec3 spot, uint32_t number,
                  vao_fan *fan) {
    const vao_part *part = vao_part_of(&refiner->source, triangle);
    vec3 normal = refiner->source.source[refiner->source.triangles[triangle].patch].normal;
    vao_frame frame = vao_frame_spun(vao_frame_of(normal), number * 0x9E3779B9U);
    *fan = (vao_fan){.end = lesser(4 * vao_part_scale(part), part->reach),
                     .origin = along(spot, normal, VAO_CONTACT_LIFT * vao_part_scale(part)),
                     .live = VAO_WHOLE_FAN};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vec3 direction = vao_frame_spun(frame, (uint32_t)ray * (UINT32_MAX / VAO_FAN)).x;
        vao_set_direction(&fan->directions, ray, direction);
    }
}

/* Behind a one-sided wall, half of the grazing rays seem to leave a solid. Inside one, all of them
 * do. */
bool vao_is_open_at(const vao_refiner *refiner, uint32_t triangle, vec3 spot) {
    vao_fan fan;
    graze(refiner, triangle, spot, 0, &fan);
    const uint32_t exits = vao_rays_out_of_solids(refiner->sampling->tracer,
                                                  vao_part_of(&refiner->source, triangle), &fan);
    return vao_ray_count(exits) <= MOST_OPEN_EXITS;
}

static bool has_no_thickness(const vao_refiner *refiner, const footing *foot) {
    const vec3 gap = way_past(refiner, foot);
    return vao_is_open_at(refiner, foot->home, add(foot->seen, gap)) &&
           vao_is_open_at(refiner, foot->home, subtract(foot->seen, gap));
}

/* Adds the feet that can be seen from a spot to the triangle's, which end at `last`, and returns
 * their new end. Only a spot that `is_exposed` adds the feet of solids. */
static footing *look_round(const searching *search, uint32_t triangle, vec3 spot, uint32_t number,
                           bool is_exposed, footing *last) {
    const vao_refiner *refiner = search->refiner;
    vao_fan fan;
    vao_sight sight = {0};
    graze(refiner, triangle, spot, number, &fan);
    vao_look(refiner->sampling->tracer, vao_part_of(&refiner->source, triangle), &fan,
             VAO_LOOK_SURFACES, &sight);
    for (uint32_t rays = sight.stopped; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        footing foot = {.surface = sight.surfaces[ray],
                        .patch = refiner->source.triangles[triangle].patch};
        if (foot.surface.part == VAO_NO_PART ||
            !find_foot(refiner, triangle, &fan, ray, sight.distance[ray], &foot)) {
            continue;
        }
        footing *known = &search->feet[search->starts[triangle]];
        while (known < last && !same_surface(known->surface, foot.surface)) {
            known++;
        }
        if (known < last) {
            known->sides |= is_exposed ? foot.sides : 0;
        } else if (last < &search->feet[search->starts[triangle + 1]]) {
            foot.sides = has_no_thickness(refiner, &foot) ? BOTH_SIDES : foot.sides;
            if (is_exposed || foot.sides == BOTH_SIDES) {
                *last++ = foot;
            }
        }
    }
    return last;
}

static void find_feet(void *context, size_t index) {
    const searching *search = context;
    const vao_refiner *refiner = search->refiner;
    const uint32_t triangle = (uint32_t)index;
    footing *last = &search->feet[search->starts[triangle]];
    uint32_t spots = (search->starts[triangle + 1] - search->starts[triangle]) / FEET_A_SPOT;
    const bool is_large = spots > 0 && area_in_scales(refiner, triangle) > VAO_CONTACT_AREA;
    for (uint32_t spot = 0; spot < spots; spot++) {
        const vao_kept_sample *sample = vao_sample_of(refiner, &refiner->shades[triangle], spot);
        if (sample->exposure > VAO_LEAST_EXPOSURE) {
            last = look_round(search, triangle, sample->position, spot,
                              is_large && sample->exposure > 0.5F, last);
        }
    }
    /* The samples may all miss a wall that only cuts off a corner. */
    for (uint32_t corner = 3 * triangle; is_large && corner < 3 * triangle + 3; corner++) {
        const vec3 spot = along(vao_point_after(&refiner->source, corner, 0),
                                vao_toward_far_edge(&refiner->source, corner), CORNER_INSET);
        last = look_round(search, triangle, spot, corner, false, last);
    }
}

static float length_of(const footing *foot) {
    return length(subtract(foot->ends[1], foot->ends[0]));
}

/* Sorts feet by patch, and the longest first. */
static int in_order(const void *first, const void *second) {
    const footing *a = first;
    const footing *b = second;
    if (a->patch != b->patch) {
        return a->patch < b->patch ? -1 : 1;
    }
    int by_length = (length_of(a) < length_of(b)) - (length_of(a) > length_of(b));
    return by_length ? by_length : (a->seen.x > b->seen.x) - (a->seen.x < b->seen.x);
}

/* Lengthens the first foot by the other, if that lies on its line and touches it. */
static bool take_in(footing *foot, const footing *other, float tolerance) {
    const vec3 start = foot->ends[0];
    vec3 direction = unit_or(subtract(foot->ends[1], start), (vec3){0});
    float places[2];
    for (int end = 0; end < 2; end++) {
        vec3 offset = subtract(other->ends[end], start);
        places[end] = dot(offset, direction);
        if (length(along(offset, direction, -places[end])) > tolerance) {
            return false;
        }
    }
    float low = lesser(places[0], places[1]);
    float high = greater(places[0], places[1]);
    if (low > length_of(foot) + 8 * tolerance || high < -8 * tolerance) {
        return false;
    }
    foot->ends[1] = along(start, direction, greater(high, length_of(foot)));
    foot->ends[0] = along(start, direction, lesser(low, 0));
    foot->height = greater(foot->height, other->height);
    bool opposed = dot(foot->front, other->front) < 0 && other->sides != BOTH_SIDES;
    foot->sides |= opposed ? BOTH_SIDES - other->sides : other->sides;
    return true;
}

/* Joins the later feet of the same patch to this one, and marks each by clearing its sides. */
static void join_feet(footing *foot, footing *end, float tolerance) {
    for (bool grew = true; grew;) {
        grew = false;
        for (footing *other = foot + 1; other < end && other->patch == foot->patch; other++) {
            if (other->sides && take_in(foot, other, tolerance)) {
                other->sides = 0;
                grew = true;
            }
        }
    }
}

static vao_contact contact_of(const vao_refiner *refiner, const footing *foot) {
    vao_contact line = {.ends = {foot->ends[0], foot->ends[1]}};
    line.home = vao_step_toward(&refiner->source, foot->home, foot->seen, &line.ends[0]);
    vao_step_toward(&refiner->source, foot->home, foot->seen, &line.ends[1]);
    float scale = vao_scale_at(&refiner->source, foot->home);
    float span = length(subtract(line.ends[1], line.ends[0]));
    line.parting = foot->sides == BOTH_SIDES &&
                   !vao_part_of(&refiner->source, foot->home)->placement->per_vertex;
    /* A parting goes on in the next patch, and would leak through any piece that is left out. */
    line.worth = (line.parting ? length_of(foot) : span) < VAO_SHORTEST_CONTACT * scale
                     ? 0
                     : VAO_CONTACT_WORTH * (line.parting ? VAO_PARTING_WORTH : 1) * span *
                           lesser(foot->height, scale);
    /* A wall right across a triangle is cut before its leak draws vertices that bend the cut. */
    if (line.parting && line.worth > 0 &&
        square(span) > vao_area_of(&refiner->source, foot->home)) {
        line.worth = greater(refiner->errors[foot->home], line.worth);
    }
    return line;
}

static int by_worth(const void *first, const void *second) {
    const vao_contact *a = first;
    const vao_contact *b = second;
    return a->worth != b->worth ? (a->worth < b->worth) - (a->worth > b->worth)
                                : (a->home > b->home) - (a->home < b->home);
}

bool vao_find_contacts(vao_refiner *refiner, vao_contacts *contacts) {
    vao_task *task = refiner->task;
    const uint32_t triangles = refiner->source.triangle_count;
    uint32_t *starts = VAO_ZEROS(task, uint32_t, (size_t)triangles + 1);
    float owed = 0;
    for (uint32_t triangle = 0; starts && triangle < triangles; triangle++) {
        starts[triangle + 1] = starts[triangle] + FEET_A_SPOT * spots_on(refiner, triangle, &owed);
    }
    footing *feet = starts ? VAO_ZEROS(task, footing, starts[triangles]) : NULL;
    if (!feet ||
        !vao_for_each(task, triangles, CHUNK, find_feet, &(searching){refiner, starts, feet})) {
        return false;
    }
    footing *end = feet;
    for (const footing *foot = feet; foot < feet + starts[triangles]; foot++) {
        *end = *foot;
        end += foot->sides != 0;
    }
    qsort(feet, (size_t)(end - feet), sizeof *feet, in_order);
    *contacts = (vao_contacts){VAO_NEW(task, vao_contact, (size_t)(end - feet)), 0};
    for (footing *foot = feet; foot < end && vao_task_continues(task); foot++) {
        if (foot->sides) {
            join_feet(foot, end,
                      VAO_SHORTEST_EDGE / 2 * vao_scale_at(&refiner->source, foot->home));
            contacts->lines[contacts->count] = contact_of(refiner, foot);
            contacts->count += contacts->lines[contacts->count].worth > 0;
        }
    }
    if (contacts->count > 0) {
        qsort(contacts->lines, contacts->count, sizeof(vao_contact), by_worth);
    }
    vao_free(task, feet);
    vao_free(task, starts);
    return vao_task_continues(task);
}
