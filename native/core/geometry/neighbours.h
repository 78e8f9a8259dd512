/* Which triangles meet along an edge. */
#ifndef VAO_NEIGHBOURS_H
#define VAO_NEIGHBOURS_H

#include "base/grouping.h"
#include "stage.h"

/* No other triangle has the edge. */
#define VAO_BORDER UINT32_MAX
/* Several others have it, or it has no length. */
#define VAO_BRANCH (UINT32_MAX - 1)

/* Both name a corner as 3 * triangle + k, and an edge by the corner opposite it. */
typedef struct {
    vao_groups corners; /* by vertex */
    uint32_t *opposite; /* for each edge, the same edge of the one other triangle that has it */
} vao_neighbours;

static inline bool vao_has_neighbour(uint32_t opposite) {
    return opposite < VAO_BRANCH;
}

/* The corner that comes `steps` after this one in its triangle. */
static inline uint32_t vao_next_corner(uint32_t corner, uint32_t steps) {
    return corner - corner % 3 + (corner + steps) % 3;
}

/* Neighbours that are wound alike run along their edge in opposite directions. `vertices` are
 * those that the neighbours were found from. */
static inline bool vao_wound_alike(const uint32_t *vertices, uint32_t edge, uint32_t other) {
    return vertices[vao_next_corner(edge, 1)] != vertices[vao_next_corner(other, 1)];
}

/* `vertices` has three numbers below `vertex_count` for each triangle. */
bool vao_find_neighbours(vao_task *task, const uint32_t *vertices, size_t triangle_count,
                         size_t vertex_count, vao_neighbours *neighbours);
/* The same for a mesh, whose vertices `welded` maps to their sites; with null it welds them itself.
 * Returns the sites of the three corners of each triangle, or null on failure. */
uint32_t *vao_connect_mesh(vao_task *task, const vao_mesh *mesh, const uint32_t *welded,
                           vao_neighbours *neighbours);
void vao_neighbours_free(vao_task *task, vao_neighbours *neighbours);

#endif
