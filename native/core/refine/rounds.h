/* Spends the refiner's budget in rounds. The price falls from each to the next, so that the
 * triangles that remove the most error come first. */
#ifndef VAO_ROUNDS_H
#define VAO_ROUNDS_H

#include "refiner.h"

/* Takes the task's progress up to `progress`. */
bool vao_refine_in_rounds(vao_refiner *refiner, float progress);

#endif
