/* Sixteen floats at a time, in as many registers as that takes.
 *
 * Define VAO_WIDE_AVX2 or VAO_WIDE_AVX512 first, or neither for the portable code, and mark every
 * function that touches a `wide` with WIDE_CODE or WIDE_INLINE. Comparisons give one bit per lane.
 */
#ifndef VAO_WIDE_H
#define VAO_WIDE_H

#include "simd.h"

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(VAO_WIDE_AVX512)
#define WIDE_CODE __attribute__((target("avx512f,avx512dq,avx2,fma,bmi,popcnt")))
#define REGISTER_LANES 16
#define REGISTER_MIN _mm512_min_ps
#define REGISTER_MAX _mm512_max_ps
#define REGISTER_FMA _mm512_fmadd_ps
#define REGISTER_FMS _mm512_fnmadd_ps
#define REGISTER_BELOW(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ)
#define REGISTER_UP_TO(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ)
#define REGISTER_SELECT(mask, a, b) _mm512_mask_blend_ps((__mmask16)(mask), b, a)
#elif defined(VAO_WIDE_AVX2)
#define WIDE_CODE __attribute__((target("avx2,fma,bmi,popcnt")))
#define REGISTER_LANES 8
#define REGISTER_MIN _mm256_min_ps
#define REGISTER_MAX _mm256_max_ps
#define REGISTER_FMA _mm256_fmadd_ps
#define REGISTER_FMS _mm256_fnmadd_ps
#define REGISTER_BITS(test) _mm256_movemask_ps((__m256)(test))
#elif defined(__x86_64__)
#define WIDE_CODE
#define REGISTER_LANES 4
#define REGISTER_MIN _mm_min_ps
#define REGISTER_MAX _mm_max_ps
#define REGISTER_FMA(a, b, c) ((a) * (b) + (c))
#define REGISTER_FMS(a, b, c) ((c) - (a) * (b))
#define REGISTER_BITS(test) _mm_movemask_ps((__m128)(test))
#elif defined(__aarch64__)
#define WIDE_CODE
#define REGISTER_LANES 4
#define REGISTER_MIN vminq_f32
#define REGISTER_MAX vmaxq_f32
#define REGISTER_FMA(a, b, c) vfmaq_f32(c, a, b)
#define REGISTER_FMS(a, b, c) vfmsq_f32(c, a, b)
#define REGISTER_BITS(test) (test) /* gathered by `lane_bits` */
#else
#error "Vertex AO runs on x86-64 and ARM64, as Blender does"
#endif

#define WIDE_INLINE static inline __attribute__((always_inline)) WIDE_CODE

typedef float register_floats __attribute__((vector_size(4 * REGISTER_LANES)));
typedef int32_t register_bits __attribute__((vector_size(4 * REGISTER_LANES)));

enum { WIDE_LANES = 16, WIDE_REGISTERS = WIDE_LANES / REGISTER_LANES };

#ifndef VAO_WIDE_AVX512
#define REGISTER_BELOW(a, b) REGISTER_BITS((a) < (b))
#define REGISTER_UP_TO(a, b) REGISTER_BITS((a) <= (b))
#define REGISTER_SELECT register_select

WIDE_INLINE register_floats register_select(uint32_t mask, register_floats a, register_floats b) {
    static const int32_t powers[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    register_bits lane_powers;
    memcpy(&lane_powers, powers, sizeof lane_powers);
    register_bits chosen = (lane_powers & (int32_t)mask) == lane_powers;
    return (register_floats)((chosen & (register_bits)a) | (~chosen & (register_bits)b));
}
#endif

typedef struct {
    register_floats in[WIDE_REGISTERS];
} wide;

#define EACH_REGISTER _Pragma("GCC unroll 4") for (int r = 0; r < WIDE_REGISTERS; r++)

#define DEFINE_WIDE(name, parameters, expression)                                                  \
    WIDE_INLINE wide name parameters {                                                             \
        wide result;                                                                               \
        EACH_REGISTER {                                                                            \
            result.in[r] = (register_floats)(expression);                                          \
        }                                                                                          \
        return result;                                                                             \
    }

#ifdef __aarch64__
/* NEON has no instruction for the bits of a comparison, so all four registers share one sum. */
WIDE_INLINE uint32_t lane_bits(register_bits a, register_bits b, register_bits c, register_bits d) {
    const uint16x8_t powers = {1, 2, 4, 8, 16, 32, 64, 128};
    uint16x8_t low = vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b) & powers;
    uint16x8_t high = vuzp1q_u16((uint16x8_t)c, (uint16x8_t)d);
    return vaddvq_u16(vbslq_u16(powers << 8, high, low));
}

#define DEFINE_WIDE_TEST(name, test)                                                               \
    WIDE_INLINE uint32_t name(wide a, wide b) {                                                    \
        return lane_bits(test(a.in[0], b.in[0]), test(a.in[1], b.in[1]), test(a.in[2], b.in[2]),   \
                         test(a.in[3], b.in[3]));                                                  \
    }
#else
#define DEFINE_WIDE_TEST(name, test)                                                               \
    WIDE_INLINE uint32_t name(wide a, wide b) {                                                    \
        uint32_t mask = 0;                                                                         \
        EACH_REGISTER {                                                                            \
            mask |= (uint32_t)test(a.in[r], b.in[r]) << r * REGISTER_LANES;                        \
        }                                                                                          \
        return mask;                                                                               \
    }
#endif

/* clang-format off */
DEFINE_WIDE(wide_all, (float a), a - (register_floats){0})
DEFINE_WIDE(wide_add, (wide a, wide b), a.in[r] + b.in[r])
DEFINE_WIDE(wide_subtract, (wide a, wide b), a.in[r] - b.in[r])
DEFINE_WIDE(wide_multiply, (wide a, wide b), a.in[r] * b.in[r])
DEFINE_WIDE(wide_divide, (wide a, wide b), a.in[r] / b.in[r])
DEFINE_WIDE(wide_min, (wide a, wide b), REGISTER_MIN(a.in[r], b.in[r]))
DEFINE_WIDE(wide_max, (wide a, wide b), REGISTER_MAX(a.in[r], b.in[r]))
DEFINE_WIDE(wide_abs, (wide a), (register_bits)a.in[r] & INT32_MAX)
DEFINE_WIDE(wide_and, (wide a, wide b), (register_bits)a.in[r] & (register_bits)b.in[r])
DEFINE_WIDE(wide_or, (wide a, wide b), (register_bits)a.in[r] | (register_bits)b.in[r])
DEFINE_WIDE(wide_all_bits, (uint32_t a), (int32_t)a | (register_bits){0})
/* 1, as an integer, in the lanes whose sign is set. */
DEFINE_WIDE(wide_sign_bit, (wide a), (register_bits)a.in[r] >> 31 & 1)
/* a * b + c and c - a * b, fused where the processor can. */
DEFINE_WIDE(wide_add_product, (wide a, wide b, wide c), REGISTER_FMA(a.in[r], b.in[r], c.in[r]))
DEFINE_WIDE(wide_less_product, (wide a, wide b, wide c), REGISTER_FMS(a.in[r], b.in[r], c.in[r]))
/* `a`, negated in the lanes where `sign` is negative. */
DEFINE_WIDE(wide_flip, (wide a, wide sign), (register_bits)a.in[r] ^ ((register_bits)sign.in[r] & INT32_MIN))
/* `a` in the lanes of `mask`, and `b` in the others. */
DEFINE_WIDE(wide_select, (uint32_t mask, wide a, wide b), REGISTER_SELECT(mask >> r * REGISTER_LANES, a.in[r], b.in[r]))
DEFINE_WIDE_TEST(wide_below, REGISTER_BELOW)
DEFINE_WIDE_TEST(wide_up_to, REGISTER_UP_TO)
/* clang-format on */

/* Loads and stores need no alignment. */
WIDE_INLINE wide wide_load(const void *from) {
    wide result;
    EACH_REGISTER {
        memcpy(&result.in[r], (const float *)from + (size_t)r * REGISTER_LANES,
               sizeof result.in[r]);
    }
    return result;
}

WIDE_INLINE void wide_store(float *to, wide a) {
    EACH_REGISTER {
        memcpy(to + (size_t)r * REGISTER_LANES, &a.in[r], sizeof a.in[r]);
    }
}

WIDE_INLINE void prefetch(const void *memory, size_t bytes) {
    for (size_t line = 0; line < bytes; line += 64) {
        __builtin_prefetch((const char *)memory + line);
    }
}

WIDE_INLINE float wide_least(wide a) {
    register_floats least = a.in[0];
    for (int r = 1; r < WIDE_REGISTERS; r++) {
        least = REGISTER_MIN(least, a.in[r]);
    }
#if defined(VAO_WIDE_AVX512)
    return _mm512_reduce_min_ps(least);
#elif defined(__x86_64__)
#ifdef VAO_WIDE_AVX2
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(least), _mm256_extractf128_ps(least, 1));
#else
    __m128 four = least;
#endif
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_shuffle_ps(two, two, 1)));
#else
    return vminvq_f32(least);
#endif
}

/* Appends the bits of the lanes in `mask`, and returns the new end. May write 16 all the same. */
WIDE_INLINE uint32_t *wide_append(uint32_t *list, uint32_t mask, wide a) {
#if defined(VAO_WIDE_AVX512)
    _mm512_storeu_ps(list, _mm512_maskz_compress_ps((__mmask16)mask, a.in[0]));
    return list + __builtin_popcount(mask);
#elif defined(VAO_WIDE_AVX2)
    EACH_REGISTER {
        uint32_t byte = mask >> 8 * r & 0xFF;
        __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)vao_set_lanes[byte]),
                                          _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
        _mm256_storeu_ps((float *)list, _mm256_permutevar8x32_ps(a.in[r], order));
        list += __builtin_popcount(byte);
    }
    return list;
#else
    uint32_t lanes[WIDE_LANES];
    memcpy(lanes, &a, sizeof lanes);
    for (; mask; mask &= mask - 1) {
        *list++ = lanes[__builtin_ctz(mask)];
    }
    return list;
#endif
}

#endif
