/* How many samples each triangle gets. That depends on its part alone, and on no world units. */
#ifndef VAO_BUDGET_H
#define VAO_BUDGET_H

#include "samples.h"

typedef struct {
    const vao_elements *elements;
    float effort;     /* the factor of its quality */
    float *demands;   /* one per triangle: its samples if its spread is 1, and 0 if it is pinned */
    uint32_t *counts; /* one per triangle: its samples in the round that was planned last */
} vao_budget;

bool vao_budget_open(vao_task *task, const vao_elements *elements, vao_quality quality,
                     vao_budget *budget);

/* The most samples that the pilot and the rest can come to. */
double vao_budget_most_samples(const vao_budget *budget);

/* At least one sample for every triangle, and enough on a large one to find what shades it. */
void vao_plan_pilot(const vao_budget *budget);

/* Plans further samples where the pilot round has left doubt. */
bool vao_plan_rest(vao_task *task, const vao_budget *budget, const vao_sampling *sampling);

/* Plans further samples on the triangles that the edge of a sharp shadow crosses. Where that edge
 * lies decides their values, and the few samples beside it would leave that to chance. */
bool vao_plan_edges(vao_task *task, const vao_budget *budget, const vao_sampling *sampling);

#endif
