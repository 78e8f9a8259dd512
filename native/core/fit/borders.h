/* Finds the vertices that lie on the edges at which a surface ends, and another may go on.
 *
 * The fit, Add Detail and the ties between results all learn of T-junctions through this search.
 */
#ifndef VAO_BORDERS_H
#define VAO_BORDERS_H

#include "geometry/neighbours.h"
#include "geometry/point_tree.h"

/* How the baked placements meet their own repeats, if they are a tile. */
typedef struct vao_links {
    /* For each axis of the tile, the step to the next repeat in world space, or zeros. */
    double periods[3][3];
} vao_links;

/* Corners and edges are named as in neighbours.h. */
static inline vec3 vao_corner_point(const vao_stage *stage, uint32_t corner) {
    return stage->positions[stage->triangle_vertices[corner / 3].of[corner % 3]];
}

typedef struct {
    vec3 start, span;
    float tolerance; /* A point that is at most this far away lies on the segment. */
} vao_segment;

static inline vao_segment vao_edge_segment(const vao_stage *stage, uint32_t edge, float tolerance) {
    vec3 start = vao_corner_point(stage, vao_next_corner(edge, 1));
    return (vao_segment){start, subtract(vao_corner_point(stage, vao_next_corner(edge, 2)), start),
                         tolerance};
}

/* Where a point's foot lies on the segment's line: 0 at the start, and 1 at the end. */
static inline float vao_fraction_along(const vao_segment *segment, vec3 point) {
    return dot(subtract(point, segment->start), segment->span) / dot(segment->span, segment->span);
}

/* `fraction` is exactly 0 or 1 for a point that is within the tolerance of an end. */
typedef void vao_border_visitor(void *context, uint32_t item, float fraction);

void vao_visit_points_on(const vao_point_tree *tree, const vao_segment *segment,
                         vao_border_visitor *visit, void *context);

/* Builds a tree of the nodes at the ends of the baked edges that are marked in `borders`. `nodes`
 * has a number below `node_count` for each corner. Each item is one corner of its node. */
bool vao_index_borders(vao_task *task, const vao_stage *stage, const uint32_t *nodes,
                       size_t node_count, const bool *borders, vao_point_tree *tree);

#endif
