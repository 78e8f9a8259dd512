/* The rules of vertex_ao.h. Past these checks the core trusts every index. */
#ifndef VAO_CHECK_H
#define VAO_CHECK_H

#include "vertex_ao.h"

bool vao_check_options(const vao_options *options, vao_outcome *outcome);
/* Just what it takes to read the triangles' positions. */
bool vao_check_indices(const vao_mesh *mesh, vao_outcome *outcome);
bool vao_check_mesh(const vao_mesh *mesh, vao_outcome *outcome);
bool vao_check_scene(const vao_scene *scene, vao_outcome *outcome);

#endif
