#include "simd.h"

#if VAO_HAS_X86_LEVELS

#include <cpuid.h>
#include <stdatomic.h>

#define BELOW(byte, place) __builtin_popcount((byte) & ((1 << (place)) - 1))
#define LANE(byte, place) (((byte) >> (place) & 1U) * (place) << 4 * BELOW(byte, place))
#define LANES(b)                                                                                   \
    (LANE(b, 1) | LANE(b, 2) | LANE(b, 3) | LANE(b, 4) | LANE(b, 5) | LANE(b, 6) | LANE(b, 7))
#define LANES_4(b) LANES(b), LANES((b) + 1), LANES((b) + 2), LANES((b) + 3)
#define LANES_16(b) LANES_4(b), LANES_4((b) + 4), LANES_4((b) + 8), LANES_4((b) + 12)
#define LANES_64(b) LANES_16(b), LANES_16((b) + 16), LANES_16((b) + 32), LANES_16((b) + 48)

const uint32_t vao_set_lanes[256] = {LANES_64(0), LANES_64(64), LANES_64(128), LANES_64(192)};

/* This asks cpuid, since __builtin_cpu_supports needs a library that some toolchains lack. */
static vao_simd detect(void) {
    const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT;
    const unsigned second = bit_AVX2 | bit_BMI;
    const unsigned third = bit_AVX512F | bit_AVX512DQ;
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basics) != basics ||
        !__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
        return VAO_SIMD_PORTABLE;
    }
    unsigned saved_registers = 0; /* those that the operating system keeps across a switch */
    __asm__("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
    if ((b & second) != second || (saved_registers & 0x06) != 0x06) {
        return VAO_SIMD_PORTABLE;
    }
    bool has_third = (b & third) == third && (saved_registers & 0xE0) == 0xE0;
    return has_third ? VAO_SIMD_AVX512 : VAO_SIMD_AVX2;
}

vao_simd vao_simd_level(vao_simd limit) {
    static _Atomic vao_simd known; /* cpuid is slow in a virtual machine */
    vao_simd best = known;
    if (best == VAO_SIMD_BEST) {
        known = best = detect();
    }
    return limit != VAO_SIMD_BEST && limit < best ? limit : best;
}

#else

vao_simd vao_simd_level(vao_simd limit) {
    (void)limit;
    return VAO_SIMD_PORTABLE;
}

#endif
