/* Finds the baked vertices that lie at one position: a site. */
#ifndef VAO_WELD_H
#define VAO_WELD_H

#include "stage.h"

/* Returns the site of each baked vertex, or null on failure.
 *
 * Within a part, positions must be equal. Between parts, whose transforms round differently, they
 * may be 1e-5 of the stage's diagonal apart, or less beside a part that is tiny: about 1e-3 of that
 * part's. */
uint32_t *vao_weld(vao_task *task, const vao_stage *stage, size_t *site_count);

#endif
