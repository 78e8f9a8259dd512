/* Puts edges along a contact, from one vertex to the next. A cut that would make a needle stops
 * there, and is tried again once the triangles round it are smaller. A parting cannot wait,
 * since the vertices that its leak draws would block it for good, so it mends its needles. */
#include "attempts.h"
#include "contacts.h"
#include "parting.h"

enum { MOST_TRIES = 8, MOST_STEPS = 4096, USUAL_TRIANGLES = 6 };

typedef struct {
    vao_refiner *refiner;
    const vao_contact *line;
    uint32_t patch;
    float snap;        /* a vertex or an edge this near the line is on it */
    vao_shapes shapes; /* that a new vertex may make */
} cutting;

static uint32_t add_site(const cutting *cut, vao_edit edit) {
    uint32_t site = cut->refiner->mesh.site_count;
    if (vao_try_edit(cut->refiner, edit, cut->shapes)) {
        return site;
    }
    if (!cut->line->parting) {
        return VAO_NONE;
    }
    vao_change room[VAO_MOST_UNDONE];
    vao_begin_attempt(cut->refiner, room);
    return vao_end_attempt(cut->refiner, vao_try_edit(cut->refiner, edit, VAO_THIN_SHAPES))
               ? site
               : VAO_NONE;
}

/* Finds the triangle at a point by walking to it from a corner of the contact's source triangle. */
static uint32_t triangle_at(const cutting *cut, vec3 point) {
    const vao_triangulation *mesh = &cut->refiner->mesh;
    for (int k = 0; k < 3; k++) {
        uint32_t site = cut->refiner->source.triangles[cut->line->home].corners[k].site;
        VAO_EACH_CORNER_AT (corner, mesh, site) {
            vec3 points[3];
            vao_points_of(mesh, corner / 3, points);
            uint32_t found = mesh->triangles[corner / 3].patch == cut->patch
                                 ? vao_step_to(mesh, corner / 3, vao_middle_of(points), point)
                                 : VAO_NONE;
            if (found != VAO_NONE) {
                return found;
            }
        }
    }
    return VAO_NONE;
}

/* Returns the site at a point of a triangle, and adds one if there is none yet. It may be
 * VAO_NONE. */
static uint32_t site_at(const cutting *cut, uint32_t triangle, vec3 point) {
    const vao_triangulation *mesh = &cut->refiner->mesh;
    uint32_t nearest = 0;
    float least = INFINITY;
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        const vao_segment side = vao_segment_of(mesh, edge);
        float distance = length(cross(subtract(point, side.start), side.span)) / length(side.span);
        if (length(subtract(point, side.start)) <= 2 * cut->snap) {
            return vao_site_after(mesh, edge, 1);
        }
        nearest = distance < least ? edge : nearest;
        least = lesser(distance, least);
    }
    vao_edit edit = {least <= cut->snap ? VAO_SPLIT : VAO_INSERT, nearest, 0, point};
    return add_site(cut, edit);
}

static void mark_edge(const cutting *cut, uint32_t from, uint32_t to) {
    const vao_triangulation *mesh = &cut->refiner->mesh;
    uint32_t edges[2];
    if (vao_edges_between(mesh, from, to, edges, 2) == 2 &&
        *vao_edge_at(mesh, edges[0]) == VAO_FREE_EDGE) {
        *vao_edge_at(mesh, edges[0]) = *vao_edge_at(mesh, edges[1]) =
            cut->line->parting ? VAO_PARTING_EDGE : VAO_CONTACT_EDGE;
        if (cut->line->parting) {
            vao_part_corners(cut->refiner, from);
            vao_part_corners(cut->refiner, to);
        }
    }
}

/* An added vertex may lie so near the line that no cut can pass it. This moves it onto the line. */
static bool pull_onto_line(const cutting *cut, uint32_t corner, vec3 left) {
    const vao_triangulation *mesh = &cut->refiner->mesh;
    vec3 point = vao_point_after(mesh, corner, 0);
    point = along(point, left, dot(subtract(cut->line->ends[1], point), left));
    return vao_leeway_of(mesh, vao_site_after(mesh, corner, 0)).freedom == VAO_ROAMS &&
           vao_try_edit(cut->refiner, (vao_edit){VAO_MOVE, corner, 0, point}, VAO_SOUND_SHAPES);
}

/* Takes one step toward the line's far end, and returns the next site. After a flip or a move that
 * is the same site again. It is VAO_NONE if the cut is stuck. */
static uint32_t advance(const cutting *cut, uint32_t site, bool may_flip) {
    const vao_triangulation *mesh = &cut->refiner->mesh;
    const vec3 goal = cut->line->ends[1];
    const vec3 direction = unit_or(subtract(goal, cut->line->ends[0]), (vec3){0});
    const vec3 left = cross(mesh->source[cut->patch].normal, direction);
    uint32_t facing = VAO_NONE;
    float sides[3];
    float fraction = 0;
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        for (uint32_t steps = 1; steps < 3 && mesh->triangles[corner / 3].patch == cut->patch;
             steps++) {
            vec3 far = vao_point_after(mesh, corner, steps);
            sides[steps] = dot(subtract(far, goal), left);
            if (fabsf(sides[steps]) <= cut->snap &&
                dot(subtract(far, goal), direction) <= 2 * cut->snap &&
                dot(subtract(far, vao_point_after(mesh, corner, 0)), direction) > 0) {
                return vao_site_after(mesh, corner, steps);
            }
            if (steps == 2 && sides[1] < 0 && sides[2] >= 0) {
                facing = corner;
                fraction = sides[1] / (sides[1] - sides[2]);
            }
        }
    }
    if (facing == VAO_NONE) {
        return VAO_NONE;
    }
    const vao_segment far_edge = vao_segment_of(mesh, facing);
    vec3 crossing = along(far_edge.start, far_edge.span, fraction);
    if (dot(subtract(goal, crossing), direction) < cut->snap) {
        return site_at(cut, facing / 3, goal);
    }
    if (may_flip && vao_try_edit(cut->refiner, (vao_edit){.action = VAO_FLIP, .corner = facing},
                                 VAO_SOUND_SHAPES)) {
        return site;
    }
    uint32_t added = add_site(cut, (vao_edit){VAO_SPLIT, facing, 0, crossing});
    return added == VAO_NONE && may_flip &&
                   pull_onto_line(cut, vao_next_corner(facing, fraction < 0.5F ? 1 : 2), left)
               ? site
               : added;
}

/* Returns whether it got to the far end. */
static bool cut_along(vao_refiner *refiner, const vao_contact *line, vao_shapes shapes) {
    const vao_triangulation *mesh = &refiner->mesh;
    const cutting cut = {refiner, line, refiner->source.triangles[line->home].patch,
                         VAO_SHORTEST_EDGE * vao_scale_at(&refiner->source, line->home), shapes};
    uint32_t triangle = triangle_at(&cut, line->ends[0]);
    uint32_t site = triangle == VAO_NONE ? VAO_NONE : site_at(&cut, triangle, line->ends[0]);
    for (int step = 0, flips = 0; site != VAO_NONE && step < MOST_STEPS; step++) {
        vec3 here = vao_site_point(mesh, site);
        if (length(subtract(here, line->ends[1])) <= 3 * cut.snap) {
            return true;
        }
        uint32_t next = advance(&cut, site, flips < VAO_MOST_CHANGED);
        if (next != VAO_NONE && !vao_edges_between(mesh, site, next, NULL, 0)) {
            next = site; /* Mending has changed the way there. */
        }
        flips = next == site ? flips + 1 : 0;
        if (next != site && next != VAO_NONE) {
            mark_edge(&cut, site, next);
        }
        site = next;
    }
    return false;
}

bool vao_cut_contacts(vao_refiner *refiner, const vao_contacts *contacts) {
    refiner->pass++;
    for (vao_contact *line = contacts->lines;
         line < contacts->lines + contacts->count &&
         line->worth >= USUAL_TRIANGLES * refiner->price && refiner->spare >= USUAL_TRIANGLES &&
         vao_task_continues(refiner->task);
         line++) {
        float price = vao_price_in(refiner, vao_part_of(&refiner->source, line->home));
        if (!line->is_cut && line->tries < MOST_TRIES && line->worth >= USUAL_TRIANGLES * price) {
            line->is_cut = cut_along(refiner, line, VAO_SOUND_SHAPES);
            line->tries++;
        }
    }
    return vao_task_continues(refiner->task);
}

bool vao_finish_partings(vao_refiner *refiner, const vao_contacts *contacts) {
    for (const vao_contact *line = contacts->lines; line < contacts->lines + contacts->count;
         line++) {
        if (line->parting && line->tries > 0 && !line->is_cut &&
            vao_task_continues(refiner->task)) {
            cut_along(refiner, line, VAO_ANY_SHAPES);
        }
    }
    return vao_task_continues(refiner->task);
}
