/* Finds the vertices that lie on the edges at which a surface ends, and another may go on.
 *
 * The fit, Add Detail and the ties between results all learn of T-junctions through this search.
 */
#ifndef VAO_BORDERS_H
#define VAO_BORDERS_H

#include "geometry/neighbours.h"
#include "geometry/point_tree.h"

/* A tile's opposite borders meet if a repeat brings them within this fraction of its diagonal. */
#define VAO_TILE_TOLERANCE 1e-4F

/* If the baked placements are a tile, these are the steps to the repeats that it may touch. */
typedef struct vao_links {
    double shifts[26][3]; /* in world space */
    size_t shift_count;
} vao_links;

/* Corners and edges are named as in neighbours.h. */
static inline vec3 vao_corner_point(const vao_stage *stage, uint32_t corner) {
    return stage->positions[stage->triangle_vertices[corner / 3].of[corner % 3]];
}

typedef struct {
    vec3 start, span;
    float tolerance; /* how far off a point may be and still lie on it */
} vao_segment;

/* Copy 0 of a stage is the stage itself. The others are the repeats that it may touch. */
static inline size_t vao_copy_count(const vao_stage *stage) {
    return stage->links ? 1 + stage->links->shift_count : 1;
}

/* Returns where an edge lies in one of those copies, with a tolerance of 0. */
vao_segment vao_edge_segment(const vao_stage *stage, uint32_t edge, size_t copy);

/* Returns where a point's foot lies on the segment's line, from 0 at the start to 1 at the end. */
static inline float vao_fraction_along(const vao_segment *segment, vec3 point) {
    return dot(subtract(point, segment->start), segment->span) / dot(segment->span, segment->span);
}

/* `fraction` is exactly 0 or 1 for a point that is within the tolerance of an end. */
typedef void vao_border_visitor(void *context, uint32_t item, float fraction);

void vao_visit_points_on(const vao_point_tree *tree, const vao_segment *segment,
                         vao_border_visitor *visit, void *context);

/* The search along one edge of a stage. */
typedef struct {
    const vao_stage *stage;
    const vao_part *part;
    uint32_t edge;
    vao_segment segment; /* where the edge lies; the search sets it */
    bool in_repeat;      /* whether that is in one of a tile's repeats */
} vao_edge_search;

/* Visits the points on the edge, and then those on the same edge of each repeat. */
void vao_search_edge(const vao_point_tree *tree, vao_edge_search *on, vao_border_visitor *visit,
                     void *context);

/* Builds a tree of the nodes at the ends of the baked edges that are marked in `borders`. `nodes`
 * has a number below `node_count` for each corner. Each item is one corner of its node. */
bool vao_index_borders(vao_task *task, const vao_stage *stage, const uint32_t *nodes,
                       size_t node_count, const bool *borders, vao_point_tree *tree);

#endif
