#include "colors.h"

#include "geometry/opacity.h"

enum { CORNER_TAPS = 32 };

vec3 vao_base_color(const vao_mesh *mesh, size_t triangle, float u, float v) {
    return vao_fraction_at(&mesh->base_color, VAO_PLAIN_GRAY, mesh, triangle, u, v);
}

vec3 vao_emission(const vao_mesh *mesh, size_t triangle, float u, float v) {
    return vao_mesh_emits(mesh) ? scaled(vao_color_at(&mesh->emission, mesh, triangle, u, v),
                                         vao_opacity(mesh, triangle, u, v))
                                : (vec3){0};
}

vec3 vao_place_tap(uint32_t tap, uint32_t count) {
    float from_first = sqrtf(((float)tap + 0.5F) / (float)count);
    float across = fraction(0x80000000U + tap * 0x9E3779B9U);
    return (vec3){1 - from_first, from_first * (1 - across), from_first * across};
}

bool vao_average_base_colors(vao_task *task, const vao_mesh *mesh, float *colors) {
    vec3 *sums = VAO_ZEROS(task, vec3, mesh->corner_count);
    float *weights = VAO_ZEROS(task, float, mesh->corner_count);
    for (size_t triangle = 0; triangle < mesh->triangle_count && vao_task_continues(task);
         triangle++) {
        vec3 points[3];
        vao_mesh_points(mesh, triangle, points);
        float area = length(vao_area_normal(points)) + 1e-30F;
        for (uint32_t tap = 0; tap < CORNER_TAPS; tap++) {
            vec3 at = vao_place_tap(tap, CORNER_TAPS);
            vec3 color = vao_base_color(mesh, triangle, at.y, at.z);
            const float barycentric[3] = {at.x, at.y, at.z};
            for (size_t k = 0; k < 3; k++) {
                uint32_t corner = mesh->triangles[3 * triangle + k];
                sums[corner] = along(sums[corner], color, area * square(barycentric[k]));
                weights[corner] += area * square(barycentric[k]);
            }
        }
    }
    for (size_t corner = 0; corner < mesh->corner_count && vao_task_continues(task); corner++) {
        vec3 mean = weights[corner] > 0 ? scaled(sums[corner], 1 / weights[corner]) : (vec3){0};
        memcpy(&colors[3 * corner], &mean, sizeof mean);
    }
    return vao_task_continues(task);
}
