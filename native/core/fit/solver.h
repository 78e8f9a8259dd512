/* The core's least-squares solver. It takes sparse normal equations, and a range for each value.
 *
 * It is projected gradient descent with Nesterov's momentum. It takes a fixed number of sweeps and
 * sums nothing over the whole scene. So a value depends neither on the order of the unknowns, nor
 * on the threads, nor on a part that it is not joined to. What the equations leave open keeps its
 * first guess.
 */
#ifndef VAO_SOLVER_H
#define VAO_SOLVER_H

#include "base/task.h"

typedef struct {
    float least, most;
} vao_range;

typedef struct {
    uint32_t unknown;
    float weight;
} vao_entry;

/* The equation of one unknown. It may be multiplied by any positive number. */
typedef struct {
    uint32_t unknown, count;
    vao_entry *entries;
    float diagonal;
    float loads[VAO_MAX_CHANNELS];
} vao_row;

static inline void vao_add_entry(vao_row *to, uint32_t unknown, float weight) {
    /* A longer row may name an unknown twice, which spares a long search. */
    enum { MERGED_ENTRIES = 24 };
    if (unknown == to->unknown) {
        to->diagonal += weight;
        return;
    }
    for (uint32_t i = to->count; i > 0 && to->count - i < MERGED_ENTRIES; i--) {
        if (to->entries[i - 1].unknown == unknown) {
            to->entries[i - 1].weight += weight;
            return;
        }
    }
    to->entries[to->count++] = (vao_entry){unknown, weight};
}

typedef struct {
    size_t count, channels;
    float *values;           /* the channels of each unknown: a first guess, and then the result */
    const vao_range *ranges; /* one for each value */
    /* Returns the most entries that all the rows before this one can have. */
    size_t (*entries_before)(const void *context, size_t unknown);
    /* Fills an empty row, on any thread. */
    void (*write_row)(const void *context, vao_row *row);
    const void *context;
} vao_equations;

bool vao_solve(vao_task *task, const vao_equations *equations);

#endif
