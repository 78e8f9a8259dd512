/* Spends the refiner's budget, in rounds at a falling price. */
#ifndef VAO_ROUNDS_H
#define VAO_ROUNDS_H

#include "refiner.h"

/* Takes the task's progress up to `progress`. */
bool vao_refine_in_rounds(vao_refiner *refiner, float progress);

#endif
