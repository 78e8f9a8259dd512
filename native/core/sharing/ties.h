/* Makes finished results agree where their meshes meet, if one fit could not do so.
 *
 * A shared result must suit every side at which one of its users meets another piece. A tile must
 * suit its own repeats. A piece that has gained vertices must suit its pinned neighbours. The
 * corners that meet in any of these ways are tied, and become one unknown of a map of the whole
 * job.
 */
#ifndef VAO_TIES_H
#define VAO_TIES_H

#include "fit/unknowns.h"
#include "geometry/rim.h"
#include "results.h"

/* A slot is one corner of one result. The corners that Add Detail has added have slots too. */
typedef struct {
    const vao_results *results;
    uint32_t *first_slots; /* for each placement, and then the count; only a primary has slots */
    /* Until the ties are applied, `of_corners` holds disjoint sets of slots. `hanging` then has an
     * entry for each slot, which names slots and counts only if its fraction is above 0. */
    vao_unknowns unknowns;
} vao_ties;

/* Returns whether any result of the job may need a tie. */
bool vao_needs_ties(const vao_results *results, const vao_options *options);

/* The results must be finished. */
bool vao_ties_open(vao_task *task, const vao_results *results, vao_ties *ties);

/* A piece is a baked placement, or a repeat of one. */
typedef struct {
    const vao_placement *placement;
    uint32_t primary;
    const vao_rim *rim; /* of its mesh, with any detail */
} vao_piece;

/* Ties the corners of `other` that lie on the edges of `piece`. `to_other` takes points from the
 * one mesh to the other, in whose space the tolerance is. */
void vao_tie_edges(const vao_ties *ties, const vao_piece *piece, const vao_piece *other,
                   const vao_transform *to_other, float tolerance);

/* meetings.c. Ties the placements that are marked as baked to one another and to their repeats.
 * `originals` is as in tiles.h. */
bool vao_tie_meetings(vao_task *task, const vao_ties *ties, const vao_layout *layout,
                      const uint32_t *originals);

/* Gives all the slots of each unknown one value, in the caller's arrays. */
bool vao_apply_ties(vao_task *task, vao_ties *ties, const vao_options *options);

#endif
