/* Triangles' boxes, and how a tree's builder divides a range of them in two. */
#ifndef VAO_TREE_SPLIT_H
#define VAO_TREE_SPLIT_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef float quad __attribute__((vector_size(16)));
typedef int32_t quad_bits __attribute__((vector_size(16)));

/* The fourth lane of `low` carries the triangle, as the mantissa of an ordinary float. */
typedef struct {
    quad low, high;
} box;

#define TRIANGLE_TAG 0x40000000

typedef struct {
    box bounds;
    uint32_t begin, end;
} range;

#if defined(__x86_64__)
#include <xmmintrin.h>
#define quad_min _mm_min_ps
#define quad_max _mm_max_ps
#else
#include <arm_neon.h>
#define quad_min vminq_f32
#define quad_max vmaxq_f32
#endif

static const box empty_box = {{INFINITY, INFINITY, INFINITY, INFINITY},
                              {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};

static inline box joined(box a, box b) {
    return (box){quad_min(a.low, b.low), quad_max(a.high, b.high)};
}
static inline size_t triangle_of(const box *tagged) {
    return (size_t)(((quad_bits)tagged->low)[3] ^ TRIANGLE_TAG);
}
static inline uint32_t size_of(const range *boxes) {
    return boxes->end - boxes->begin;
}

static inline float area_of(box bounds) {
    quad sides = bounds.high - bounds.low;
    return sides[0] * (sides[1] + sides[2]) + sides[1] * sides[2];
}

static inline range range_of(const box *boxes, uint32_t begin, uint32_t end) {
    range result = {empty_box, begin, end};
    for (uint32_t i = begin; i < end; i++) {
        result.bounds = joined(result.bounds, boxes[i]);
    }
    return result;
}

/* Reorders the boxes of `first` and moves some to `second`. Neither comes out empty. With `halve`
 * each gets half, wherever they lie. */
void vao_split_boxes(box *boxes, range *first, range *second, bool halve);

#endif
