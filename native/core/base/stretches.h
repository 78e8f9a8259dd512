/* Lists of unequal lengths, such as the triangles of each part, cut up so that threads can share a
 * single long one. The cuts are the same at any thread count, so sums over them are too. */
#ifndef VAO_STRETCHES_H
#define VAO_STRETCHES_H

#include "task.h"

typedef struct {
    uint32_t number; /* among all stretches, which are in the order of their lists */
    uint32_t list;
    uint32_t begin, end; /* within that list */
} vao_stretch;

typedef struct {
    vao_stretch *all;
    size_t count;
    size_t item_count;
} vao_stretches;

typedef size_t vao_length_function(const void *context, size_t list);
typedef void vao_stretch_function(void *context, vao_stretch stretch);

/* An empty list gets no stretch. Free `all` when done. */
bool vao_cut_stretches(vao_task *task, size_t list_count, vao_length_function *length_of,
                       const void *context, vao_stretches *stretches);

/* Runs `function` on each, on all threads. */
bool vao_run_stretches(vao_task *task, const vao_stretches *stretches,
                       vao_stretch_function *function, void *context);

/* Cuts, runs and frees. */
bool vao_share_lists(vao_task *task, size_t list_count, vao_length_function *length_of,
                     vao_stretch_function *function, void *context);

#endif
