/* Finds the corner values whose interpolation comes closest to weighted samples. */
#ifndef VAO_FIT_H
#define VAO_FIT_H

#include "moments.h"

/* Fills the `values` and `errors` of the stage's shadings, from the evidence of each of the
 * measure's layers. */
bool vao_fit(vao_task *task, const vao_elements *elements, const vao_evidence *layers,
             const vao_measure *measure);

#endif
