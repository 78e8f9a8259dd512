/* Which vector instructions this processor has.
 *
 * A kernel is written once, against wide.h, and compiled by three small files, one for each level.
 */
#ifndef VAO_SIMD_H
#define VAO_SIMD_H

#include "vertex_ao.h"

#if defined(__x86_64__)
#define VAO_HAS_X86_LEVELS 1
#else
#define VAO_HAS_X86_LEVELS 0
#endif

/* For each byte, the places of its set bits: 4 bits each, the lowest first. */
extern const uint32_t vao_set_lanes[256];

/* The best level that the processor has and `limit` allows; never VAO_SIMD_BEST. */
vao_simd vao_simd_level(vao_simd limit);

#endif
