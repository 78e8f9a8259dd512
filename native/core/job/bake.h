/* Runs the steps of a bake, on the thread that calls it. */
#ifndef VAO_BAKE_H
#define VAO_BAKE_H

#include "geometry/layout.h"

/* Fills the shadings and the findings of a scene that has passed its checks. */
bool vao_bake(vao_task *task, const vao_scene *scene, const vao_options *options);

#endif
