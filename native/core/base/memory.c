/* A task's memory: every block is on one list, so no failure path can leak. */
#include "task.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, TAIL = 16 };

/* This header sits just before the aligned memory. */
typedef struct vao_block {
    struct vao_block *previous, *next;
    void *allocation;
    void (*finish)(void *memory); /* may be null */
} vao_block;

/* With calloc, fresh pages are first touched by the threads that use them, not by this one. */
static void *obtain(const vao_allocator *allocator, size_t bytes, bool zeros) {
    if (!allocator->allocate) {
        return zeros ? calloc(bytes, 1) : malloc(bytes);
    }
    void *allocation = allocator->allocate(allocator->user, bytes);
    return allocation && zeros ? memset(allocation, 0, bytes) : allocation;
}

static void *allocate(vao_task *task, size_t count, size_t size, bool zeros) {
    const size_t overhead = sizeof(vao_block) + ALIGNMENT + TAIL;
    bool fits = count <= (SIZE_MAX - overhead) / size;
    char *allocation = fits ? obtain(&task->allocator, count * size + overhead, zeros) : NULL;
    if (!allocation) {
        vao_fail(&task->outcome, VAO_NO_MEMORY, "out of memory");
        return NULL;
    }
    char *memory = allocation + sizeof(vao_block);
    memory += -(uintptr_t)memory % ALIGNMENT;
    vao_block *block = (vao_block *)memory - 1;
    *block = (vao_block){.next = task->blocks, .allocation = allocation};
    if (block->next) {
        block->next->previous = block;
    }
    task->blocks = block;
    return memory;
}

void *vao_allocate(vao_task *task, size_t count, size_t size) {
    return allocate(task, count, size, false);
}

void *vao_allocate_zeros(vao_task *task, size_t count, size_t size) {
    return allocate(task, count, size, true);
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
        free(block->allocation);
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
