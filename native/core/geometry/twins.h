/* Twins are placements of the same triangles in the same place, as a duplicate that was never moved
 * is. Surfaces that coincide count once, so one of them can stand for all. */
#ifndef VAO_TWINS_H
#define VAO_TWINS_H

#include "layout.h"

#define VAO_NO_TWIN UINT32_MAX

/* Leaves one of each set of twins to cast, and fills the layout's `next_twins`. */
bool vao_find_twins(vao_task *task, vao_layout *layout);

/* Leaves that same twin as the only one of its set that is baked. */
void vao_unbake_twins(vao_layout *layout);
/* Marks the other twins as baked again, and gives them the findings of that one. */
void vao_rebake_twins(vao_layout *layout);

#endif
