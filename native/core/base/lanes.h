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

static inline vao_lanes3 vao_in_lanes(const vec3 each[VAO_LANES]) {
    return (vao_lanes3){{each[0].x, each[1].x, each[2].x, each[3].x},
                        {each[0].y, each[1].y, each[2].y, each[3].y},
                        {each[0].z, each[1].z, each[2].z, each[3].z}};
}

static inline vec3 vao_lane(vao_lanes3 vectors, size_t lane) {
    return (vec3){vectors.x[lane], vectors.y[lane], vectors.z[lane]};
}

static inline void vao_set_lane(vao_lanes3 *vectors, size_t lane, vec3 a) {
    vectors->x[lane] = a.x;
    vectors->y[lane] = a.y;
    vectors->z[lane] = a.z;
}

static inline vao_lanes3 vao_lanes_from(vec3 origin, vao_lanes3 points) {
    return (vao_lanes3){points.x - origin.x, points.y - origin.y, points.z - origin.z};
}

static inline vao_lanes3 vao_lanes_subtract(vao_lanes3 a, vao_lanes3 b) {
    return (vao_lanes3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vao_lanes3 vao_lanes_along(vao_lanes3 from, vao_lanes3 direction, vao_lanes steps) {
    return (vao_lanes3){from.x + direction.x * steps, from.y + direction.y * steps,
                        from.z + direction.z * steps};
}

static inline vao_lanes3 vao_lanes_cross(vao_lanes3 a, vao_lanes3 b) {
    return (vao_lanes3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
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
