/* Method SURFACE: a pilot round of samples, more where it leaves doubt, and a fit to them all. */
#ifndef VAO_SURFACE_H
#define VAO_SURFACE_H

#include "samples.h"

/* Fills the shadings of the stage's baked parts. It releases the tracer once it has done with it.
 */
bool vao_bake_surface(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                      const vao_options *options);

/* Does the first half of that: it traces the samples, and fills the shadings' exposure. */
bool vao_sample_surface(vao_task *task, vao_sampling *sampling, vao_quality quality);

#endif
