/* Takes what is baked to the caller's shadings. The first user of a result is its primary, and the
 * result goes to the primary's shading. Users are counted as they are baked, so that only those of
 * one batch need arrays at a time. */
#ifndef VAO_RESULTS_H
#define VAO_RESULTS_H

#include "geometry/layout.h"
#include "tally.h"

#define VAO_OPEN_EXPOSURE 0.25F /* A triangle with less exposure is buried. */

typedef struct {
    const vao_scene *scene; /* the caller's */
    vao_scene batch;        /* the same, with shadings for the placements that are baked now */
    uint32_t channels;
    bool common; /* whether users combine to the shade that all have, and not to their average */
    vao_tally_rule rules[VAO_MAX_CHANNELS];
    /* These have one entry for each placement. */
    uint32_t *primaries;               /* the primary of its result */
    uint32_t *users;                   /* if it is a primary, the number of users of its result */
    struct vao_shared_result **shared; /* null unless it is the primary of several users */
} vao_results;

bool vao_results_open(vao_task *task, const vao_scene *scene, const vao_layout *layout,
                      const vao_options *options, vao_results *results);

static inline bool vao_is_shared(const vao_results *results, size_t placement) {
    return results->users[results->primaries[placement]] > 1;
}

/* Returns the values that a placement pins in its result, or null. Those of a placement with an
 * origin are for the shown mesh, and so do not count. */
static inline const float *vao_pinned_result(const vao_placement *placement) {
    return placement->baked && !placement->origin ? placement->pinned : NULL;
}

vao_shading vao_new_shading(vao_task *task, size_t value_count, size_t triangle_count);

/* Gives shadings to the placements that are baked now, in the layout and in `batch`. */
bool vao_open_batch(vao_task *task, vao_results *results, vao_layout *layout);

/* Counts the votes of those placements once they are baked, and the votes of their twins. */
bool vao_count_batch(vao_task *task, const vao_results *results, const vao_layout *layout);

/* What the votes so far give a corner of a placement's shared result, in its first channel. */
typedef struct {
    float value;
    bool buried; /* in every user */
} vao_standing;

vao_standing vao_standing_of(const vao_results *results, size_t placement, size_t corner);

/* Whether two users' values at one corner differ clearly, beyond the noise. */
bool vao_clearly_differ(const vao_tally_rule *rule, float darkest, float lightest);

/* Records that they do so at this fraction of the corners of a placement's shared result. */
void vao_note_differing(const vao_results *results, size_t placement, double fraction);

/* Fills the values of the shared results, and `differs` in the layout's findings. */
void vao_results_finish(const vao_results *results, const vao_layout *layout);

/* Writes the pinned values of every user over whatever tallies and ties have put there. */
void vao_restore_pinned(const vao_results *results);

#endif
