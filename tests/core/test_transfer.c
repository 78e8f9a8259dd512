/* Every allocation of a transfer may fail, and none leaks. */
#include "vertex_ao.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int allowed, held;
} ration;

static void *allocate(void *user, size_t size) {
    ration *own = user;
    if (own->allowed-- == 0) {
        return NULL;
    }
    own->held++;
    return malloc(size);
}

static void release(void *user, void *memory) {
    ((ration *)user)->held--;
    free(memory);
}

/* Of two source triangles one shows, with no tags. That takes both nearest-surface steps. */
static vao_status carry(ration *memory, float values[6]) {
    static const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 5, 0, 0, 6, 0, 0, 5, 1, 0};
    static const float normals[] = {0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1};
    static const uint32_t counting[] = {0, 1, 2, 3, 4, 5};
    static const uint32_t face_starts[] = {0, 3, 6};
    vao_mesh source = {.vertex_count = 6,
                       .corner_count = 6,
                       .triangle_count = 2,
                       .positions = positions,
                       .corner_vertices = counting,
                       .triangles = counting,
                       .normals = normals};
    vao_mesh first = source;
    first.triangle_count = 1;
    float baked[6] = {0.2F, 0.5F, 0.8F};
    float whole = 1;
    vao_placement shown = {.mesh = &first,
                           .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                           .shading = {.values = baked, .exposure = &whole, .escape = &whole}};
    vao_origin origin = {.source = &source, .face_count = 2, .face_starts = face_starts};
    vao_options options = vao_default_options();
    options.allocator = (vao_allocator){allocate, release, memory};
    float landed[2][18];
    vao_carried carried = {.values = values, .positions = landed[0], .normals = landed[1]};
    return vao_transfer(&origin, &shown, &options, &carried).status;
}

int main(void) {
    float values[6];
    for (int allowed = 0;; allowed++) {
        ration memory = {.allowed = allowed};
        vao_status status = carry(&memory, values);
        bool starved = memory.allowed < 0;
        if (status != (starved ? VAO_NO_MEMORY : VAO_OK) || memory.held != 0) {
            printf("allocation %d: status %d, %d blocks held\n", allowed, status, memory.held);
            return EXIT_FAILURE;
        }
        if (!starved) {
            break;
        }
    }
    const float expected[6] = {0.2F, 0.5F, 0.8F, 0.5F, 0.5F, 0.5F};
    for (int corner = 0; corner < 6; corner++) {
        if (!(fabsf(values[corner] - expected[corner]) < 0.01F)) {
            printf("corner %d is %g, not %g\n", corner, values[corner], expected[corner]);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
