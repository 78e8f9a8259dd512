/* The colours of surfaces. */
#ifndef VAO_COLORS_H
#define VAO_COLORS_H

#include "base/task.h"
#include "geometry/coloring.h"

/* A mesh with no colours and the ground are this gray, as Blender's default surface is. */
#define VAO_PLAIN_GRAY 0.8F

/* How much a colour matters. All channels count alike, and so does a lamp that takes light away. */
static inline float brightness(vec3 color) {
    return (fabsf(color.x) + fabsf(color.y) + fabsf(color.z)) / 3;
}

/* `u` and `v` are the barycentric coordinates of the triangle's second and third corners. */
vec3 vao_base_color(const vao_mesh *mesh, size_t triangle, float u, float v);
/* The radiance of either side, times the opacity. */
vec3 vao_emission(const vao_mesh *mesh, size_t triangle, float u, float v);

/* How many of its image's texels a triangle covers; 0 if its colour has only one. */
float vao_covered_texels(const vao_coloring *coloring, const vao_mesh *mesh, size_t triangle);

/* Spreads any number of taps evenly over a triangle, and returns one's barycentric coordinates. */
vec3 vao_place_tap(uint32_t tap, uint32_t count);

/* As `vao_corner_colors`. The mesh must have passed its checks. */
bool vao_average_colors(vao_task *task, const vao_mesh *mesh, float *base_colors, float *emissions);

#endif
