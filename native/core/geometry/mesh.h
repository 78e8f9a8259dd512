/* Reads a mesh of vertex_ao.h that has passed its checks. */
#ifndef VAO_MESH_H
#define VAO_MESH_H

#include "base/transform.h"
#include "vertex_ao.h"

/* Corner `k` of a triangle, in the mesh's space. */
static inline vec3 vao_mesh_point(const vao_mesh *mesh, size_t triangle, size_t k) {
    return vao_vector_at(mesh->positions, mesh->corner_vertices[mesh->triangles[3 * triangle + k]]);
}

static inline void vao_mesh_points(const vao_mesh *mesh, size_t triangle, vec3 points[3]) {
    for (size_t k = 0; k < 3; k++) {
        points[k] = vao_mesh_point(mesh, triangle, k);
    }
}

static inline const vao_material *vao_material_of(const vao_mesh *mesh, size_t triangle) {
    static const vao_material plain = {.alpha.factor = 1};
    return mesh->material_count ? &mesh->materials[mesh->triangle_slots[triangle]] : &plain;
}

static inline bool vao_mesh_emits(const vao_mesh *mesh) {
    return mesh->emission.slot_count > 0;
}

/* Works as `vao_bounds` does. A null matrix leaves the mesh in its space. */
vao_box vao_mesh_box(const vao_mesh *mesh, const double matrix[3][4]);

/* The front's normal, twice as long as the area. A sliver needs the double precision. */
static inline vec3 vao_area_normal(const vec3 points[3]) {
    const vec3 from = points[0];
    const double a[3] = {(double)points[1].x - from.x, (double)points[1].y - from.y,
                         (double)points[1].z - from.z};
    const double b[3] = {(double)points[2].x - from.x, (double)points[2].y - from.y,
                         (double)points[2].z - from.z};
    return (vec3){(float)(a[1] * b[2] - a[2] * b[1]), (float)(a[2] * b[0] - a[0] * b[2]),
                  (float)(a[0] * b[1] - a[1] * b[0])};
}

/* A triangle's normal in the mesh's space. It has unit length, or is zero if there is no area. */
static inline vec3 vao_face_normal(const vao_mesh *mesh, size_t triangle) {
    vec3 points[3];
    vao_mesh_points(mesh, triangle, points);
    return unit_or(vao_area_normal(points), (vec3){0});
}

static inline float vao_area(const vec3 points[3]) {
    return length(vao_area_normal(points)) / 2;
}

/* The barycentric coordinates in a triangle, as two planes through its first corner. */
typedef struct {
    vec3 origin, slopes[2];
} vao_barycentric;

vao_barycentric vao_barycentric_of(const vec3 points[3]);

static inline void vao_barycentric_at(const vao_barycentric *in, vec3 point, float barycentric[3]) {
    vec3 offset = subtract(point, in->origin);
    barycentric[1] = dot(offset, in->slopes[0]);
    barycentric[2] = dot(offset, in->slopes[1]);
    barycentric[0] = 1 - barycentric[1] - barycentric[2];
}

/* Each edge is in the place of the corner opposite it. */
static inline void vao_squared_edges(const vec3 points[3], float squares[3]) {
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(points[(k + 1) % 3], points[(k + 2) % 3]);
        squares[k] = dot(edge, edge);
    }
}

static inline float vao_longest_edge(const vec3 points[3]) {
    float squares[3];
    vao_squared_edges(points, squares);
    return sqrtf(greater(greater(squares[0], squares[1]), squares[2]));
}

/* The mesh whose corners a baked placement's values are for. */
static inline const vao_mesh *vao_result_mesh(const vao_placement *placement) {
    return placement->origin ? placement->origin->source : placement->mesh;
}

/* A face of n corners has n - 2 triangles. */
static inline size_t vao_first_triangle(const vao_origin *origin, size_t face) {
    return origin->face_starts[face] - 2 * face;
}

static inline uint32_t vao_face_size(const vao_origin *origin, size_t face) {
    return origin->face_starts[face + 1] - origin->face_starts[face];
}

#endif
