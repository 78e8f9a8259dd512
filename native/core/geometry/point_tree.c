#include "point_tree.h"

enum { MOST_UNEVEN_DEPTH = 40, BRANCH_POINTS = 1024 };

typedef vao_point_node node;

/* Splits at the middle of the longest side, and returns where the second half begins. */
static uint32_t split(vao_tree_point *points, const node *box, int depth) {
    float longest = largest_coordinate(box->half);
    vec3 axis = box->half.x == longest   ? (vec3){1, 0, 0}
                : box->half.y == longest ? (vec3){0, 1, 0}
                                         : (vec3){0, 0, 1};
    float limit = dot(box->centre, axis);
    uint32_t middle = box->begin;
    for (uint32_t i = box->begin; depth < MOST_UNEVEN_DEPTH && i < box->end; i++) {
        vao_tree_point point = points[i];
        points[i] = points[middle];
        points[middle] = point;
        middle += dot(point.position, axis) < limit;
    }
    return middle == box->begin || middle == box->end ? (box->begin + box->end) / 2 : middle;
}

/* A subtree that is left for another thread, with room for two nodes a point. */
typedef struct {
    uint32_t begin, end, first_node;
    int depth;
} branch;

typedef struct {
    vao_task *task;
    const vao_point_tree *tree;
    uint32_t node_count;
    branch *branches; /* null while a branch is being built */
    size_t branch_count;
} building;

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void add_node(building *build, uint32_t begin, uint32_t end, int depth) {
    if (build->branches && end - begin <= BRANCH_POINTS) {
        build->branches[build->branch_count++] = (branch){begin, end, build->node_count, depth};
        build->node_count += 2 * (end - begin);
        return;
    }
    vao_tree_point *points = build->tree->points;
    vec3 low = points[begin].position;
    vec3 high = low;
    for (uint32_t i = begin; i < end; i++) {
        low = lowest(low, points[i].position);
        high = highest(high, points[i].position);
    }
    node *box = &build->tree->nodes[build->node_count++];
    *box = (node){scaled(add(low, high), 0.5F), scaled(subtract(high, low), 0.5F), begin, end, 0};
    if (vao_has_children(box) && !atomic_load(&build->task->cancelled)) {
        uint32_t middle = split(points, box, depth);
        add_node(build, begin, middle, depth + 1);
        add_node(build, middle, end, depth + 1);
    }
    box->next = build->node_count;
}

static void add_branch(void *context, size_t index) {
    const building *trunk = context;
    const branch *left = &trunk->branches[index];
    building build = {.task = trunk->task, .tree = trunk->tree, .node_count = left->first_node};
    add_node(&build, left->begin, left->end, left->depth);
    /* A node that no search can touch skips the room that the branch has not used. */
    trunk->tree->nodes[build.node_count] =
        (node){.half = {-INFINITY, 0, 0}, .next = left->first_node + 2 * (left->end - left->begin)};
}

bool vao_point_tree_build(vao_task *task, vao_tree_point *points, size_t count,
                          vao_point_tree *tree) {
    size_t most_branches = 1 + count * 2 * (MOST_UNEVEN_DEPTH + 1) / BRANCH_POINTS;
    *tree = (vao_point_tree){points, count, VAO_NEW(task, node, 2 * count + most_branches), 0};
    building trunk = {.task = task, .tree = tree, .branches = VAO_NEW(task, branch, most_branches)};
    if (vao_task_continues(task) && count > 0) {
        add_node(&trunk, 0, (uint32_t)count, 0);
    }
    tree->node_count = trunk.node_count;
    bool built = vao_for_each(task, trunk.branch_count, 1, add_branch, &trunk);
    vao_free(task, trunk.branches);
    return built;
}

void vao_point_tree_free(vao_task *task, vao_point_tree *tree) {
    vao_free(task, tree->points);
    vao_free(task, tree->nodes);
}

static vec3 absolute(vec3 a) {
    return (vec3){fabsf(a.x), fabsf(a.y), fabsf(a.z)};
}

/* By the separating axes of a box and a segment: the box's three, and each crossed with the
 * segment.
 */
static bool touches(const node *box, vec3 middle, vec3 half_span, float radius) {
    vec3 half = add(box->half, (vec3){radius, radius, radius});
    vec3 offset = subtract(middle, box->centre);
    vec3 size = absolute(half_span);
    vec3 gap = subtract(absolute(offset), add(half, size));
    vec3 sideways = absolute(cross(offset, half_span));
    return (gap.x <= 0) & (gap.y <= 0) & (gap.z <= 0) &
           (sideways.x <= half.y * size.z + half.z * size.y) &
           (sideways.y <= half.z * size.x + half.x * size.z) &
           (sideways.z <= half.x * size.y + half.y * size.x);
}

void vao_visit_points_near(const vao_point_tree *tree, vec3 start, vec3 span, float radius,
                           vao_point_visitor *visit, void *context) {
    vec3 half_span = scaled(span, 0.5F);
    vec3 middle = add(start, half_span);
    for (uint32_t index = 0; index < tree->node_count;) {
        const node *box = &tree->nodes[index];
        bool near = touches(box, middle, half_span, radius);
        for (uint32_t i = box->begin; near && !vao_has_children(box) && i < box->end; i++) {
            visit(context, tree->points[i].item, tree->points[i].position);
        }
        index = near ? index + 1 : box->next;
    }
}
