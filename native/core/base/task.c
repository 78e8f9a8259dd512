/* A task's outcome and its pool of workers. Embree's own pool is Blender's, so we leave it be. */
#include "task.h"

#include "vector.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_THREADS = 1024 };

typedef struct vao_worker {
    vao_thread thread;
    vao_task *task;
    uint32_t number;
} vao_worker;

bool vao_fail(vao_outcome *outcome, vao_status status, const char *format, ...) {
    if (outcome->status == VAO_OK) {
        outcome->status = status;
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(outcome->message, sizeof outcome->message, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool vao_task_continues(vao_task *task) {
    if (atomic_load(&task->cancelled)) {
        vao_fail(&task->outcome, VAO_CANCELLED, "the bake was cancelled");
    }
    return task->outcome.status == VAO_OK;
}

bool vao_task_lap(vao_task *task, vao_step step) {
    double now = vao_seconds();
    task->statistics.seconds[step] += now - task->lap_start;
    task->statistics.serial_seconds[step] += now - task->lap_start - task->lap_divisible;
    task->lap_start = now;
    task->lap_divisible = 0;
    return vao_task_continues(task);
}

void vao_task_aim(vao_task *task, float progress) {
    task->next_progress = task->span_start + progress * (task->span_end - task->span_start);
}

void vao_task_approach(vao_task *task, float progress, float portion) {
    vao_task_aim(task, progress);
    task->next_progress = task->progress + portion * (task->next_progress - task->progress);
}

bool vao_task_reach(vao_task *task, float progress) {
    vao_task_aim(task, progress);
    if (vao_task_continues(task)) {
        task->progress = greater(task->next_progress, task->progress);
    }
    return vao_task_continues(task);
}

void vao_task_span(vao_task *task, float start, float end) {
    task->span_start = start;
    task->span_end = end;
    task->progress = task->next_progress = greater(start, task->progress);
}

static void take_chunks(vao_task *task, vao_loop *loop, uint32_t worker) {
    while (!atomic_load(&task->cancelled)) {
        size_t begin = atomic_fetch_add(&loop->next, loop->chunk);
        if (begin >= loop->count) {
            return;
        }
        loop->function(loop->context, begin, fewer(begin + loop->chunk, loop->count), worker);
        /* Only one worker writes the progress, so that it never steps back. */
        if (worker == 0 && !atomic_load(&task->cancelled)) {
            float portion = (float)begin / (float)loop->count;
            task->progress =
                loop->progress_from + portion * (loop->progress_to - loop->progress_from);
        }
    }
}

/* A worker counts as busy before it looks for the loop, so that the loop outlives its visit. */
static void work(void *argument) {
    vao_worker *worker = argument;
    vao_task *task = worker->task;
    for (unsigned call = task->calls.value; !task->closing;
         call = vao_counter_wait(&task->calls, call)) {
        task->busy_workers++;
        vao_loop *loop = task->loop;
        if (loop && worker->number < loop->most_workers) {
            take_chunks(task, loop, worker->number);
        }
        if (--task->busy_workers == 0) {
            vao_counter_increment(&task->returns);
        }
    }
}

/* Workers start when a loop first has work for them. Fewer than wanted give the same result. */
static void start_workers(vao_task *task, size_t wanted) {
    while (task->workers && task->worker_count < wanted) {
        vao_worker *worker = &task->workers[task->worker_count];
        *worker = (vao_worker){.task = task, .number = task->worker_count + 1};
        if (!vao_thread_start(&worker->thread, work, worker)) {
            return;
        }
        task->worker_count++;
    }
}

static void run_on_workers(vao_task *task, vao_loop *loop) {
    task->loop = loop;
    vao_counter_increment(&task->calls);
    take_chunks(task, loop, 0);
    task->loop = NULL;
    for (unsigned returns = task->returns.value; task->busy_workers > 0;) {
        returns = vao_counter_wait(&task->returns, returns);
    }
}

bool vao_parallel_on(vao_task *task, size_t most_workers, size_t count, size_t chunk,
                     vao_chunk_function *function, void *context) {
    vao_loop loop = {function, context, count, chunk, .most_workers = most_workers};
    loop.progress_from = task->progress;
    loop.progress_to = greater(task->next_progress, loop.progress_from);
    size_t other_chunks = count > 0 ? (count - 1) / chunk : 0;
    size_t helpers = fewer(other_chunks, fewer(most_workers, task->thread_count) - 1);
    start_workers(task, helpers);
    if (!vao_task_continues(task)) {
        return false;
    }
    double started = vao_seconds();
    if (helpers > 0) {
        run_on_workers(task, &loop);
    } else {
        take_chunks(task, &loop, 0);
    }
    task->lap_divisible += (vao_seconds() - started) * (1 - 1 / ((double)other_chunks + 1));
    if (!vao_task_continues(task)) {
        return false;
    }
    task->progress = greater(loop.progress_to, task->progress);
    return true;
}

bool vao_parallel(vao_task *task, size_t count, size_t chunk, vao_chunk_function *function,
                  void *context) {
    return vao_parallel_on(task, task->thread_count, count, chunk, function, context);
}

typedef struct {
    vao_item_function *function;
    void *context;
} item_loop;

static void take_items(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const item_loop *loop = context;
    for (size_t item = begin; item < end; item++) {
        loop->function(loop->context, item);
    }
}

bool vao_for_each(vao_task *task, size_t count, size_t chunk, vao_item_function *function,
                  void *context) {
    return vao_parallel(task, count, chunk, take_items, &(item_loop){function, context});
}

void vao_task_open(vao_task *task, uint32_t threads, vao_allocator allocator) {
    *task = (vao_task){
        .thread_count = (uint32_t)fewer(threads ? threads : vao_core_count(), MOST_THREADS),
        .allocator = allocator,
        .span_end = 1,
        .lap_start = vao_seconds(),
    };
    task->workers = VAO_NEW(task, vao_worker, task->thread_count);
    vao_counter_open(&task->calls);
    vao_counter_open(&task->returns);
}

void vao_task_close(vao_task *task) {
    task->closing = true;
    vao_counter_increment(&task->calls);
    for (uint32_t worker = 0; worker < task->worker_count; worker++) {
        vao_thread_join(&task->workers[worker].thread);
    }
    vao_counter_close(&task->calls);
    vao_counter_close(&task->returns);
    vao_free_since(task, NULL);
}
