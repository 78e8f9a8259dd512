/* Where another piece can continue a mesh's surface: at its open edges and its sharp ones. */
#ifndef VAO_RIM_H
#define VAO_RIM_H

#include "neighbours.h"
#include "point_tree.h"

/* Corners and edges are named as in neighbours.h, and all is in the mesh's space. */
typedef struct {
    const vao_mesh *mesh;
    uint32_t *sites;    /* one per corner of each triangle: the lowest vertex at its position */
    vao_groups corners; /* by site */
    uint32_t *edges;
    size_t edge_count;
    vao_point_tree tree; /* holds the sites at the ends of those edges */
} vao_rim;

/* `welded` is as for `vao_connect_mesh`. */
bool vao_rim_build(vao_task *task, const vao_mesh *mesh, const uint32_t *welded, vao_rim *rim);

#endif
