/* A task's memory: every block is on one list, so no failure path can leak. */
#ifdef __linux__
#define _DEFAULT_SOURCE /* NOLINT: the C library's own switch, for MAP_ANONYMOUS */
#include <sys/mman.h>
#endif
#include "task.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, TAIL = 16, FILL_CHUNK = 1 << 18 };

/* This header sits just before the aligned memory. */
typedef struct vao_block {
    struct vao_block *previous, *next;
    void *allocation;
    size_t bytes;                 /* of the allocation */
    void (*finish)(void *memory); /* may be null */
} vao_block;

#ifdef __linux__

/* glibc keeps freed blocks of up to 32 MB for itself, which adds a sixth to a large bake's peak. */
enum { LEAST_MAPPED = 1 << 22 };

static void *system_allocate(size_t bytes) {
    if (bytes < LEAST_MAPPED) {
        return malloc(bytes);
    }
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void system_release(const vao_block *block) {
    if (block->bytes < LEAST_MAPPED) {
        free(block->allocation);
    } else {
        munmap(block->allocation, block->bytes);
    }
}

#else

static void *system_allocate(size_t bytes) {
    return malloc(bytes);
}

static void system_release(const vao_block *block) {
    free(block->allocation);
}

#endif

static void *obtain(const vao_allocator *allocator, size_t bytes) {
    return allocator->allocate ? allocator->allocate(allocator->user, bytes)
                               : system_allocate(bytes);
}

void *vao_allocate(vao_task *task, size_t count, size_t size) {
    const size_t overhead = sizeof(vao_block) + ALIGNMENT + TAIL;
    bool fits = count <= (SIZE_MAX - overhead) / size;
    const size_t bytes = count * size + overhead;
    char *allocation = fits ? obtain(&task->allocator, bytes) : NULL;
    if (!allocation) {
        vao_fail(&task->outcome, VAO_NO_MEMORY, "out of memory");
        return NULL;
    }
    char *memory = allocation + sizeof(vao_block);
    memory += -(uintptr_t)memory % ALIGNMENT;
    vao_block *block = (vao_block *)memory - 1;
    *block = (vao_block){.next = task->blocks, .allocation = allocation, .bytes = bytes};
    if (block->next) {
        block->next->previous = block;
    }
    task->blocks = block;
    return memory;
}

typedef struct {
    char *memory;
    const char *source; /* null for zeros */
} filling;

static void fill_bytes(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const filling *fill = context;
    if (fill->source) {
        memcpy(fill->memory + begin, fill->source + begin, end - begin);
    } else {
        memset(fill->memory + begin, 0, end - begin);
    }
}

/* calloc would clear used pages on this thread alone. And a fresh page that is read before it is
 * written faults twice, the second time with a stop for every other thread. */
static void *filled(vao_task *task, void *memory, const void *source, size_t bytes) {
    if (!memory) {
        return NULL;
    }
    filling fill = {memory, source};
    if (bytes <= FILL_CHUNK) {
        fill_bytes(&fill, 0, bytes, 0);
        return memory;
    }
    /* The progress is aimed for the caller's next loop, not for this one. */
    const float aim = task->next_progress;
    task->next_progress = task->progress;
    const bool done = vao_parallel(task, bytes, FILL_CHUNK, fill_bytes, &fill);
    task->next_progress = aim;
    return done ? memory : NULL;
}

void *vao_allocate_zeros(vao_task *task, size_t count, size_t size) {
    return filled(task, vao_allocate(task, count, size), NULL, count * size);
}

void *vao_enlarged(vao_task *task, const void *items, size_t used, size_t count, size_t size) {
    return filled(task, vao_allocate(task, count, size), items, used * size);
}

void vao_before_free(void *memory, void (*finish)(void *memory)) {
    ((vao_block *)memory - 1)->finish = finish;
}

static void release(const vao_allocator *allocator, vao_block *block) {
    if (block->finish) {
        block->finish(block + 1);
    }
    if (allocator->release) {
        allocator->release(allocator->user, block->allocation);
    } else {
        system_release(block);
    }
}

static vao_block *unlinked(vao_task *task, void *memory) {
    vao_block *block = (vao_block *)memory - 1;
    *(block->previous ? &block->previous->next : &task->blocks) = block->next;
    if (block->next) {
        block->next->previous = block->previous;
    }
    return block;
}

void vao_free(vao_task *task, void *memory) {
    if (memory) {
        release(&task->allocator, unlinked(task, memory));
    }
}

void *vao_make_lasting(vao_task *task, void *memory) {
    if (memory) {
        vao_block *block = unlinked(task, memory);
        block->next = task->lasting_blocks;
        task->lasting_blocks = block;
    }
    return memory;
}

void vao_free_lasting(vao_task *task) {
    task->blocks = task->lasting_blocks;
    task->lasting_blocks = NULL;
    vao_free_since(task, NULL);
}

void vao_free_since(vao_task *task, const void *mark) {
    while (task->blocks && task->blocks + 1 != mark) {
        vao_block *block = task->blocks;
        task->blocks = block->next;
        release(&task->allocator, block);
    }
    if (task->blocks) {
        task->blocks->previous = NULL;
    }
}
