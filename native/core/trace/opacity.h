/* How much light a spot on a triangle stops. */
#ifndef VAO_OPACITY_H
#define VAO_OPACITY_H

#include "vertex_ao.h"

/* `u` and `v` are the shares of the triangle's second and third corners. Returns 0 to 1. */
float vao_opacity(const vao_mesh *mesh, size_t triangle, float u, float v);

#endif
