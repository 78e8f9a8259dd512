/* Turns the refiner's triangulation into the placements' `vao_detail`, and fits it. */
#ifndef VAO_REFINE_OUTPUT_H
#define VAO_REFINE_OUTPUT_H

#include "refiner.h"

/* The triangulation's triangles by part: first the source's that are kept, and then the new. */
typedef struct {
    vao_groups by_part; /* two groups a part */
    uint32_t *kept_as;  /* 1 a triangle: the source triangle that it is, or VAO_NONE */
} vao_listing;

/* Fills all of each detail but its values. */
bool vao_describe_details(const vao_refiner *refiner, vao_listing *listing);

/* refit.c. Fills those, and the shadings' values again. */
bool vao_refit(const vao_refiner *refiner, const vao_listing *listing);

#endif
