#include "rim.h"

#include "topology.h"

/* The edges are written over `opposite`, which is read ahead of them. */
static bool find_edges(vao_task *task, uint32_t *opposite, vao_rim *rim) {
    size_t triangles = rim->mesh->triangle_count;
    vec3 *normals = VAO_NEW(task, vec3, triangles);
    if (!normals) {
        return false;
    }
    for (size_t triangle = 0; triangle < triangles; triangle++) {
        normals[triangle] = vao_face_normal(rim->mesh, triangle);
    }
    rim->edges = opposite;
    for (uint32_t edge = 0; edge < 3 * triangles; edge++) {
        if (!vao_has_neighbour(opposite[edge]) ||
            dot(normals[edge / 3], normals[opposite[edge] / 3]) < VAO_GENTLE_FOLD) {
            rim->edges[rim->edge_count++] = edge;
        }
    }
    vao_free(task, normals);
    return true;
}

static bool index_sites(vao_task *task, vao_rim *rim) {
    const vao_mesh *mesh = rim->mesh;
    bool *listed = VAO_ZEROS(task, bool, mesh->vertex_count);
    vao_tree_point *points =
        VAO_NEW(task, vao_tree_point, fewer(2 * rim->edge_count, mesh->vertex_count));
    if (!listed || !points) {
        return false;
    }
    size_t count = 0;
    for (size_t end = 0; end < 2 * rim->edge_count; end++) {
        uint32_t site = rim->sites[vao_next_corner(rim->edges[end / 2], 1 + end % 2)];
        if (!listed[site]) {
            listed[site] = true;
            points[count++] = (vao_tree_point){vao_vector_at(mesh->positions, site), site};
        }
    }
    vao_free(task, listed);
    return vao_point_tree_build(task, points, count, &rim->tree);
}

bool vao_rim_build(vao_task *task, const vao_mesh *mesh, const uint32_t *welded, vao_rim *rim) {
    *rim = (vao_rim){.mesh = mesh};
    vao_neighbours neighbours;
    rim->sites = vao_connect_mesh(task, mesh, welded, &neighbours);
    if (!rim->sites) {
        return false;
    }
    rim->corners = neighbours.corners;
    return find_edges(task, neighbours.opposite, rim) && index_sites(task, rim);
}
