#include "stretches.h"

#include "vector.h"

enum { LONGEST = 1024 };

bool vao_cut_stretches(vao_task *task, size_t list_count, vao_length_function *length_of,
                       const void *context, vao_stretches *stretches) {
    *stretches = (vao_stretches){0};
    for (size_t list = 0; list < list_count; list++) {
        stretches->item_count += length_of(context, list);
    }
    stretches->all = VAO_NEW(task, vao_stretch, list_count + stretches->item_count / LONGEST);
    for (uint32_t list = 0; stretches->all && list < list_count; list++) {
        size_t length = length_of(context, list);
        for (uint32_t begin = 0; begin < length; begin += LONGEST) {
            uint32_t number = (uint32_t)stretches->count++;
            stretches->all[number] =
                (vao_stretch){number, list, begin, (uint32_t)fewer(begin + LONGEST, length)};
        }
    }
    return vao_task_continues(task);
}

typedef struct {
    const vao_stretch *all;
    vao_stretch_function *function;
    void *context;
} running;

static void run_chunk(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const running *run = context;
    for (size_t i = begin; i < end; i++) {
        run->function(run->context, run->all[i]);
    }
}

bool vao_run_stretches(vao_task *task, const vao_stretches *stretches,
                       vao_stretch_function *function, void *context) {
    size_t chunk = 1 + stretches->count * LONGEST / (stretches->item_count + 1);
    return vao_parallel(task, stretches->count, chunk, run_chunk,
                        &(running){stretches->all, function, context});
}

bool vao_share_lists(vao_task *task, size_t list_count, vao_length_function *length_of,
                     vao_stretch_function *function, void *context) {
    vao_stretches stretches;
    bool done = vao_cut_stretches(task, list_count, length_of, context, &stretches) &&
                vao_run_stretches(task, &stretches, function, context);
    vao_free(task, stretches.all);
    return done;
}
