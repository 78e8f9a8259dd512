/* The best edit of each kind at one place. Any thread may ask, for items of its own. */
#ifndef VAO_PROPOSALS_H
#define VAO_PROPOSALS_H

#include "refiner.h"

typedef struct {
    vao_edit edit;
    /* Above 0 if the edit is worth considering. For a new vertex it is the error that each added
     * triangle removes, which the caller holds against the price. */
    float merit;
} vao_proposal;

/* `since` is the pass that last asked: what has not changed from then on is left alone. */
typedef vao_proposal vao_proposer(const vao_refiner *refiner, uint32_t item, uint32_t since);

/* For these two an item is a triangle. */
vao_proposer vao_propose_vertex, vao_propose_flip;
/* For these it is one of our own sites, counted from the first. */
vao_proposer vao_propose_move, vao_propose_removal;

#endif
