/* Lists of unequal lengths, such as the triangles of each part, cut up so that threads can share a
 * single long one. The cuts are the same at any thread count, so sums over them are too. */
#ifndef VAO_STRETCHES_H
#define VAO_STRETCHES_H

#include "task.h"

typedef struct {
    uint32_t list;
    uint32_t begin, end; /* within that list */
} vao_stretch;

typedef size_t vao_length_function(const void *context, size_t list);
typedef void vao_stretch_function(void *context, vao_stretch stretch);

/* Runs `function` on every stretch of the lists, on all threads. An empty list has none. */
bool vao_run_lists(vao_task *task, size_t list_count, vao_length_function *length_of,
                   vao_stretch_function *function, void *context);

/* A sum over each list. `measure` fills the `size` bytes of one stretch's sum, on any thread. `add`
 * then takes each in turn into the total of its list. */
typedef struct {
    vao_length_function *length_of;
    void (*measure)(void *context, vao_stretch stretch, void *sum);
    void (*add)(void *context, size_t list, const void *sum);
    size_t size;
} vao_summing;

bool vao_sum_lists(vao_task *task, size_t list_count, vao_summing summing, void *context);

#endif
