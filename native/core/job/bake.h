/* The steps of a bake, on the thread that calls them. */
#ifndef VAO_BAKE_H
#define VAO_BAKE_H

#include "geometry/layout.h"

/* Both take input that has passed its checks. */

/* All that comes before a stage: the layout, with its outlines cleared and its distances chosen. */
bool vao_prepare(vao_task *task, const vao_scene *scene, const vao_options *options,
                 vao_layout *layout);

/* Fills the shadings and the findings of the scene's placements. */
bool vao_bake(vao_task *task, const vao_scene *scene, const vao_options *options);

#endif
