/* How many samples each triangle gets. Nothing here depends on world units. */
#ifndef VAO_BUDGET_H
#define VAO_BUDGET_H

#include "samples.h"
#include "stage/topology.h"

typedef struct {
    const vao_stage *stage;
    const vao_topology *topology;
    float least_samples; /* for all together: a small or open scene can afford more */
    float *demands;      /* 1 a triangle: its samples if it is typically uncertain */
} vao_budget;

bool vao_budget_open(vao_task *task, const vao_stage *stage, const vao_topology *topology,
                     vao_quality quality, vao_budget *budget);

/* The most samples that the pilot and the later rounds can come to. */
double vao_budget_most_samples(const vao_budget *budget);

/* At least one sample for every triangle, and enough on a large one to find what shades it. */
bool vao_plan_pilot(vao_task *task, const vao_budget *budget, vao_round *pilot);

/* Further samples for each triangle, where the pilot left it uncertain. Null on failure. Uses the
 * budget up. */
uint32_t *vao_plan_rest(vao_task *task, const vao_budget *budget, const vao_sampling *sampling);

#endif
