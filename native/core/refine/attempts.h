/* An attempt is a run of edits that may pass through needles. In the end it mends them all, or it
 * is taken back. So it reaches triangulations that no series of sound edits leads to. */
#ifndef VAO_REFINE_ATTEMPTS_H
#define VAO_REFINE_ATTEMPTS_H

#include "refiner.h"

/* `room` holds VAO_MOST_UNDONE changes. */
void vao_begin_attempt(vao_refiner *refiner, vao_change *room);

/* Returns whether the edits were kept. They are not unless they are `complete`. */
bool vao_end_attempt(vao_refiner *refiner, bool complete);

#endif
