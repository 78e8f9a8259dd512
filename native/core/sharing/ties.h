/* A shared result must fit on every side at which one of its users meets another piece, and a tile
 * must fit its own repeats. So the corners that meet anywhere are tied, and get one value. */
#ifndef VAO_TIES_H
#define VAO_TIES_H

#include "geometry/rim.h"
#include "results.h"

/* A slot is one corner of one result. */
typedef struct {
    const vao_results *results;
    uint32_t *first_slots; /* 1 a placement that holds a result */
    size_t slot_count;
    uint32_t *sets;             /* of slots; null if nothing is shared or tiled */
    struct vao_span *junctions; /* 1 a slot: the edge that it lies on */
} vao_ties;

bool vao_ties_open(vao_task *task, const vao_results *results, const vao_options *options,
                   vao_ties *ties);

/* A baked placement, or a repeat of one. */
typedef struct {
    const vao_placement *placement;
    uint32_t holder;
    const vao_rim *rim;
} vao_user;

/* Ties the corners of `other` that lie on the edges of `own`. `to_other` takes points from the one
 * mesh to the other, in whose space the tolerance is. */
void vao_tie_edges(vao_ties *ties, const vao_user *own, const vao_user *other,
                   const vao_transform *to_other, float tolerance);

/* contacts.c. Ties the placements that are baked now to one another and to their repeats.
 * `originals` is as in tiles.h. */
bool vao_tie_contacts(vao_task *task, vao_ties *ties, const vao_layout *layout,
                      const uint32_t *originals);

/* Changes the caller's values, which must be finished. */
bool vao_apply_ties(vao_task *task, const vao_ties *ties, const vao_options *options);

#endif
