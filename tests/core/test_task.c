/* A task's parallel loops, and the blocks that it fills on all threads. */
#include "base/task.h"
#include "fixtures.h"

#include <stdlib.h>
#include <string.h>

enum { THREADS = 7, MOST_ITEMS = 100, LARGE = 3000017 };

typedef struct {
    int visits[MOST_ITEMS];
    atomic_uint workers; /* one bit each */
} record;

static void pass_time(double seconds) {
    for (double until = vao_seconds() + seconds; vao_seconds() < until;) {
    }
}

static void visit(void *context, size_t begin, size_t end, uint32_t worker) {
    record *seen = context;
    seen->workers |= 1U << worker;
    pass_time(1e-5);
    for (size_t item = begin; item < end; item++) {
        seen->visits[item]++;
    }
}

/* Some loops follow at once, and some after the workers have gone to sleep. */
static void check_loops(void) {
    vao_task task;
    vao_task_open(&task, THREADS, (vao_allocator){0});
    for (size_t loop = 0; loop < 300; loop++) {
        const size_t count = loop % MOST_ITEMS;
        const size_t most_workers = 1 + loop % THREADS;
        record seen = {0};
        CHECK(vao_parallel_on(&task, most_workers, count, 1 + loop % 3, visit, &seen), "it failed");
        CHECK(seen.workers >> most_workers == 0, "loop %zu ran on too many workers", loop);
        for (size_t item = 0; item < MOST_ITEMS; item++) {
            CHECK(seen.visits[item] == (item < count), "item %zu of %zu had %d visits", item, count,
                  seen.visits[item]);
        }
        pass_time(loop % 10 ? 0 : 2e-3);
    }
    vao_task_close(&task);
}

static void *allocate_dirty(void *user, size_t size) {
    (void)user;
    return memset(malloc(size), 0xAB, size);
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void check_large_blocks(void) {
    vao_task task;
    vao_task_open(&task, THREADS, (vao_allocator){allocate_dirty, release, NULL});
    vao_task_aim(&task, 0.5F);
    uint8_t *bytes = VAO_ZEROS(&task, uint8_t, LARGE);
    size_t dirty = 0;
    for (size_t i = 0; i < LARGE; i++) {
        dirty += bytes[i] != 0;
        bytes[i] = (uint8_t)(i % 251);
    }
    CHECK(dirty == 0, "%zu bytes are not zero", dirty);
    const uint8_t *copy = vao_enlarged(&task, bytes, LARGE, LARGE + 1, 1);
    CHECK(memcmp(copy, bytes, LARGE) == 0 && copy[LARGE] == 0xAB, "the copy differs");

    CHECK(task.progress == 0, "filling took the progress of the next loop");
    vao_parallel(&task, 1, 1, visit, &(record){0});
    CHECK(task.progress == 0.5F, "the next loop reached %g", task.progress);

    task.cancelled = true;
    CHECK(!VAO_ZEROS(&task, uint8_t, LARGE) && task.outcome.status == VAO_CANCELLED,
          "a block that was never cleared is handed out");
    vao_task_close(&task);
}

int main(void) {
    check_loops();
    check_large_blocks();
    return verdict();
}
