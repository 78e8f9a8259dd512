/* Spares the users of a mesh that would not lighten the shade which all have in common.
 *
 * One user is baked first. The mesh is then cut into cells, and in each the corner that has lost
 * the most light, beside the mesh alone, gets a contest among all the users. Winners that lead by
 * more than noise are baked next, and so on until no cell has shade that is not accounted for.
 */
#ifndef VAO_SHORTLIST_H
#define VAO_SHORTLIST_H

#include "contest.h"
#include "overview.h"
#include "results.h"

/* The users of one result that may be spared. The first is always baked. */
typedef struct {
    vao_entrant *entrants;
    size_t count;
    vao_shading alone;  /* the caller bakes the first into this, with nothing round it */
    uint32_t *examined; /* for each cell, the corner of its last contest plus 1, or 0 */
    bool has_contested, is_settled;
} vao_field;

typedef struct {
    const vao_results *results;
    vao_field *fields;
    size_t field_count;
    bool *waiting; /* for each placement, whether it is spared so far */
    vao_overview overview;
    vao_measure measure;
    vao_sampling sampling;
} vao_shortlist;

/* It is for the placements that are marked as baked, and must stay where it is. It also finds
 * whether those that wait are hidden or overlapped. */
bool vao_shortlist_open(vao_task *task, const vao_results *results, const vao_layout *layout,
                        const vao_options *options, vao_shortlist *list);

/* All that do not wait must have been baked and counted. Fills `placements` with those to bake
 * next, and returns their number, which is 0 on failure too. */
uint32_t vao_shortlist_extend(vao_task *task, const vao_shortlist *list, uint32_t *placements);

#endif
