/* Finds the pieces that touch, and ties them. A kit's pieces meet in a few ways again and again, so
 * each way is examined only once. */
#include "ties.h"

#include "geometry/weld.h"
#include "refine/detail.h"

#include <stdlib.h>

enum {
    REMEMBERED_MEETINGS = 1 << 16,
    /* Scattered props touch in a new way each time, and have no corners in common. So only this
     * many edges are searched freely, and this many more for each triangle. After that, a meeting
     * is examined only if it comes up a second time. */
    FREE_SEARCHES = 1 << 22,
    SEARCHES_A_TRIANGLE = 16,
    /* A terrain's edges are not searched for the corners of each prop on it. */
    MOST_EDGE_RATIO = 16,
    FEW_EDGES = 1024
};

typedef struct {
    vao_sweep_key key;
    vao_box box; /* widened by the tolerance */
    double tolerance;
    uint32_t original;
} member;

typedef struct {
    uint32_t key;
    bool examined;
} meeting;

typedef struct {
    vao_task *task;
    const vao_ties *ties;
    const vao_layout *layout;
    vao_rim *rims; /* for each mesh, and then for each refined placement; built when needed */
    meeting *meetings;
    double searches_left;
} sweeping;

static member member_of(const vao_layout *layout, uint32_t placement, uint32_t original) {
    member entry = {
        .key.placement = placement, .box = layout->boxes[placement], .original = original};
    double coordinate = 0;
    for (int number = 0; number < 6; number++) {
        coordinate = fmax(coordinate, fabs(entry.box.ends[number / 3][number % 3]));
    }
    /* Callers keep their transforms in single precision. */
    double diagonal = vao_box_diagonal(&entry.box);
    entry.tolerance = fmin(fmax(1e-4 * diagonal, 3e-7 * coordinate), 1e-3 * diagonal);
    for (int axis = 0; axis < 3; axis++) {
        entry.box.ends[0][axis] -= entry.tolerance;
        entry.box.ends[1][axis] += entry.tolerance;
    }
    return entry;
}

static bool overlap(const vao_box *a, const vao_box *b) {
    bool overlaps = true;
    for (int axis = 0; axis < 3; axis++) {
        overlaps &= (a->ends[0][axis] <= b->ends[1][axis]) & (b->ends[0][axis] <= a->ends[1][axis]);
    }
    return overlaps;
}

/* Two objects with separate results are fitted together and need no tie, unless one of them is a
 * repeat, or has gained vertices beside a pinned one. */
static bool needs_tie(const sweeping *sweep, const member *a, const member *b) {
    const vao_results *results = sweep->ties->results;
    const vao_placement *first = &sweep->layout->placements[a->original];
    const vao_placement *second = &sweep->layout->placements[b->original];
    int repeats = (a->key.placement != a->original) + (b->key.placement != b->original);
    bool apart = vao_sees_scene_apart(first) || vao_sees_scene_apart(second);
    if (repeats > 0) {
        return repeats == 1 && (!apart || a->original == b->original);
    }
    bool shared = vao_is_shared(results, a->original) || vao_is_shared(results, b->original);
    return !apart && ((shared && results->common) || (first->detail && vao_pinned_result(second)) ||
                      (second->detail && vao_pinned_result(first)));
}

static vao_piece piece_of(sweeping *sweep, const member *entry) {
    const vao_placement *placement = &sweep->layout->placements[entry->key.placement];
    const vao_detail *detail = placement->detail;
    const bool refined = detail && detail->triangle_count > 0;
    vao_rim *rim = &sweep->rims[refined ? sweep->layout->scene.mesh_count + entry->original
                                        : (size_t)(placement->mesh - sweep->layout->meshes)];
    if (!rim->mesh) {
        vao_mesh *mesh = VAO_NEW(sweep->task, vao_mesh, 1);
        const uint32_t *sites = refined ? NULL : vao_shape_of(sweep->layout, placement)->sites;
        if (mesh && vao_refine_mesh(sweep->task, placement->mesh, detail, mesh) &&
            vao_rim_build(sweep->task, mesh, sites, rim)) {
            sweep->searches_left += SEARCHES_A_TRIANGLE * (double)mesh->triangle_count;
        }
    }
    return (vao_piece){placement, sweep->ties->results->primaries[entry->original], rim};
}

static uint32_t rounded(double number) {
    return (uint32_t)(int64_t)fmax(fmin(floor(number + 0.37), 1e18), -1e18);
}

static bool is_due(sweeping *sweep, const vao_piece *piece, const vao_piece *other,
                   const vao_transform *to_other, double tolerance) {
    uint32_t key = mix_bits(
        mix_bits(piece->primary, other->primary),
        mix_bits((uint32_t)(piece->rim - sweep->rims), (uint32_t)(other->rim - sweep->rims)));
    for (int number = 0; number < 12; number++) {
        /* Shifts are rounded to a power of two, since the tolerance itself differs from place to
         * place. */
        double step = number % 4 == 3 ? ldexp(1, ilogb(tolerance)) : 1e-4;
        key = mix_bits(key, rounded(to_other->rows[number / 4][number % 4] / step));
    }
    meeting *known = &sweep->meetings[mix_bits(key, 0) % REMEMBERED_MEETINGS];
    bool due = known->key == key ? !known->examined : sweep->searches_left > 0;
    *known = (meeting){key, due || known->key == key};
    return due;
}

static void examine(sweeping *sweep, const vao_piece *piece, const vao_piece *other,
                    double tolerance) {
    size_t edges = piece->rim->edge_count;
    vao_transform to_other;
    if (edges > MOST_EDGE_RATIO * other->rim->edge_count + FEW_EDGES ||
        !vao_relative_transform(other->placement->matrix, piece->placement->matrix, &to_other)) {
        return;
    }
    double scale = 0;
    for (int axis = 0; axis < 3; axis++) {
        scale = fmax(scale, vao_axis_length(other->placement->matrix, axis));
    }
    tolerance /= scale;
    if (tolerance > 0 && is_due(sweep, piece, other, &to_other, tolerance)) {
        sweep->searches_left -= (double)edges;
        vao_tie_edges(sweep->ties, piece, other, &to_other, (float)tolerance);
    }
}

static void sweep_members(sweeping *sweep, const member *members, size_t count, int axis) {
    for (const member *a = members; a < members + count; a++) {
        for (const member *b = a + 1; b < members + count && b->key.low <= a->box.ends[1][axis];
             b++) {
            if (overlap(&a->box, &b->box) && needs_tie(sweep, a, b)) {
                vao_piece pieces[2] = {piece_of(sweep, a), piece_of(sweep, b)};
                if (!vao_task_continues(sweep->task)) {
                    return;
                }
                examine(sweep, &pieces[0], &pieces[1], fmin(a->tolerance, b->tolerance));
                examine(sweep, &pieces[1], &pieces[0], fmin(a->tolerance, b->tolerance));
            }
        }
    }
}

bool vao_tie_meetings(vao_task *task, const vao_ties *ties, const vao_layout *layout,
                      const uint32_t *originals) {
    member *members = VAO_NEW(task, member, layout->scene.placement_count);
    sweeping sweep = {
        task,
        ties,
        layout,
        VAO_ZEROS(task, vao_rim, layout->scene.mesh_count + ties->results->scene->placement_count),
        VAO_ZEROS(task, meeting, REMEMBERED_MEETINGS),
        FREE_SEARCHES};
    if (!vao_task_continues(task)) {
        return false;
    }
    vao_box all = vao_baked_box(layout);
    int axis = vao_longest_axis(&all);
    size_t count = 0;
    for (uint32_t i = 0; i < layout->scene.placement_count; i++) {
        uint32_t original = originals ? originals[i] : i;
        if (layout->placements[original].baked && !vao_box_is_empty(&layout->boxes[i])) {
            members[count] = member_of(layout, i, original);
            members[count].key.low = members[count].box.ends[0][axis];
            count += overlap(&members[count].box, &all);
        }
    }
    qsort(members, count, sizeof *members, vao_by_low);
    sweep_members(&sweep, members, count, axis);
    return vao_task_lap(task, VAO_STEP_WELD);
}
