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
#include "base/vector.h"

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
    vao_entry *entries; /* the first is the diagonal, and there is room for one past the last */
    float loads[VAO_MAX_CHANNELS];
    /* For each hash of an unknown, 0 or 1 more than the place of the last such entry. */
    uint8_t recent[UINT8_MAX + 1];
} vao_row;

/* The hash spares a search, whose end the processor would guess wrong for most entries. */
static inline void vao_add_entry(vao_row *to, uint32_t unknown, float weight) {
    uint8_t *recent = &to->recent[unknown * 0x9E3779B9U >> 24];
    to->entries[to->count] = (vao_entry){unknown, 0};
    uint32_t place = *recent ? *recent - 1U : to->count;
    if (__builtin_expect(to->entries[place].unknown != unknown, 0)) {
        /* A very long row may name an unknown twice, which bounds the search. */
        for (place = 0;
             place < fewer(to->count, UINT8_MAX) && to->entries[place].unknown != unknown;) {
            place++;
        }
        place = place < UINT8_MAX ? place : to->count;
    }
    to->entries[place].weight += weight;
    to->count += place == to->count;
    *recent = (uint8_t)fewer(place + 1, UINT8_MAX);
}

typedef struct {
    size_t count, channels;
    float *values;           /* the channels of each unknown: a first guess, and then the result */
    const vao_range *ranges; /* one for each value */
    /* Returns the most entries that all the rows before this one can have, beside diagonals. */
    size_t (*entries_before)(const void *context, size_t unknown);
    /* Fills a row that has only its diagonal, on any thread. */
    void (*write_row)(const void *context, vao_row *row);
    const void *context;
} vao_equations;

bool vao_solve(vao_task *task, const vao_equations *equations);

#endif
