/* Chooses among the methods that trace rays. */
#ifndef VAO_METHODS_H
#define VAO_METHODS_H

#include "measure/measure.h"

/* Fills the shadings and the details of the tracer's stage. */
bool vao_bake_by_method(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                        const vao_options *options, int64_t *budget, float start, float end);

#endif
