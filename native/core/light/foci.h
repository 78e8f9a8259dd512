/* Fits foci to the votes, and makes the cache dense where they are. */
#ifndef VAO_FOCI_H
#define VAO_FOCI_H

#include "votes.h"

/* A focus, and the votes that it was fitted to. */
typedef struct {
    vao_focus focus;
    float area;            /* roughly that of its widest section */
    float share, variance; /* the sums of those of its votes */
    size_t begin, end;     /* a range that holds them */
} vao_fitted_focus;

typedef struct {
    vao_fitted_focus *items;
    size_t count;
} vao_foci;

/* The first `openings` votes are fitted apart from the rest, and each kind is reordered. */
bool vao_fit_foci(vao_task *task, vao_votes *votes, size_t openings, vao_foci *foci);

/* Appends up to about `count` points, where rays that are aimed at the foci land. */
bool vao_sow_foci(vao_task *task, const vao_light *light, const vao_probes *probes,
                  const vao_votes *votes, const vao_foci *foci, size_t count, vao_sown *sown);

#endif
