#include "groups.h"

#include <stdlib.h>

/* Across a gap of this many times its size, a group would lose too many bits of precision. */
#define WIDE_GAP 256

/* A batch is large enough to keep many threads busy. A placement counts as some triangles more,
 * since even the simplest one is sampled well. */
enum { MOST_DEPTH = 8, BATCH_TRIANGLES = 400000, PLACEMENT_TRIANGLES = 64 };

typedef struct {
    const vao_layout *layout;
    vao_sweep_key *members;
    double *diagonals; /* for each member, the diagonal of the box round it and all after it */
    uint32_t *starts;
    size_t count;
} splitting;

static void sort_along(const splitting *split, uint32_t begin, uint32_t end, int axis) {
    for (vao_sweep_key *key = split->members + begin; key < split->members + end; key++) {
        key->low = split->layout->boxes[key->placement].ends[0][axis];
    }
    qsort(split->members + begin, end - begin, sizeof(vao_sweep_key), vao_by_low);
}

/* Sorts the members along an axis. Returns the first past a wide gap, or `end` if there is none. */
static uint32_t find_gap(const splitting *split, uint32_t begin, uint32_t end, int axis) {
    const vao_box *boxes = split->layout->boxes;
    const vao_sweep_key *members = split->members;
    sort_along(split, begin, end, axis);
    vao_box side = vao_empty_box();
    for (uint32_t i = end; i > begin; i--) {
        vao_box_include(&side, &boxes[members[i - 1].placement]);
        split->diagonals[i - 1] = vao_box_diagonal(&side);
    }
    side = boxes[members[begin].placement];
    for (uint32_t i = begin + 1; i < end && members[i].low < INFINITY; i++) {
        double gap = members[i].low - side.ends[1][axis];
        double least = fmin(vao_box_diagonal(&side), split->diagonals[i]);
        if (gap > WIDE_GAP * least && least > 0) {
            return i;
        }
        vao_box_include(&side, &boxes[members[i].placement]);
    }
    return end;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void add_groups(splitting *split, uint32_t begin, uint32_t end, int depth) {
    for (int axis = 0; axis < 3 && depth < MOST_DEPTH && end - begin > 1; axis++) {
        uint32_t middle = find_gap(split, begin, end, axis);
        if (middle < end) {
            add_groups(split, begin, middle, depth + 1);
            add_groups(split, middle, end, depth + 1);
            return;
        }
    }
    split->starts[++split->count] = end;
}

bool vao_group_nearby(vao_task *task, const vao_layout *layout, vao_groups *groups, size_t *count) {
    size_t placements = layout->scene.placement_count;
    *groups = (vao_groups){VAO_ZEROS(task, uint32_t, placements + 2),
                           VAO_NEW(task, uint32_t, placements)};
    splitting split = {layout, VAO_NEW(task, vao_sweep_key, placements),
                       VAO_NEW(task, double, placements), groups->starts, 0};
    if (!vao_task_continues(task)) {
        return false;
    }
    uint32_t baked = 0;
    for (uint32_t i = 0; i < placements; i++) {
        if (layout->placements[i].baked) {
            split.members[baked++].placement = i;
        }
    }
    add_groups(&split, 0, baked, 0);
    for (uint32_t i = 0; i < baked; i++) {
        groups->members[i] = split.members[i].placement;
    }
    *count = split.count;
    return true;
}

static bool fit_one_batch(const splitting *split, uint32_t begin, uint32_t end) {
    size_t triangles = 0;
    for (const vao_sweep_key *key = split->members + begin; key < split->members + end; key++) {
        triangles +=
            split->layout->placements[key->placement].mesh->triangle_count + PLACEMENT_TRIANGLES;
    }
    return end - begin < 2 || triangles <= BATCH_TRIANGLES;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the members */
static void add_batches(splitting *split, uint32_t begin, uint32_t end) {
    if (fit_one_batch(split, begin, end)) {
        split->starts[++split->count] = end;
        return;
    }
    vao_box box = vao_empty_box();
    for (uint32_t i = begin; i < end; i++) {
        vao_box_include(&box, &split->layout->boxes[split->members[i].placement]);
    }
    sort_along(split, begin, end, vao_longest_axis(&box));
    add_batches(split, begin, begin + (end - begin) / 2);
    add_batches(split, begin + (end - begin) / 2, end);
}

size_t vao_split_batches(vao_task *task, const vao_layout *layout, const bool *apart,
                         uint32_t *members, uint32_t count, uint32_t *starts) {
    splitting split = {layout, VAO_NEW(task, vao_sweep_key, count), .starts = starts};
    if (!split.members) {
        return 0;
    }
    uint32_t together = 0;
    for (uint32_t i = 0, last = count; i < count; i++) {
        split.members[apart[members[i]] ? --last : together++].placement = members[i];
    }
    starts[0] = 0;
    together = fit_one_batch(&split, 0, count) ? count : together;
    if (together > 0 || count == 0) {
        starts[++split.count] = together;
    }
    if (together < count) {
        add_batches(&split, together, count);
    }
    for (uint32_t i = 0; i < count; i++) {
        members[i] = split.members[i].placement;
    }
    vao_free(task, split.members);
    return split.count;
}
