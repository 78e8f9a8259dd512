/* Finds the corner values whose interpolation comes closest to weighted samples. */
#ifndef VAO_FIT_H
#define VAO_FIT_H

#include "measure/measure.h"
#include "moments.h"

/* Fills the `values` and `errors` of the stage's shadings. It uses the measure only for its range,
 * its scale, and the values of a corner that no sample reaches. */
bool vao_fit(vao_task *task, const vao_elements *elements, const vao_evidence *evidence,
             const vao_measure *measure);

#endif
