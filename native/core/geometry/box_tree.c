/* Finds what is within reach of boxes, through a tree whose nodes hold partial sums. */
#include "base/task.h"
#include "base/transform.h"
#include "check.h"
#include "mesh.h"

enum { LEAF_SIZE = 4, MOST_UNEVEN_DEPTH = 48 };

typedef struct {
    vao_box box;
    uint64_t term;
} item;

/* The first child follows its parent. */
typedef struct {
    vao_box outer; /* a box round its items */
    vao_box inner; /* their highest low ends and lowest high ends: none is farther than this */
    uint64_t sum;
    size_t begin, end; /* the range of its items */
    size_t next;       /* the node after all below it */
} node;

typedef struct {
    item *items;
    node *nodes;
    size_t node_count;
} tree;

static double centre(const item *of, int axis) {
    return (of->box.ends[0][axis] + of->box.ends[1][axis]) / 2;
}

/* Parts the items at the middle of their centres' longest extent, and returns the border. */
static size_t partition(item *items, size_t begin, size_t end) {
    int axis = 0;
    double longest = 0;
    double middle = 0;
    for (int tried = 0; tried < 3; tried++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = begin; i < end; i++) {
            low = fmin(low, centre(&items[i], tried));
            high = fmax(high, centre(&items[i], tried));
        }
        if (high - low > longest) {
            axis = tried;
            longest = high - low;
            middle = (low + high) / 2;
        }
    }
    size_t border = begin;
    for (size_t i = begin; i < end; i++) {
        if (centre(&items[i], axis) < middle) {
            item lower = items[i];
            items[i] = items[border];
            items[border++] = lower;
        }
    }
    return border;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void add_node(tree *boxes, size_t begin, size_t end, int depth) {
    node *added = &boxes->nodes[boxes->node_count++];
    *added = (node){boxes->items[begin].box, boxes->items[begin].box, 0, begin, end, 0};
    for (const item *each = boxes->items + begin; each < boxes->items + end; each++) {
        vao_box_include(&added->outer, &each->box);
        for (int axis = 0; axis < 3; axis++) {
            added->inner.ends[0][axis] = fmax(added->inner.ends[0][axis], each->box.ends[0][axis]);
            added->inner.ends[1][axis] = fmin(added->inner.ends[1][axis], each->box.ends[1][axis]);
        }
        added->sum += each->term;
    }
    if (end - begin > LEAF_SIZE) {
        size_t border = depth < MOST_UNEVEN_DEPTH ? partition(boxes->items, begin, end) : begin;
        border = begin < border && border < end ? border : (begin + end) / 2;
        add_node(boxes, begin, border, depth + 1);
        add_node(boxes, border, end, depth + 1);
    }
    added->next = boxes->node_count;
}

static bool is_within(const vao_box *box, const vao_box *query, double distance) {
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double above = box->ends[0][axis] - query->ends[1][axis];
        double below = query->ends[0][axis] - box->ends[1][axis];
        double gap = above > below ? above : below;
        squared += gap > 0 ? gap * gap : 0;
    }
    return squared <= distance * distance;
}

static uint64_t sum_near(const tree *boxes, const vao_box *query, double distance) {
    uint64_t sum = 0;
    for (size_t index = 0; index < boxes->node_count;) {
        const node *at = &boxes->nodes[index];
        bool some = is_within(&at->outer, query, distance);
        if (some && is_within(&at->inner, query, distance)) {
            sum += at->sum;
        } else if (some && at->next > index + 1) {
            index++;
            continue;
        } else if (some) {
            for (const item *each = boxes->items + at->begin; each < boxes->items + at->end;
                 each++) {
                sum += is_within(&each->box, query, distance) ? each->term : 0;
            }
        }
        index = at->next;
    }
    return sum;
}

static bool are_finite(vao_task *task, const double *boxes, size_t count) {
    for (size_t i = 0; i < 6 * count; i++) {
        if (!isfinite(boxes[i])) {
            return vao_fail(&task->outcome, VAO_INVALID, "box %zu is not finite", i / 6);
        }
    }
    return true;
}

/* With no terms, each box counts as 1. */
static bool build_tree(vao_task *task, const double *boxes, const uint64_t *terms, size_t count,
                       tree *sorted) {
    *sorted = (tree){VAO_NEW(task, item, count), VAO_NEW(task, node, 2 * count), 0};
    if (!vao_task_continues(task) || !are_finite(task, boxes, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(&sorted->items[i].box, &boxes[6 * i], sizeof(vao_box));
        sorted->items[i].term = terms ? terms[i] : 1;
    }
    if (count > 0) {
        add_node(sorted, 0, count, 0);
    }
    return true;
}

vao_outcome vao_sum_within_reach(const double *boxes, const uint64_t *terms, size_t box_count,
                                 const double *queries, const double *distances, size_t query_count,
                                 uint64_t *sums) {
    vao_task task;
    vao_task_open(&task, 1, (vao_allocator){0});
    tree sorted;
    if (build_tree(&task, boxes, terms, box_count, &sorted) &&
        are_finite(&task, queries, query_count)) {
        for (size_t i = 0; i < query_count; i++) {
            vao_box query;
            memcpy(&query, &queries[6 * i], sizeof query);
            sums[i] = sum_near(&sorted, &query, distances[i]);
        }
    }
    vao_task_close(&task);
    return task.outcome;
}

vao_outcome vao_find_near_triangles(const vao_mesh *mesh, const double matrix[3][4],
                                    const double *boxes, size_t box_count, double distance,
                                    bool *near_flags) {
    vao_task task;
    vao_task_open(&task, 1, (vao_allocator){0});
    tree sorted;
    if (vao_check_mesh(mesh, &task.outcome) && build_tree(&task, boxes, NULL, box_count, &sorted)) {
        for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
            vao_box box = vao_empty_box();
            for (size_t k = 0; k < 3; k++) {
                double point[3];
                vao_place_point(matrix, vao_mesh_point(mesh, triangle, k), point);
                vao_box_include_point(&box, point);
            }
            near_flags[triangle] = sum_near(&sorted, &box, distance) > 0;
        }
    }
    vao_task_close(&task);
    return task.outcome;
}
