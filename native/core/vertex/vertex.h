/* Method VERTEX: each point's value is the measure's mean over a pattern of rays. */
#ifndef VAO_VERTEX_H
#define VAO_VERTEX_H

#include "measure/measure.h"

/* Fills the values of the stage's baked parts. */
bool vao_bake_vertices(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                       const vao_options *options);

#endif
