#include "colors.h"

#include "geometry/opacity.h"

/* A triangle gets a tap for each texel that it covers, from the least up to its part of a mesh's.
 */
enum { LEAST_TAPS = 32, MESH_TAPS = 1 << 16 };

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

float vao_covered_texels(const vao_coloring *coloring, const vao_mesh *mesh, size_t triangle) {
    const vao_color *color =
        coloring->slot_count ? &coloring->slots[coloring->triangle_slots[triangle]] : NULL;
    if (!color || vao_is_plain_color(color)) {
        return 0;
    }
    vec3 points[3];
    for (size_t k = 0; k < 3; k++) {
        const float *uv = &coloring->uvs[2 * (size_t)mesh->triangles[3 * triangle + k]];
        points[k] = (vec3){uv[0], uv[1], 0};
    }
    return length(vao_area_normal(points)) / 2 * ((float)color->width * (float)color->height);
}

typedef struct {
    vec3 base_color, emission;
    float weight;
} corner_sums;

static void tap_triangle(const vao_mesh *mesh, size_t triangle, corner_sums *sums) {
    vec3 points[3];
    vao_mesh_points(mesh, triangle, points);
    const float texels = greater(vao_covered_texels(&mesh->base_color, mesh, triangle),
                                 vao_covered_texels(&mesh->emission, mesh, triangle));
    const float most = (float)MESH_TAPS / (float)mesh->triangle_count;
    const uint32_t taps = (uint32_t)greater(lesser(texels, most), LEAST_TAPS);
    const float area = length(vao_area_normal(points)) / (float)taps + 1e-30F;
    for (uint32_t tap = 0; tap < taps; tap++) {
        const vec3 at = vao_place_tap(tap, taps);
        const vec3 base_color = vao_base_color(mesh, triangle, at.y, at.z);
        const vec3 emission = vao_mesh_emits(mesh)
                                  ? vao_color_at(&mesh->emission, mesh, triangle, at.y, at.z)
                                  : (vec3){0};
        const float barycentric[3] = {at.x, at.y, at.z};
        for (size_t k = 0; k < 3; k++) {
            corner_sums *corner = &sums[mesh->triangles[3 * triangle + k]];
            const float weight = area * square(barycentric[k]);
            corner->base_color = along(corner->base_color, base_color, weight);
            corner->emission = along(corner->emission, highest(emission, (vec3){0}), weight);
            corner->weight += weight;
        }
    }
}

bool vao_average_colors(vao_task *task, const vao_mesh *mesh, float *base_colors,
                        float *emissions) {
    corner_sums *sums = VAO_ZEROS(task, corner_sums, mesh->corner_count);
    for (size_t triangle = 0; triangle < mesh->triangle_count && vao_task_continues(task);
         triangle++) {
        tap_triangle(mesh, triangle, sums);
    }
    for (size_t corner = 0; corner < mesh->corner_count && vao_task_continues(task); corner++) {
        const float factor = sums[corner].weight > 0 ? 1 / sums[corner].weight : 0;
        const vec3 means[2] = {scaled(sums[corner].base_color, factor),
                               scaled(sums[corner].emission, factor)};
        memcpy(&base_colors[3 * corner], &means[0], sizeof *means);
        memcpy(&emissions[3 * corner], &means[1], sizeof *means);
    }
    return vao_task_continues(task);
}
