/* What one piece of work runs in: its memory, worker threads, progress and outcome.
 *
 * A step returns false once the task has failed or been cancelled, and need not clean up: closing
 * the task frees whatever memory is left. Only the thread that runs the task allocates.
 */
#ifndef VAO_TASK_H
#define VAO_TASK_H

#include "threads.h"
#include "vertex_ao.h"

#include <assert.h>
#include <stdatomic.h>

/* Handles the items from `begin` up to `end`. `worker` is below the task's `thread_count`. */
typedef void vao_chunk_function(void *context, size_t begin, size_t end, uint32_t worker);

typedef struct {
    vao_chunk_function *function;
    void *context;
    size_t count, chunk, most_workers;
    atomic_size_t next;
    float progress_from, progress_to;
} vao_loop;

typedef struct {
    /* All threads keep reading this, so it stays off the cache lines that a loop writes. */
    atomic_bool cancelled;
    vao_outcome outcome;
    vao_statistics statistics;
    uint32_t thread_count;
    _Atomic float progress;

    /* The rest is private to task.c and memory.c. */
    vao_allocator allocator;
    struct vao_block *blocks, *lasting_blocks;
    struct vao_worker *workers;
    uint32_t worker_count;
    vao_counter calls;   /* to the workers: one for each loop, and one for closing */
    vao_counter returns; /* of the last busy worker */
    atomic_uint busy_workers;
    vao_loop *_Atomic loop; /* null between loops */
    atomic_bool closing;
    float next_progress, span_start, span_end;
    double lap_start, lap_divisible;
} vao_task;

/* `threads` 0 means all cores. The task must stay where it is until it is closed. */
void vao_task_open(vao_task *task, uint32_t threads, vao_allocator allocator);
/* Stops the workers and frees the memory. The outcome and the statistics stay readable. */
void vao_task_close(vao_task *task);

/* Records the first failure, with a printf-style message. Returns false. */
__attribute__((format(printf, 3, 4))) bool vao_fail(vao_outcome *outcome, vao_status status,
                                                    const char *format, ...);
/* False once the task has failed or been cancelled. */
bool vao_task_continues(vao_task *task);
/* Books the time since the last lap to `step`. Returns whether the task continues. */
bool vao_task_lap(vao_task *task, vao_step step);
/* The work that follows takes the progress from `start` to `end`. */
void vao_task_span(vao_task *task, float start, float end);
/* The next parallel loop moves the progress from where it is to this fraction of the span. */
void vao_task_aim(vao_task *task, float progress);
/* The same, but the loop goes only `portion` of the way there. */
void vao_task_approach(vao_task *task, float progress, float portion);
/* Moves the progress there at once, for a loop on one thread. Returns whether the task continues.
 */
bool vao_task_reach(vao_task *task, float progress);

/* Refuses a bake that is past the limit on rays. */
static inline bool vao_rays_allowed(vao_task *task, double rays) {
    return rays <= VAO_MAX_RAYS ||
           vao_fail(&task->outcome, VAO_TOO_LARGE,
                    "the bake needs %.2g rays, and the limit is %.2g: lower rays or quality", rays,
                    VAO_MAX_RAYS);
}

/* Runs `function` over `count` items on all threads. Chunks are the same at any thread count. */
bool vao_parallel(vao_task *task, size_t count, size_t chunk, vao_chunk_function *function,
                  void *context);

/* The same on some of the threads: `worker` is below `most_workers`, which is at least 1. */
bool vao_parallel_on(vao_task *task, size_t most_workers, size_t count, size_t chunk,
                     vao_chunk_function *function, void *context);

/* The same with one call for each item, where that is much work beside a call. */
typedef void vao_item_function(void *context, size_t item);
bool vao_for_each(vao_task *task, size_t count, size_t chunk, vao_item_function *function,
                  void *context);

/* Memory aligned to 64 bytes, with at least 16 readable bytes after it for Embree's wide loads.
 * Null, with the task failed, if there is none. */
void *vao_allocate(vao_task *task, size_t count, size_t size);
/* These two fill a large block on all threads, and so return null for one once the task has failed
 * or been cancelled. The second makes room for `count` items, and copies the `used` ones there. */
void *vao_allocate_zeros(vao_task *task, size_t count, size_t size);
void *vao_enlarged(vao_task *task, const void *items, size_t used, size_t count, size_t size);
/* Frees early, to lower the peak. Accepts null. */
void vao_free(vao_task *task, void *memory);
/* Frees all that was allocated after the block `mark`, or everything if that is null. */
void vao_free_since(vao_task *task, const void *mark);
/* Has `finish` called on a block just before it is freed, to release what a library holds. */
void vao_before_free(void *memory, void (*finish)(void *memory));
/* Lets a block outlive the closing of the task, as a result does. Returns it, and accepts null. */
void *vao_make_lasting(vao_task *task, void *memory);
/* Frees those blocks, after the task is closed. */
void vao_free_lasting(vao_task *task);
/* A block to free back to. Null, with the task failed, if there is no memory. */
static inline void *vao_mark(vao_task *task) {
    return vao_allocate(task, 0, 1);
}

#define VAO_NEW(task, type, count) ((type *)vao_allocate(task, count, sizeof(type)))
#define VAO_ZEROS(task, type, count) ((type *)vao_allocate_zeros(task, count, sizeof(type)))

#endif
