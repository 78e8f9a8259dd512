#include "stretches.h"

#include "vector.h"

enum { LONGEST = 1024 };

typedef struct {
    vao_stretch *all;
    size_t count, chunk;
    vao_stretch_function *function; /* null if there is a summing instead */
    vao_summing summing;
    char *sums;
    void *context;
} running;

static void run_stretch(void *context, size_t i) {
    const running *run = context;
    if (run->function) {
        run->function(run->context, run->all[i]);
    } else {
        run->summing.measure(run->context, run->all[i], run->sums + i * run->summing.size);
    }
}

static void cut(vao_task *task, size_t list_count, vao_length_function *length_of, running *run) {
    size_t items = 0;
    for (size_t list = 0; list < list_count; list++) {
        items += length_of(run->context, list);
    }
    run->all = VAO_NEW(task, vao_stretch, list_count + items / LONGEST);
    for (uint32_t list = 0; run->all && list < list_count; list++) {
        size_t length = length_of(run->context, list);
        for (uint32_t begin = 0; begin < length; begin += LONGEST) {
            run->all[run->count++] =
                (vao_stretch){list, begin, (uint32_t)fewer(begin + LONGEST, length)};
        }
    }
    run->chunk = 1 + run->count * LONGEST / (items + 1);
}

bool vao_run_lists(vao_task *task, size_t list_count, vao_length_function *length_of,
                   vao_stretch_function *function, void *context) {
    running run = {.function = function, .context = context};
    cut(task, list_count, length_of, &run);
    bool done = vao_for_each(task, run.count, run.chunk, run_stretch, &run);
    vao_free(task, run.all);
    return done;
}

bool vao_sum_lists(vao_task *task, size_t list_count, vao_summing summing, void *context) {
    running run = {.summing = summing, .context = context};
    cut(task, list_count, summing.length_of, &run);
    run.sums = vao_allocate(task, run.count, summing.size);
    bool done = vao_for_each(task, run.count, run.chunk, run_stretch, &run);
    for (size_t i = 0; done && i < run.count; i++) {
        summing.add(context, run.all[i].list, run.sums + i * summing.size);
    }
    vao_free(task, run.all);
    vao_free(task, run.sums);
    return done;
}
