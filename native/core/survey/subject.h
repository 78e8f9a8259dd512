/* The part of a selection that matters: without the ground, the sky and stray faces. */
#ifndef VAO_SUBJECT_H
#define VAO_SUBJECT_H

#include "geometry/layout.h"

/* Finds a box round that part of these placements. `uses` counts how many of them use each mesh. */
bool vao_find_subject(vao_task *task, const vao_layout *layout, vao_members placements,
                      const uint32_t *uses, vao_box *box);

#endif
