/* Turns the stage's baked triangles into a triangulation, and decides what may change in it. */
#ifndef VAO_REFINE_SOURCE_H
#define VAO_REFINE_SOURCE_H

#include "triangulation.h"

/* The unknowns start as the elements' clusters. */
bool vao_triangulate_source(vao_task *task, const vao_elements *elements, vao_triangulation *mesh);

/* Returns whether the caller wants detail on a source triangle. */
bool vao_wants_detail(const vao_triangulation *mesh, uint32_t triangle);

/* Returns whether the caller has creased both ends of a source edge. */
bool vao_is_creased(const vao_triangulation *mesh, uint32_t edge);

#endif
