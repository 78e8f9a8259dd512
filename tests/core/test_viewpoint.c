/* Method VIEWPOINT: the same bits from every kernel and thread count, and no leak on failure. */
#include "viewpoint/capture_plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CUTS = 40, VERTICES = (CUTS + 1) * (CUTS + 1), TRIANGLES = 2 * CUTS * CUTS };
enum { COPIES = 33, PLACEMENTS = 3 + COPIES }; /* enough copies to be instanced */

static float positions[VERTICES][3], normals[VERTICES][3], uvs[VERTICES][2];
static uint32_t counting[VERTICES], triangles[TRIANGLES][3], triangle_slots[TRIANGLES];

typedef struct {
    float values[2][VERTICES];
} result;

static void make_hills(void) {
    for (uint32_t i = 0; i < VERTICES; i++) {
        uint32_t row = i / (CUTS + 1);
        float x = uvs[i][0] = positions[i][0] = (float)(i % (CUTS + 1)) / CUTS;
        float y = uvs[i][1] = positions[i][1] = (float)row / CUTS;
        positions[i][2] = 0.1F * sinf(14 * x) * sinf(9 * y);
        normals[i][0] = -1.4F * cosf(14 * x) * sinf(9 * y);
        normals[i][1] = -0.9F * sinf(14 * x) * cosf(9 * y);
        normals[i][2] = 1;
        counting[i] = i;
    }
    for (uint32_t i = 0; i < TRIANGLES; i++) {
        uint32_t first = i / 2 + i / 2 / CUTS;
        triangles[i][0] = first;
        triangles[i][1] = first + (i % 2 ? CUTS + 2 : 1);
        triangles[i][2] = first + (i % 2 ? CUTS + 1 : CUTS + 2);
        triangle_slots[i] = i / 100 % 2;
    }
}

/* Two levels of detail over a huge floor, under small see-through copies. */
static vao_status bake(vao_options options, result *baked) {
    static const uint8_t image[] = {255, 0, 100, 200};
    static const vao_material materials[] = {
        {.alpha.factor = 1}, {.alpha = {.factor = 1, .image = image, .width = 2, .height = 2}}};
    static float unread[2][3][TRIANGLES];
    vao_mesh meshes[2] = {{.vertex_count = VERTICES,
                           .corner_count = VERTICES,
                           .triangle_count = TRIANGLES,
                           .positions = (float *)positions,
                           .corner_vertices = counting,
                           .triangles = (uint32_t *)triangles,
                           .normals = (float *)normals}};
    meshes[1] = meshes[0];
    meshes[1].materials = materials;
    meshes[1].material_count = 2;
    meshes[1].triangle_slots = triangle_slots;
    meshes[1].uvs = (float *)uvs;

    vao_placement placements[PLACEMENTS];
    for (uint32_t i = 0; i < PLACEMENTS; i++) {
        double size = i < 2 ? 1 : 0.2;
        placements[i] = (vao_placement){.mesh = &meshes[i > 2],
                                        .matrix = {{size, 0, 0, i % 5 * 0.3},
                                                   {0, size, 0, i % 7 * 0.2},
                                                   {0, 0, size, i * 0.02}},
                                        .casts = i == 1 ? VAO_CASTS_OWNER : VAO_CASTS_EVERYBODY,
                                        .owner = i,
                                        .family = i < 2,
                                        .baked = i < 2,
                                        .probed = i == 0};
        if (i < 2) {
            placements[i].shading =
                (vao_shading){baked->values[i], unread[i][0], unread[i][1], unread[i][2]};
        }
    }
    const double huge[3][4] = {{1e4, 0, 0, -5e3}, {0, 1e4, 0, -5e3}, {0, 0, 1, -1}};
    memcpy(placements[2].matrix, huge, sizeof huge);

    vao_job *job = NULL;
    vao_outcome outcome =
        vao_job_start(&(vao_scene){meshes, placements, 2, PLACEMENTS}, &options, &job);
    if (job) {
        outcome = vao_job_wait(job, NULL);
    }
    vao_job_release(job);
    return outcome.status;
}

static vao_options viewing(void) {
    vao_options options = vao_default_options();
    options.method = VAO_METHOD_VIEWPOINT;
    options.views = 16;
    options.resolution = 257;
    options.threads = 1;
    return options;
}

static const char *kernels_and_threads_agree(void) {
    static result first;
    static result other;
    vao_options options = viewing();
    if (bake(options, &first) != VAO_OK) {
        return "the bake failed";
    }
    float sum = 0;
    for (size_t i = 0; i < VERTICES; i++) {
        sum += first.values[0][i];
    }
    if (!(sum > 0.3F * VERTICES && sum < 0.9F * VERTICES)) {
        return "the hills are not partly shaded";
    }
    for (vao_simd level = VAO_SIMD_PORTABLE; level <= VAO_SIMD_AVX512; level++) {
        options.simd = level;
        options.threads += 2;
        bool same = bake(options, &other) == VAO_OK;
        for (size_t i = 0; i < VERTICES; i++) {
            same &= first.values[0][i] == other.values[0][i];
            same &= first.values[1][i] == other.values[1][i];
        }
        if (!same) {
            return "a kernel or a thread count changes the result";
        }
    }
    return NULL;
}

typedef struct {
    int allowed, held;
    size_t asked; /* bytes in all */
} allowance;

static void *lend(void *user, size_t size) {
    allowance *lender = user;
    lender->asked += size;
    void *memory = lender->allowed-- == 0 ? NULL : malloc(size);
    lender->held += memory != NULL;
    return memory;
}

static void take_back(void *user, void *memory) {
    ((allowance *)user)->held--;
    free(memory);
}

static const char *every_allocation_may_fail(void) {
    static result baked;
    vao_options options = viewing();
    for (int allowed = 0;; allowed++) {
        allowance memory = {.allowed = allowed};
        options.allocator = (vao_allocator){lend, take_back, &memory};
        vao_status status = bake(options, &baked);
        if (memory.held != 0 || status != (memory.allowed < 0 ? VAO_NO_MEMORY : VAO_OK)) {
            return "a failed allocation leaks, or is not reported";
        }
        if (status == VAO_OK) {
            return NULL;
        }
    }
}

/* Eight threads would ask for 4 GB here, if each had its captures. */
static const char *memory_is_bounded(void) {
    static result baked;
    allowance memory = {.allowed = -1};
    vao_options options = viewing();
    options.resolution = 4096;
    options.threads = 1024;
    options.allocator = (vao_allocator){lend, take_back, &memory};
    return bake(options, &baked) == VAO_OK && memory.asked < 1100U << 20 ? NULL : "too much memory";
}

static bool refuse(void *user, const vao_capture_plan *plan, float *visibility) {
    visibility[0] = 0;
    *(size_t *)user = plan->axis_count;
    return false;
}

static const char *a_capturer_may_cancel(void) {
    static result baked;
    size_t axis_count = 0;
    vao_options options = viewing();
    options.capturer = &(vao_capturer){refuse, &axis_count};
    return bake(options, &baked) == VAO_CANCELLED && axis_count == 8 ? NULL : "it is not cancelled";
}

int main(void) {
    const char *(*const tests[])(void) = {kernels_and_threads_agree, every_allocation_may_fail,
                                          memory_is_bounded, a_capturer_may_cancel};
    make_hills();
    int failures = 0;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        const char *problem = tests[i]();
        if (problem) {
            (void)fprintf(stderr, "test %zu: %s\n", i + 1, problem);
            failures++;
        }
    }
    return failures;
}
