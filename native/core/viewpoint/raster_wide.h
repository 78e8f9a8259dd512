/* Vector arithmetic that drawing and voting share. */
#ifndef VAO_RASTER_WIDE_H
#define VAO_RASTER_WIDE_H

#include "base/vector.h"
#include "base/wide3.h"
#include "raster.h"

_Static_assert(sizeof(wide) == sizeof(float[VAO_BLOCK * VAO_BLOCK]), "a block fills the lanes");
_Static_assert(sizeof(wide) == sizeof(float[VAO_PACK]), "a pack fills the lanes");

/* Packs stream from main memory once an axis, faster than the processor prefetches. */
enum { PACKS_AHEAD = 8 };

WIDE_INLINE wide3 wide3_load(const float rows[3][VAO_PACK]) {
    return strided3((const float *)rows, VAO_PACK);
}

WIDE_INLINE wide3 wide3_along(wide3 from, wide3 step, wide length) {
    return (wide3){wide_add(from.x, wide_multiply(step.x, length)),
                   wide_add(from.y, wide_multiply(step.y, length)),
                   wide_add(from.z, wide_multiply(step.z, length))};
}

/* Unlike `dot3`, this never fuses a product with a sum, so every processor gives the same bits. */
WIDE_INLINE wide wide3_dot(wide3 a, const float row[3]) {
    return wide_add(
        wide_add(wide_multiply(a.x, wide_all(row[0])), wide_multiply(a.y, wide_all(row[1]))),
        wide_multiply(a.z, wide_all(row[2])));
}

WIDE_INLINE wide3 wide3_project(wide3 a, const vao_projection *projection) {
    const float (*rows)[4] = projection->rows;
    return (wide3){wide_add(wide3_dot(a, rows[0]), wide_all(rows[0][3])),
                   wide_add(wide3_dot(a, rows[1]), wide_all(rows[1][3])),
                   wide_add(wide3_dot(a, rows[2]), wide_all(rows[2][3]))};
}

/* The nearest whole number from `low` to `high`. Adding 1.5 * 2^23 leaves no room for a fraction.
 */
WIDE_INLINE wide whole_within(wide a, float low, float high) {
    const wide shift = wide_all(0x1.8p23F);
    wide within = wide_min(wide_max(a, wide_all(low)), wide_all(high));
    return wide_subtract(wide_add(within, shift), shift);
}

/* The bits of each lane are an integer: the number of the texel. */
WIDE_INLINE wide texel_at(wide x, wide y, uint32_t stride) {
    wide numbers;
    EACH_REGISTER {
        register_bits column = __builtin_convertvector(x.in[r], register_bits);
        register_bits row = __builtin_convertvector(y.in[r], register_bits);
        numbers.in[r] = (register_floats)VAO_TEXEL(column, row, (int32_t)stride);
    }
    return numbers;
}

#endif
