/* A wall with no thickness has light on one side and shade on the other. So the corners on the two
 * sides of an edge under it are parted: each side gets a separate unknown. */
#ifndef VAO_PARTING_H
#define VAO_PARTING_H

#include "refiner.h"

/* Parts the corners at a site along the parting edges that meet there. */
void vao_part_corners(vao_refiner *refiner, uint32_t site);

/* A mesh that was refined earlier has edges under such walls, which the caller has creased. The
 * weld has joined their two sides again, so this finds those edges and parts them once more. It
 * also parts the borders of patches that such a wall stands on. */
bool vao_part_creases(vao_refiner *refiner);

#endif
