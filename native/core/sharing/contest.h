/* Finds which user of a mesh is the lightest at one spot. All users cast the same rays in the
 * mesh's space, so those with like surroundings score alike, and one fan rules out most. */
#ifndef VAO_CONTEST_H
#define VAO_CONTEST_H

#include "surface/samples.h"

typedef struct {
    const vao_part *part;
    uint32_t placement;
    bool listed; /* it has been baked, or will be next */
} vao_entrant;

/* A score is the value at the spot, less 1 where the user is buried and so has no say. */
typedef struct {
    uint32_t corner; /* the spot: a place in the mesh's `triangles` */
    uint32_t winner; /* an index of the entrants */
    float best, best_listed;
    float darkest; /* among the users in which the spot shows, or `best` if there are none */
    size_t rays;   /* that it has cast */
} vao_contest;

/* Fills a contest that has its corner. Some entrant must be listed. Any thread may call these. */
void vao_hold_contest(const vao_sampling *sampling, const vao_entrant *entrants, size_t count,
                      vao_contest *contest);

/* Brings `best_listed` up to date with an entrant that has been listed since. */
void vao_score_listed(const vao_sampling *sampling, const vao_entrant *entrant,
                      vao_contest *contest);

#endif
