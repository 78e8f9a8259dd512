#include "raster_capture.h"

#include "base/vector.h"

#include <string.h>

static uint32_t block_count(uint32_t resolution) {
    return (resolution + VAO_BLOCK - 1) / VAO_BLOCK;
}

/* The spare row keeps the strips of a power-of-two capture out of one cache set. */
static uint32_t stride_of(uint32_t resolution) {
    return (block_count(resolution) * VAO_BLOCK + 1) * VAO_STRIP;
}

static size_t texel_count(uint32_t resolution) {
    return (size_t)stride_of(resolution) * ((resolution + VAO_STRIP - 1) / VAO_STRIP);
}

size_t vao_capture_bytes(uint32_t resolution, bool families) {
    return texel_count(resolution) *
           (sizeof(float[2]) + (families ? sizeof(vao_peeled_depth[2]) : 0));
}

vao_capture *vao_capture_new(vao_task *task, uint32_t resolution, bool families) {
    vao_capture *capture = VAO_ZEROS(task, vao_capture, 1);
    if (!capture) {
        return NULL;
    }
    size_t blocks = capture->blocks = block_count(resolution);
    capture->resolution = resolution;
    capture->stride = stride_of(resolution);
    capture->words = (capture->blocks + 63) / 64;
    capture->heights = vao_allocate(task, texel_count(resolution), sizeof *capture->heights);
    if (families) {
        capture->peeled = vao_allocate(task, texel_count(resolution), sizeof *capture->peeled);
    }
    capture->requested_blocks = VAO_ZEROS(task, uint64_t, blocks * capture->words);
    capture->requested_texels = VAO_NEW(task, uint16_t, blocks *blocks);
    return vao_task_continues(task) ? capture : NULL;
}

static void clear(vao_capture *capture, size_t begin, size_t end) {
    float (*heights)[2] = capture->heights;
    for (size_t texel = begin; texel < end; texel++) {
        heights[texel][0] = heights[texel][1] = -INFINITY;
    }
    for (size_t texel = begin; capture->peeled && texel < end; texel++) {
        capture->peeled[texel][0] = capture->peeled[texel][1] = (vao_peeled_depth){0, -INFINITY};
    }
}

void vao_capture_reset(vao_capture *capture, bool all_requested) {
    size_t row_bytes = capture->words * sizeof *capture->requested_blocks;
    for (size_t word = 0; word * 64 < capture->blocks; word++) {
        for (uint64_t rows = capture->requested_rows[word]; rows; rows &= rows - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(rows);
            memset(capture->requested_blocks + row * capture->words, 0, row_bytes);
        }
        capture->requested_rows[word] = 0;
    }
    capture->all_requested = all_requested;
    if (all_requested) {
        clear(capture, 0, texel_count(capture->resolution));
    }
}

void vao_capture_request(vao_capture *capture, const float x[VAO_PACK], const float y[VAO_PACK]) {
    for (int lane = 0; lane < VAO_PACK; lane++) {
        size_t column = (uint32_t)x[lane];
        size_t row = (uint32_t)y[lane];
        size_t block_column = column / VAO_BLOCK;
        size_t block_row = row / VAO_BLOCK;
        uint64_t *blocks =
            &capture->requested_blocks[block_row * capture->words + block_column / 64];
        uint16_t *texels = &capture->requested_texels[block_row * capture->blocks + block_column];
        unsigned known = *blocks >> block_column % 64 & 1 ? *texels : 0;
        *texels = (uint16_t)(known | 1U << (row % VAO_BLOCK * VAO_BLOCK + column % VAO_BLOCK));
        *blocks |= UINT64_C(1) << block_column % 64;
        capture->requested_rows[block_row / 64] |= UINT64_C(1) << block_row % 64;
        size_t texel = VAO_TEXEL(column, row, capture->stride);
        clear(capture, texel, texel + 1);
    }
}

static void peel(float *nearest, vao_peeled_depth *peeled, float height, float family) {
    if (family != peeled->family) {
        peeled->height = greater(lesser(height, *nearest), peeled->height);
    }
    if (height > *nearest) {
        *nearest = height;
        peeled->family = family;
    }
}

void vao_capture_flush(vao_capture *capture, float family) {
    size_t count = capture->fragment_count;
    float (*heights)[2] = capture->heights;
    capture->fragment_count = 0;
    if (capture->peeled) {
        for (size_t i = 0; i < count; i++) {
            uint32_t texel = capture->fragment_texels[i];
            float height = capture->fragment_heights[i];
            peel(&heights[texel][0], &capture->peeled[texel][0], height, family);
            peel(&heights[texel][1], &capture->peeled[texel][1], -height, family);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        float *both = heights[capture->fragment_texels[i]];
        float height = capture->fragment_heights[i];
        both[0] = greater(height, both[0]);
        both[1] = greater(-height, both[1]);
    }
}
