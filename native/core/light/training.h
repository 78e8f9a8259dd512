/* Makes the guide. Each cell's probes try the foci that might matter to them, and the cell keeps
 * those that turn out to. So no rays are wasted on a focus behind a wall. */
#ifndef VAO_TRAINING_H
#define VAO_TRAINING_H

#include "foci.h"

/* The guide points into `foci`. The cache must hold roughly the right light. */
bool vao_train_guide(vao_task *task, const vao_light *light, const vao_probes *probes,
                     const vao_foci *foci, vao_guide *guide);

#endif
