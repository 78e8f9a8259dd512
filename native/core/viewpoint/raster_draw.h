/* The depth rasteriser. Small triangles go sixteen at a time, one texel of each a step. A large one
 * goes alone, sixteen of its texels a step, over the blocks that points will read.
 *
 * Edges are measured from the texel, as in Woop, Benthin and Wald, "Watertight Ray/Triangle
 * Intersection" (2013). Two triangles then agree on their shared edge, and no texel slips between.
 */
#ifndef VAO_RASTER_DRAW_H
#define VAO_RASTER_DRAW_H

#include "geometry/opacity.h"
#include "raster_wide.h"

/* A small triangle spans no more texels than this, from its first to its last. */
#define WIDEST_SMALL 7.0F
#define ALMOST_HALF 0.498F

/* A row of more blocks than this is trimmed to the triangle. */
enum { WIDEST_UNTRIMMED = 8 };

typedef struct {
    wide3 a, b, c;
} triangles;

/* First and last texels, or blocks. */
typedef struct {
    uint32_t left, right, bottom, top;
} extent;

WIDE_INLINE void queue(const vao_draw_call *call, uint32_t lanes, wide texels, wide heights) {
    vao_capture *capture = call->capture;
    size_t count = capture->fragment_count;
#ifdef VAO_WIDE_AVX512
    _mm512_storeu_ps(capture->fragment_texels + count,
                     _mm512_maskz_compress_ps((__mmask16)lanes, texels.in[0]));
    _mm512_storeu_ps(capture->fragment_heights + count,
                     _mm512_maskz_compress_ps((__mmask16)lanes, heights.in[0]));
    count += (size_t)__builtin_popcount(lanes);
#else
    uint32_t lane_texels[VAO_PACK];
    float lane_heights[VAO_PACK];
    memcpy(lane_texels, &texels, sizeof lane_texels);
    wide_store(lane_heights, heights);
    for (; lanes; lanes &= lanes - 1, count++) {
        capture->fragment_texels[count] = lane_texels[__builtin_ctz(lanes)];
        capture->fragment_heights[count] = lane_heights[__builtin_ctz(lanes)];
    }
#endif
    capture->fragment_count = count;
    if (count >= VAO_MOST_FRAGMENTS) {
        vao_capture_flush(capture, call->instance->family);
    }
}

/* Returns the lanes that are opaque in this view. Lane i belongs to triangle `first + i * step`. */
static uint32_t alpha_test(const vao_draw_call *call, uint32_t lanes, size_t first, size_t step,
                           const float u[VAO_PACK], const float v[VAO_PACK]) {
    for (uint32_t rest = lanes; rest; rest &= rest - 1) {
        size_t lane = (size_t)__builtin_ctz(rest);
        const vao_alpha_triangle *alpha_triangle =
            &call->batch->alpha_triangles[first + lane * step];
        uint32_t dither =
            (uint32_t)(alpha_triangle->dither + call->instance->dither) % VAO_DITHER_PATTERNS;
        const float *const uvs[3] = {alpha_triangle->uvs[0], alpha_triangle->uvs[1],
                                     alpha_triangle->uvs[2]};
        if (vao_opacity_between(call->batch->alpha, uvs, u[lane], v[lane]) <=
            call->thresholds[dither]) {
            lanes &= ~(1U << lane);
        }
    }
    return lanes;
}

WIDE_INLINE wide edge(wide3 from, wide3 to, wide x, wide y) {
    return wide_subtract(wide_multiply(wide_subtract(from.x, x), wide_subtract(to.y, y)),
                         wide_multiply(wide_subtract(from.y, y), wide_subtract(to.x, x)));
}

/* Queues a fragment for each lane whose triangle covers its texel, with either face. */
WIDE_INLINE void cover(const vao_draw_call *call, const triangles *t, wide x, wide y,
                       uint32_t lanes, size_t first, size_t step) {
    const wide zero = wide_all(0);
    wide a = edge(t->b, t->c, x, y);
    wide b = edge(t->c, t->a, x, y);
    wide c = edge(t->a, t->b, x, y);
    wide area = wide_add(wide_add(a, b), c);
    lanes &= wide_up_to(zero, wide_min(a, wide_min(b, c))) |
             wide_up_to(wide_max(a, wide_max(b, c)), zero);
    lanes &= wide_below(wide_all(1e-30F), wide_abs(area));
    wide inverse = wide_divide(wide_all(1), area);
    wide u = wide_multiply(b, inverse);
    wide v = wide_multiply(c, inverse);
    if (call->thresholds && lanes) {
        float barycentric[2][VAO_PACK];
        wide_store(barycentric[0], u);
        wide_store(barycentric[1], v);
        lanes = alpha_test(call, lanes, first, step, barycentric[0], barycentric[1]);
    }
    wide rise = wide_add(wide_multiply(u, wide_subtract(t->b.z, t->a.z)),
                         wide_multiply(v, wide_subtract(t->c.z, t->a.z)));
    queue(call, lanes, texel_at(x, y, call->capture->stride), wide_add(t->a.z, rise));
}

/* Narrows `blocks` to what a triangle may cover in one row, or a sliver would cost its whole box.
 */
static extent trimmed(extent blocks, const vec3 points[3], uint32_t row) {
    float bottom = (float)(row * VAO_BLOCK) - 0.5F;
    float left = INFINITY;
    float right = -INFINITY;
    for (int k = 0; k < 3; k++) {
        vec3 from = points[k];
        vec3 to = points[(k + 1) % 3];
        float low = greater(lesser(from.y, to.y), bottom);
        float high = lesser(greater(from.y, to.y), bottom + VAO_BLOCK);
        if (low <= high && from.y != to.y) {
            float slope = (to.x - from.x) / (to.y - from.y);
            float ends[2] = {from.x + (low - from.y) * slope, from.x + (high - from.y) * slope};
            left = lesser(lesser(ends[0], ends[1]), left);
            right = greater(greater(ends[0], ends[1]), right);
        }
    }
    float first = (float)blocks.left;
    float last = (float)blocks.right;
    blocks.left = (uint32_t)lesser(greater((left - 0.5F) / VAO_BLOCK, first), last);
    blocks.right = (uint32_t)lesser(greater((right + 0.5F) / VAO_BLOCK, first), last);
    return blocks;
}

/* The bits of word `word` that lie from `first` to `last`. Null `bits` are all set. */
static inline uint64_t bits_within(const uint64_t *bits, uint32_t word, uint32_t first,
                                   uint32_t last) {
    uint64_t within = bits ? bits[word] : UINT64_MAX;
    within &= word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
    return within & (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

WIDE_INLINE void draw_row(const vao_draw_call *call, const triangles *t, size_t triangle,
                          extent span, uint32_t row) {
    static const float columns[VAO_PACK] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    static const float rows[VAO_PACK] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    const vao_capture *capture = call->capture;
    const uint64_t *requested =
        capture->all_requested ? NULL : capture->requested_blocks + (size_t)row * capture->words;
    wide y = wide_add(wide_load(rows), wide_all((float)(row * VAO_BLOCK)));
    for (uint32_t word = span.left / 64; word <= span.right / 64; word++) {
        for (uint64_t blocks = bits_within(requested, word, span.left, span.right); blocks;
             blocks &= blocks - 1) {
            uint32_t column = word * 64 + (uint32_t)__builtin_ctzll(blocks);
            wide x = wide_add(wide_load(columns), wide_all((float)(column * VAO_BLOCK)));
            uint32_t lanes =
                requested ? capture->requested_texels[row * capture->blocks + column] : UINT16_MAX;
            cover(call, t, x, y, lanes, triangle, 0);
        }
    }
}

WIDE_INLINE void draw_large(const vao_draw_call *call, const vec3 points[3], size_t triangle,
                            extent blocks) {
    const vao_capture *capture = call->capture;
    const uint64_t *requested = capture->all_requested ? NULL : capture->requested_rows;
    const triangles t = {all3(points[0]), all3(points[1]), all3(points[2])};
    bool trim = blocks.right - blocks.left >= WIDEST_UNTRIMMED;
    for (uint32_t word = blocks.bottom / 64; word <= blocks.top / 64; word++) {
        for (uint64_t rows = bits_within(requested, word, blocks.bottom, blocks.top); rows;
             rows &= rows - 1) {
            uint32_t row = word * 64 + (uint32_t)__builtin_ctzll(rows);
            draw_row(call, &t, triangle, trim ? trimmed(blocks, points, row) : blocks, row);
        }
    }
}

/* A pack in the capture's space, and the first and last texels of each triangle's box. */
typedef union {
    struct {
        triangles t;
        wide left, right, bottom, top;
    };
    struct {
        float corners[3][3][VAO_PACK];
        float ends[4][VAO_PACK];
    };
} projected;

WIDE_CODE static void draw_each(const vao_draw_call *call, projected pack, size_t first,
                                uint32_t lanes, atomic_bool *cancelled) {
    for (; lanes && !*cancelled; lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes);
        vec3 points[3];
        for (int k = 0; k < 3; k++) {
            points[k] = (vec3){pack.corners[k][0][lane], pack.corners[k][1][lane],
                               pack.corners[k][2][lane]};
        }
        extent blocks = {
            (uint32_t)pack.ends[0][lane] / VAO_BLOCK, (uint32_t)pack.ends[1][lane] / VAO_BLOCK,
            (uint32_t)pack.ends[2][lane] / VAO_BLOCK, (uint32_t)pack.ends[3][lane] / VAO_BLOCK};
        draw_large(call, points, first + lane, blocks);
    }
}

WIDE_INLINE wide first_texel(wide a, wide b, wide c, float last) {
    return whole_within(wide_add(wide_min(a, wide_min(b, c)), wide_all(ALMOST_HALF)), 0, last + 1);
}

WIDE_INLINE wide last_texel(wide a, wide b, wide c, float last) {
    return whole_within(wide_add(wide_max(a, wide_max(b, c)), wide_all(-ALMOST_HALF)), -1, last);
}

WIDE_CODE static void draw(const vao_draw_call *call, atomic_bool *cancelled) {
    const vao_projection projection = call->projection;
    const float last = (float)call->capture->resolution - 1;
    const wide one = wide_all(1);
    for (size_t number = 0; number < call->batch->pack_count && !*cancelled; number++) {
        const vao_triangle_pack *pack = &call->batch->packs[number];
        if (number + PACKS_AHEAD < call->batch->pack_count) {
            prefetch(pack + PACKS_AHEAD, sizeof *pack);
        }
        const triangles t = {wide3_project(wide3_load(pack->corners[0]), &projection),
                             wide3_project(wide3_load(pack->corners[1]), &projection),
                             wide3_project(wide3_load(pack->corners[2]), &projection)};
        wide left = first_texel(t.a.x, t.b.x, t.c.x, last);
        wide right = last_texel(t.a.x, t.b.x, t.c.x, last);
        wide bottom = first_texel(t.a.y, t.b.y, t.c.y, last);
        wide top = last_texel(t.a.y, t.b.y, t.c.y, last);
        uint32_t shown = wide_up_to(left, right) & wide_up_to(bottom, top);
        wide size = wide_max(wide_subtract(right, left), wide_subtract(top, bottom));
        uint32_t small = shown & wide_up_to(size, wide_all(WIDEST_SMALL));

        wide y = bottom;
        for (uint32_t rows = small; rows; y = wide_add(y, one), rows &= wide_up_to(y, top)) {
            wide x = left;
            for (uint32_t lanes = rows; lanes;
                 x = wide_add(x, one), lanes &= wide_up_to(x, right)) {
                cover(call, &t, x, y, lanes, number * VAO_PACK, 1);
            }
        }
        if (shown != small) {
            draw_each(call, (projected){{t, left, right, bottom, top}}, number * VAO_PACK,
                      shown & ~small, cancelled);
        }
    }
}

#endif
