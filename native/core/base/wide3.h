/* Sixteen vectors at a time. */
#ifndef VAO_WIDE3_H
#define VAO_WIDE3_H

#include "vector.h"
#include "wide.h"

typedef struct {
    wide x, y, z;
} wide3;

/* Sixteen vectors in memory, to be read across or one at a time. */
typedef vao_vectors rows3;

WIDE_INLINE wide3 load3(const rows3 *rows) {
    return (wide3){wide_load(rows->x), wide_load(rows->y), wide_load(rows->z)};
}

WIDE_INLINE wide3 lane3(const rows3 *rows, int lane) {
    return (wide3){wide_all(rows->x[lane]), wide_all(rows->y[lane]), wide_all(rows->z[lane])};
}

WIDE_INLINE void store3(rows3 *rows, wide3 a) {
    wide_store(rows->x, a.x);
    wide_store(rows->y, a.y);
    wide_store(rows->z, a.z);
}

WIDE_INLINE wide3 all3(vec3 a) {
    return (wide3){wide_all(a.x), wide_all(a.y), wide_all(a.z)};
}
WIDE_INLINE wide3 abs3(wide3 a) {
    return (wide3){wide_abs(a.x), wide_abs(a.y), wide_abs(a.z)};
}

WIDE_INLINE wide3 strided3(const float *from, size_t stride) {
    return (wide3){wide_load(from), wide_load(from + stride), wide_load(from + 2 * stride)};
}

WIDE_INLINE wide3 add3(wide3 a, wide3 b) {
    return (wide3){wide_add(a.x, b.x), wide_add(a.y, b.y), wide_add(a.z, b.z)};
}

WIDE_INLINE wide3 subtract3(wide3 a, wide3 b) {
    return (wide3){wide_subtract(a.x, b.x), wide_subtract(a.y, b.y), wide_subtract(a.z, b.z)};
}

WIDE_INLINE wide3 flip3(wide3 a, wide sign) {
    return (wide3){wide_flip(a.x, sign), wide_flip(a.y, sign), wide_flip(a.z, sign)};
}

WIDE_INLINE wide dot3(wide3 a, wide3 b) {
    return wide_add_product(a.x, b.x, wide_add_product(a.y, b.y, wide_multiply(a.z, b.z)));
}

WIDE_INLINE wide3 cross3(wide3 a, wide3 b) {
    return (wide3){wide_less_product(a.z, b.y, wide_multiply(a.y, b.z)),
                   wide_less_product(a.x, b.z, wide_multiply(a.z, b.x)),
                   wide_less_product(a.y, b.x, wide_multiply(a.x, b.y))};
}

#endif
