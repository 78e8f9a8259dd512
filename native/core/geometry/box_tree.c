/* Finds what is within reach of boxes, through a tree of their centres whose nodes hold sums. */
#include "check.h"
#include "mesh.h"
#include "point_tree.h"

typedef struct {
    vao_box outer; /* a box round a node's boxes */
    vao_box inner; /* their highest low ends and lowest high ends: none is farther than this */
    uint64_t sum;
} summary;

typedef struct {
    vao_box box;
    uint64_t term;
} item;

typedef struct {
    vao_point_tree centres;
    item *items;        /* in the order of the centres */
    summary *summaries; /* one for each node */
} tree;

static summary summarise(const tree *sorted, const vao_point_node *node) {
    summary sums = {
        vao_empty_box(), {{{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}}}, 0};
    for (uint32_t i = node->begin; i < node->end; i++) {
        const vao_box *box = &sorted->items[i].box;
        vao_box_include(&sums.outer, box);
        for (int axis = 0; axis < 3; axis++) {
            sums.inner.ends[0][axis] = fmax(sums.inner.ends[0][axis], box->ends[0][axis]);
            sums.inner.ends[1][axis] = fmin(sums.inner.ends[1][axis], box->ends[1][axis]);
        }
        sums.sum += sorted->items[i].term;
    }
    return sums;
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

static uint64_t sum_near(const tree *sorted, const vao_box *query, double distance) {
    uint64_t sum = 0;
    for (uint32_t index = 0; index < sorted->centres.node_count;) {
        const vao_point_node *node = &sorted->centres.nodes[index];
        const summary *sums = &sorted->summaries[index];
        bool some = is_within(&sums->outer, query, distance);
        if (some && is_within(&sums->inner, query, distance)) {
            sum += sums->sum;
        } else if (some && vao_has_children(node)) {
            index++;
            continue;
        } else if (some) {
            for (uint32_t i = node->begin; i < node->end; i++) {
                sum +=
                    is_within(&sorted->items[i].box, query, distance) ? sorted->items[i].term : 0;
            }
        }
        index = node->next;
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

/* The centres only order the tree, so single precision will do. */
static vec3 centre_of(const vao_box *box) {
    float centre[3];
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] =
            (float)fmin(fmax((box->ends[0][axis] + box->ends[1][axis]) / 2, -1e37), 1e37);
    }
    return vao_vector_at(centre, 0);
}

/* With no terms, each box counts as 1. */
static bool build_tree(vao_task *task, const double *boxes, const uint64_t *terms, size_t count,
                       tree *sorted) {
    const vao_box *given = (const vao_box *)boxes;
    sorted->items = VAO_NEW(task, item, count);
    vao_tree_point *points = VAO_NEW(task, vao_tree_point, count);
    for (size_t i = 0; points && i < count; i++) {
        points[i] = (vao_tree_point){centre_of(&given[i]), (uint32_t)i};
    }
    if (!are_finite(task, boxes, count) ||
        !vao_point_tree_build(task, points, count, &sorted->centres)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        sorted->items[i] = (item){given[points[i].item], terms ? terms[points[i].item] : 1};
    }
    sorted->summaries = VAO_NEW(task, summary, sorted->centres.node_count);
    for (uint32_t index = 0; sorted->summaries && index < sorted->centres.node_count;) {
        const vao_point_node *node = &sorted->centres.nodes[index];
        sorted->summaries[index] = summarise(sorted, node);
        index = vao_has_children(node) ? index + 1 : node->next;
    }
    return vao_task_continues(task);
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
            sums[i] = sum_near(&sorted, (const vao_box *)queries + i, distances[i]);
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
