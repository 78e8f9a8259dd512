/* Placements of one mesh that stand in one place. */
#ifndef VAO_DUPLICATES_H
#define VAO_DUPLICATES_H

#include "layout.h"

/* Surfaces that coincide count once, so all but the first of them need not cast. Each ray would
 * otherwise test them all. */
bool vao_drop_duplicate_casters(vao_task *task, vao_layout *layout);

#endif
