#include "attempts.h"

void vao_begin_attempt(vao_refiner *refiner, vao_change *room) {
    refiner->undoing = room;
}

static uint32_t longest_edge_of(const vao_triangulation *mesh, uint32_t triangle) {
    vec3 points[3];
    float squares[3];
    vao_points_of(mesh, triangle, points);
    vao_squared_edges(points, squares);
    uint32_t longest = squares[1] > squares[0] ? 1 : 0;
    return 3 * triangle + (squares[2] > squares[longest] ? 2 : longest);
}

static bool is_needle(const vao_triangulation *mesh, uint32_t triangle) {
    vec3 points[3];
    vao_points_of(mesh, triangle, points);
    return !vao_is_gone(mesh, triangle) && vao_is_needle(mesh, &mesh->triangles[triangle], points);
}

/* Returns a needle that the attempt has made, or VAO_NONE. */
static uint32_t find_needle(const vao_refiner *refiner) {
    for (uint32_t i = refiner->undo_count; i-- > 0;) {
        for (uint32_t j = 0; j < refiner->undoing[i].old_count; j++) {
            if (is_needle(&refiner->mesh, refiner->undoing[i].old[j])) {
                return refiner->undoing[i].old[j];
            }
        }
    }
    return VAO_NONE;
}

/* A sound flip leaves no triangle thinner than it found one. */
static bool flip_if_fatter(vao_refiner *refiner, uint32_t triangle) {
    const uint32_t longest = longest_edge_of(&refiner->mesh, triangle);
    for (uint32_t steps = 0; steps < 3; steps++) {
        const vao_edit edit = {.action = VAO_FLIP, .corner = vao_next_corner(longest, steps)};
        vao_change change;
        if (vao_plan(&refiner->mesh, &edit, VAO_SOUND_SHAPES, &change) &&
            vao_fits_budget(refiner, &change) &&
            vao_added_thinness(&refiner->mesh, &change) < -0.01F) {
            return vao_apply(refiner, &change);
        }
    }
    return false;
}

/* An obtuse triangle is split under its apex, which gives two fatter ones. Any other is halved. */
static bool split_longest_edge(vao_refiner *refiner, uint32_t triangle) {
    const vao_triangulation *mesh = &refiner->mesh;
    const uint32_t edge = longest_edge_of(mesh, triangle);
    const vao_segment side = vao_segment_of(mesh, edge);
    float fraction = vao_fraction_along(&side, vao_point_after(mesh, edge, 0));
    fraction = fabsf(fraction - 0.5F) < 0.35F ? fraction : 0.5F;
    vao_edit edit = {VAO_SPLIT, edge, 0, along(side.start, side.span, fraction)};
    return vao_try_edit(refiner, edit, VAO_THIN_SHAPES);
}

bool vao_end_attempt(vao_refiner *refiner, bool complete) {
    for (uint32_t needle = 0; complete && (needle = find_needle(refiner)) != VAO_NONE;) {
        complete = flip_if_fatter(refiner, needle) || split_longest_edge(refiner, needle);
    }
    const vao_change *inverses = refiner->undoing;
    uint32_t count = refiner->undo_count;
    refiner->undoing = NULL;
    refiner->undo_count = 0;
    while (!complete && count > 0 && vao_apply(refiner, &inverses[count - 1])) {
        count--;
    }
    return complete;
}
