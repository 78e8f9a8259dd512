/* A tree of boxes over points, to find those that lie near a line segment. */
#ifndef VAO_POINT_TREE_H
#define VAO_POINT_TREE_H

#include "base/task.h"
#include "base/vector.h"

typedef struct {
    vec3 position;
    uint32_t item; /* the caller's number for it */
} vao_tree_point;

typedef struct {
    vao_tree_point *points;
    size_t count;
    struct vao_point_node *nodes;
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
