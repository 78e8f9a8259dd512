/* A proposal is the best edit of one kind at one place. Threads may ask for different items at
 * once. */
#ifndef VAO_PROPOSALS_H
#define VAO_PROPOSALS_H

#include "refiner.h"

typedef struct {
    vao_edit edit;
    /* The merit is above 0 if the edit is worth considering. For a new vertex it is the error that
     * each added triangle removes, which the caller compares with the price. */
    float merit;
    vao_shapes shapes; /* that it makes */
} vao_proposal;

/* `since` is the pass that last asked. A place that has not changed from then on gets no
 * proposal. */
typedef vao_proposal vao_proposer(const vao_refiner *refiner, uint32_t item, uint32_t since);

/* For these two an item is a triangle. */
vao_proposer vao_propose_vertex, vao_propose_flip;
/* For these two an item is an added site, counted from the first. */
vao_proposer vao_propose_move, vao_propose_removal;

#endif
