/* Reads a mesh's colorings. A `vec3` holds linear red, green and blue here. */
#ifndef VAO_COLORING_H
#define VAO_COLORING_H

#include "mesh.h"

static inline vec3 tinted(vec3 light, vec3 color) {
    return (vec3){light.x * color.x, light.y * color.y, light.z * color.z};
}

static inline bool vao_is_plain_color(const vao_color *color) {
    return color->width + color->height == 2;
}

/* The coloring must have slots. `u` and `v` are the barycentric coordinates of the triangle's
 * second and third corners. */
vec3 vao_color_at(const vao_coloring *coloring, const vao_mesh *mesh, size_t triangle, float u,
                  float v);

/* The same for a fraction of the light, which lies from 0 to 1. With no slots it is `plain`. */
vec3 vao_fraction_at(const vao_coloring *coloring, float plain, const vao_mesh *mesh,
                     size_t triangle, float u, float v);

#endif
