#include "mesh.h"

#include "check.h"

vao_box vao_mesh_box(const vao_mesh *mesh, const double matrix[3][4]) {
    static const double identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    matrix = matrix ? matrix : identity;
    vao_box box = vao_empty_box();
    /* Some six triangles have each vertex, mostly close together in the list. */
    enum { REMEMBERED = 512 };
    uint32_t placed[REMEMBERED];
    memset(placed, 0xFF, sizeof placed);
    double unsound = 0; /* NaN once any coordinate is not finite */
    for (const uint32_t *corners = mesh->triangles;
         corners < mesh->triangles + 3 * mesh->triangle_count; corners += 3) {
        /* A triangle of one corner stands for a loose vertex. */
        for (int k = corners[0] == corners[1] && corners[0] == corners[2] ? 3 : 0; k < 3; k++) {
            const uint32_t vertex = mesh->corner_vertices[corners[k]];
            if (placed[vertex % REMEMBERED] == vertex) {
                continue;
            }
            placed[vertex % REMEMBERED] = vertex;
            double point[3];
            vao_place_point(matrix, vao_vector_at(mesh->positions, vertex), point);
            vao_box_include_point(&box, point);
            unsound += 0 * (point[0] + point[1] + point[2]);
        }
    }
    for (int entry = 0; entry < 6; entry++) {
        box.ends[entry / 3][entry % 3] += unsound;
    }
    return box;
}

vao_outcome vao_bounds(const vao_mesh *mesh, const double matrix[3][4], double bounds[2][3]) {
    vao_outcome outcome = {VAO_OK, ""};
    if (vao_check_indices(mesh, &outcome)) {
        vao_box box = vao_mesh_box(mesh, matrix);
        memcpy(bounds, box.ends, sizeof box.ends);
    }
    return outcome;
}

vao_barycentric vao_barycentric_of(const vec3 points[3]) {
    vec3 normal = vao_area_normal(points);
    float size = length(normal);
    float scale = size > 1e-18F ? 1 / size : 0;
    normal = scaled(normal, scale);
    return (vao_barycentric){points[0],
                             {scaled(cross(subtract(points[2], points[0]), normal), scale),
                              scaled(cross(normal, subtract(points[1], points[0])), scale)}};
}
