/* A tree of boxes over points. It finds those near a line segment, and box_tree.c builds on it. */
#ifndef VAO_POINT_TREE_H
#define VAO_POINT_TREE_H

#include "base/task.h"
#include "base/vector.h"

typedef struct {
    vec3 position;
    uint32_t item; /* the caller's number for it */
} vao_tree_point;

/* Nodes are stored depth first, so a node's first child follows it. A node with no points only
 * skips room that is not used. */
typedef struct {
    vec3 centre, half;
    uint32_t begin, end; /* the range of its points */
    uint32_t next;       /* the first node that is not below it */
} vao_point_node;

static inline bool vao_has_children(const vao_point_node *node) {
    enum { LEAF_POINTS = 8 };
    return node->end - node->begin > LEAF_POINTS;
}

typedef struct {
    vao_tree_point *points;
    size_t count;
    vao_point_node *nodes;
    uint32_t node_count;
} vao_point_tree;

/* Takes over the points, which come from `vao_allocate`, and reorders them. */
bool vao_point_tree_build(vao_task *task, vao_tree_point *points, size_t count,
                          vao_point_tree *tree);
void vao_point_tree_free(vao_task *task, vao_point_tree *tree);

typedef void vao_point_visitor(void *context, uint32_t item, vec3 position);

/* Visits all points within `radius` of the segment from `start` along `span`, and some others. */
void vao_visit_points_near(const vao_point_tree *tree, vec3 start, vec3 span, float radius,
                           vao_point_visitor *visit, void *context);

#endif
