/* What the fit assumes where the samples say little. */
#ifndef VAO_PRIORS_H
#define VAO_PRIORS_H

#include "fit.h"

/* Adds the priors within each triangle to its moments. Returns the weighted mean occlusion round
 * each cluster, which is blurred but has little noise and no ringing, or null on failure. */
float *vao_add_priors(vao_task *task, const vao_stage *stage, const vao_topology *topology,
                      vao_moments *moments);

#endif
