/* Four floats at a time: the channels of a value, or one number of four samples. Every processor
 * has registers of this width, and rounds them alike. */
#ifndef VAO_LANES_H
#define VAO_LANES_H

#include "vector.h"

#include <stdbool.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <arm_neon.h>
#endif

enum { VAO_LANES = 4 };

typedef float vao_lanes __attribute__((vector_size(4 * VAO_LANES)));
/* A comparison gives -1 in each lane where it holds, and 0 in the others. */
typedef int32_t vao_lane_bits __attribute__((vector_size(4 * VAO_LANES)));

static inline vao_lanes vao_lanes_at(const float *numbers) {
    vao_lanes lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

static inline vao_lane_bits vao_lanes_select(vao_lane_bits chosen, vao_lane_bits a,
                                             vao_lane_bits b) {
    return (chosen & a) | (~chosen & b);
}

/* Four vectors. */
typedef struct {
    vao_lanes x, y, z;
} vao_lanes3;

static inline vao_lanes3 vao_in_all_lanes(vec3 a) {
    return (vao_lanes3){a.x - (vao_lanes){0}, a.y - (vao_lanes){0}, a.z - (vao_lanes){0}};
}

static inline vao_lanes3 vao_lanes_from(vec3 origin, vao_lanes3 points) {
    return (vao_lanes3){points.x - origin.x, points.y - origin.y, points.z - origin.z};
}

static inline vao_lanes vao_lanes_dot(vao_lanes3 a, vao_lanes3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* As with `lesser` and `greater`, a NaN in `a` gives `b`. */
#if defined(__x86_64__)
static inline vao_lanes vao_lanes_lesser(vao_lanes a, vao_lanes b) {
    return _mm_min_ps(a, b);
}
static inline vao_lanes vao_lanes_greater(vao_lanes a, vao_lanes b) {
    return _mm_max_ps(a, b);
}
static inline bool vao_any_lane(vao_lane_bits test) {
    return _mm_movemask_ps((vao_lanes)test) != 0;
}
#else
static inline vao_lanes vao_lanes_lesser(vao_lanes a, vao_lanes b) {
    return vminnmq_f32(a, b);
}
static inline vao_lanes vao_lanes_greater(vao_lanes a, vao_lanes b) {
    return vmaxnmq_f32(a, b);
}
static inline bool vao_any_lane(vao_lane_bits test) {
    return vmaxvq_u32((uint32x4_t)test) != 0;
}
#endif

#endif
