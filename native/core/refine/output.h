/* Turns the refiner's triangulation into the placements' `vao_detail`, and fits its values. */
#ifndef VAO_REFINE_OUTPUT_H
#define VAO_REFINE_OUTPUT_H

#include "refiner.h"

/* Fills all of each detail but its values. `added` gets the new triangles, grouped by part. */
bool vao_describe_details(const vao_refiner *refiner, vao_groups *added);

/* refit.c. Fills the values of the details and of the shadings. */
bool vao_refit(const vao_refiner *refiner, const vao_groups *added);

#endif
